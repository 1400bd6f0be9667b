import csv
import html
import json
import random
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest

from pytest_vibevideo.analysis.figures import SheetTable
from pytest_vibevideo.cli.main import main
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.process import Failure, Process
from pytest_vibevideo.records.sheets import Category
from pytest_vibevideo.report.files import write_early_page
from pytest_vibevideo.report.formats import energy
from pytest_vibevideo.report.site import rollout, sections
from pytest_vibevideo.report.site.axes import Axis, dollar_tick, percent_tick
from pytest_vibevideo.report.site.plots import stacked_bars
from pytest_vibevideo.store import Attempt, RunFolder
from tests.support.results import MARKUP, PRIVATE, board_of, errored, judged, lost, made, save, stored, voted

HERON = "pages/rollout--heron--tide--1.html"


def report(*args):
    return main(["report", *map(str, args)])


def links(folder):
    """The file behind each link and source of every page."""
    return {
        (page.parent / unquote(urlsplit(html.unescape(target)).path or page.name)).resolve()
        for page in folder.rglob("*.html")
        for target in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', page.read_text())
    }


def all_text(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file() and path.suffix != ".mp4")


def test_a_moved_report_links_to_videos_in_the_run_and_to_nothing_of_a_workspace(run, tmp_path):
    assert report(run) == 0
    moved = shutil.move(run, tmp_path / "elsewhere")
    found = links(moved / "report")
    assert all(path.is_file() for path in found)
    assert {path for path in found if moved / "report" not in path.parents} == set(
        moved.glob("rollouts/*/*/*/*/video.mp4")
    ) | set(moved.glob("suite/tasks/*/inputs/*"))
    assert not list((moved / "report").rglob("*.mp4"))
    assert all(f"private-{kind}" in all_text(moved / "report") for kind in PRIVATE)


def test_a_public_report_stands_alone_and_replaces_a_private_one_whole(run, tmp_path):
    out = tmp_path / "site"
    assert report(run, "--out", out) == report(run, "--out", out, "--public") == 0
    assert all(path.is_file() and out in path.parents for path in links(out))
    assert len(list(out.rglob("*.mp4"))) == 3
    text = all_text(out)
    assert re.findall(r"private-\w+", text) == []
    assert str(tmp_path) not in text
    assert 'href="#t=2.5"' in (out / HERON).read_text()


def test_a_rollouts_page_keeps_the_agents_cost_apart_and_clips_a_long_output(run):
    report(run)
    page = (run / "report" / HERON).read_text()
    assert "Agent, at list price</dt><dd>$3.75<" in page
    assert "Judges</dt><dd>$0.25<" in page
    assert "sound 40 ms late" in page
    assert "Step 1 · 1:05" in page
    assert ("more characters in trajectory.json" in page, len(page) < 40_000) == (True, True)


def test_the_waveform_is_tall_where_the_sound_is(run):
    report(run)
    path = re.search(r'class="filled accent"><path d="M([^"]+)"', (run / "report" / HERON).read_text())[1]
    numbers = [float(number) for number in path.split()]
    loud = [x for x, y in zip(numbers[::2], numbers[1::2], strict=True) if y < 20]
    assert (min(loud), max(loud)) == pytest.approx((50, 75), abs=1)


def test_the_summary_names_failures_and_errors_as_text(run):
    report(run)
    summary = (run / "summary.md").read_text()
    assert summary.startswith("## heron has the highest mean score over 1 task, too few to rule out chance")
    assert "| heron | surf | no video | no video file was found |" in summary
    assert "| otter | surf | error | rollout: private-error" in summary
    assert not re.search(r"(?<!\\)<", summary + (run / "leaderboard.md").read_text())


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1"])
def test_a_formula_stays_text_in_the_csv(tmp_path, name):
    report(save(stored(made(name, "t")), tmp_path))
    with (tmp_path / "leaderboard.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["system"] == f"'{name}"


def test_names_that_differ_in_case_or_script_get_a_page_each(tmp_path):
    report(save(stored(*(made(name, "课") for name in ("a", "A", "a.", "a-", "甲", "乙"))), tmp_path))
    assert len({path.name.lower() for path in tmp_path.glob("report/pages/rollout--*")}) == 6


def test_a_damaged_side_record_costs_its_section_alone(run):
    next(run.glob("rollouts/heron/tide/*/*/trajectory.json")).write_text("{")
    assert report(run) == 0
    page = (run / "report" / HERON).read_text()
    assert ("trajectory.json is damaged" in page, "private-reason" in page) == (True, True)


def test_a_video_that_leads_out_of_the_run_is_not_published(run, tmp_path):
    video = next(run.glob("rollouts/heron/tide/*/*/video.mp4"))
    video.symlink_to(video.rename(tmp_path / "holiday.mp4"))
    assert report(run, "--public") == 0
    assert sorted(path.name.split("--")[1] for path in run.glob("public/pages/*.mp4")) == ["otter", "stoat"]


def test_a_folder_with_somebodys_own_files_is_not_written_over(run, tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert report(run, "--out", tmp_path) == report(run, "--out", run, "--public") == 2
    assert (tmp_path / "index.html").read_text() == "mine"
    assert "would replace" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["leaderboard.md", "requirements.csv", "pages/report.css", "pages"])
def test_a_file_of_the_users_with_one_of_our_names_stops_the_report(run, tmp_path, capsys, name):
    write_atomically(mine := tmp_path / "site" / name, "mine")
    assert report(run, "--out", tmp_path / "site") == 2
    assert f"would replace {mine}" in capsys.readouterr().err
    assert [path.read_text() for path in (tmp_path / "site").rglob("*") if path.is_file()] == ["mine"]


def test_the_users_own_files_outlive_every_report_in_their_folder(run, tmp_path):
    out = tmp_path / "site"
    write_atomically(out / "pages/about.html", "mine")
    assert report(run, "--out", out) == 0
    for name in ("pages/photos/one.jpg", "comparison.md"):
        write_atomically(out / name, "mine")
    assert report(run, "--out", out) == report(run, "--out", out, "--public") == 0
    assert {(out / name).read_text() for name in ("pages/about.html", "pages/photos/one.jpg", "comparison.md")} == {
        "mine"
    }


def test_a_public_report_has_no_word_of_a_brief_rubric_quiz_trajectory_or_claim(run):
    record = RunFolder(run).load().run
    baseline = record.systems["stoat"].model_copy(update={"harness": "baseline"})
    record.model_copy(update={"systems": record.systems | {"stoat": baseline}}).write(RunFolder(run).record)
    assert report(run) == report(run, "--public") == 0
    assert {f"private-{kind}" for kind in (*PRIVATE, "picture")} == set(
        re.findall(r"private-\w+", all_text(run / "report"))
    )
    files = [path for path in (run / "public").rglob("*") if path.is_file()]
    assert [path for path in files if b"private-" in path.read_bytes() + path.name.encode()] == []
    assert sorted(path.name.split("--")[1] for path in files if path.suffix == ".mp4") == ["heron", "otter"]
    assert all(path.is_file() for path in links(run / "public"))
    assert "left out, because it shows the brief" in (run / "public/pages/task--tide.html").read_text()


def test_a_lost_videos_page_starts_with_the_cause_and_the_end_of_the_log(tmp_path):
    result = lost("a", "t", exit_code=1)
    result.failure = Failure(cause="agent_quit", evidence=("It exited after 2 s.",))
    write_atomically(Attempt(tmp_path / result.attempt).stderr, "No module named 'moviepy'")
    assert report(save(stored(result), tmp_path)) == 0
    first = re.search("<section.*?</section>", (tmp_path / "report/pages/rollout--a--t--1.html").read_text(), re.S)[0]
    assert all(words in first for words in ("Agent quit", "It exited after 2 s.", "No module named &#39;moviepy"))


def test_the_front_page_explains_its_words_and_says_how_much_was_decided(tmp_path):
    assert report(save(stored(made("a", "t", judged(4, "Ppfu")), panels=[Panel(name="J")]), tmp_path)) == 0
    front = (tmp_path / "report/index.html").read_text()
    assert "66.7%<small>75.0% decided</small>" in front
    assert all(f"Called {word}" in front for word in ("L1", "L2", "score0"))


@pytest.mark.parametrize(
    ("watt_hours", "words"),
    [(1.11e-05, "0.011 mWh"), (0, "0 Wh"), (0.25, "0.25 Wh"), (10, "10 Wh"), (123456, "123,456 Wh")],
)
def test_an_energy_has_no_exponent(watt_hours, words):
    assert energy(watt_hours) == words


def test_several_processes_write_the_same_pages(run, tmp_path):
    script = (
        "import sys; from pytest_vibevideo.cli.main import main; from pytest_vibevideo.cli.commands import report;"
        "from pytest_vibevideo.report.site import writing; writing._ROLLOUTS_PER_PROCESS = writing._BATCH = 1;"
        "report._processes = lambda: 2; main(sys.argv[1:])"
    )
    subprocess.run([sys.executable, "-c", script, "report", run, "--out", tmp_path / "two"], check=True)
    assert report(run, "--out", tmp_path / "one") == 0
    one, two = ({path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.html")} for name in ("one", "two"))
    assert one == two


def test_shards_make_one_report(tmp_path, capsys):
    shards = [save(stored(made("a", f"t{n}", checks="PF"[n])), tmp_path / f"shard{n}") for n in range(2)]
    assert report(*shards, "--out", tmp_path / "all", "--json") == 0
    assert [(row["system"], row["checks_rate"]) for row in json.loads(capsys.readouterr().out)["systems"]] == [
        ("a", 0.5)
    ]
    assert len(list(tmp_path.glob("all/pages/rollout--a--*"))) == 2
    assert report(*shards, "--public") == 2


def test_a_new_module_is_a_new_section_and_private_unless_it_says_otherwise(run, tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text(
        "TITLE, ORDER = 'Extra', 0\ndef render(page): return page.result.video and '<b>'"
    )
    monkeypatch.setattr(rollout, "__path__", [*rollout.__path__, str(tmp_path)])
    monkeypatch.setattr(sections, "_modules", sections._modules.__wrapped__)
    assert report(run) == report(run, "--public") == 0
    assert re.search(r"<section.*?</section>", (run / "report" / HERON).read_text(), re.S)[0].split() == [
        "<section",
        'id="extra"><h2>Extra</h2>',
        "&lt;b&gt;",
        "</section>",
    ]
    assert "Extra" not in (run / "report/pages/rollout--heron--surf--1.html").read_text() + all_text(run / "public")


def test_stacked_bars_lie_end_to_end_and_their_names_stay_text():
    plot = stacked_bars({MARKUP: {MARKUP: 1, "none": 0, "rest": 2}}, MARKUP, x=Axis(0, 4))
    assert re.findall(r"left:([\d.]+)%;right:([\d.]+)%", plot) == [("0.0", "75"), ("25.0", "25")]
    assert ("<img" in plot, "none" in plot) == (False, False)


@pytest.mark.parametrize(
    ("axis", "ticks"),
    [
        (Axis.around([2.89, 4.13]), ["2.5", "3", "3.5", "4", "4.5"]),
        (Axis.around([0.32, 15.38], scale="log"), ["0.5", "1", "2", "5", "10", "20"]),
        (Axis(0, 170, scale="time"), ["0", "30", "60", "90", "120", "150"]),
        (Axis.around([0]), ["0", "0.2"]),
        (Axis.around([0.696, 0.717], words=percent_tick), ["69.5%", "70%", "70.5%", "71%", "71.5%", "72%"]),
        (Axis.around([0.101, 0.119], words=dollar_tick), ["$0.10", "$0.105", "$0.11", "$0.115", "$0.12"]),
    ],
)
def test_ticks_are_round(axis, ticks):
    assert [words for _, words in axis.ticks] == ticks


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_outcomes_gives_a_report_with_a_page_for_each_trial(tmp_path, seed):
    chance = random.Random(seed)
    panels = [Panel(name="J", models=("m",)), Panel(name="K", dimensions=("VQ",))][: chance.randrange(3)]

    def result(system, task, repeat):
        usage = {"cost_usd": chance.choice([0, 1, 40]), "wall_s": chance.choice([0, 9]), "repeat": repeat}
        answers = [judged(chance.choice([None, 1, 5]), chance.choice(["", "P", "Fu"]), one.name) for one in panels]
        video = made(system, task, *answers, checks=chance.choice(["", "Pp", "Fu"]), **usage)
        error = errored(system, task).model_copy(update={"trial": video.trial})
        return chance.choices([video, lost(system, task, **usage), made(system, task, **usage), error], weights)[0]

    weights = [chance.choice([0.01, 9]), chance.choice([0, 3]), chance.choice([0, 1]), chance.choice([0, 1])]
    systems, tasks, repeats = "abc"[: chance.randint(1, 3)], chance.choice([1, 2, 11]), chance.randint(1, 2)
    results = [result(name, f"t{n}", k + 1) for n in range(tasks) for k in range(repeats) for name in systems]
    how = {
        "models": {"a": "m"},
        "bystanders": chance.choice(["", "a"]),
        "tasks": {"t0": {"has_rubric": seed % 3 > 0, "category": "music"}},
    }
    save(stored(*results, panels=panels, **how), tmp_path)
    if len(systems) > 1 and results[0].playable and results[1].playable:
        voted(*results[:2], chance.choice(["left", "tie"])).save(tmp_path)
    assert report(tmp_path) == 0
    assert len(list(tmp_path.glob("report/pages/rollout--*"))) == len(results)
    assert not re.search(r"\b(None|nan|inf)\b", (tmp_path / "report/index.html").read_text())


def test_a_small_report_needs_no_heavy_import(tmp_path):
    save(stored(made("a", "t"), made("b", "t")), tmp_path)
    script = "import sys; from pytest_vibevideo.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, "report", tmp_path], text=True).split()
    assert ("jinja2" in loaded, {"scipy", "av", "litellm", "aiohttp", "PIL"} & set(loaded)) == (True, set())


def test_the_leaderboard_files_have_causes_and_process_and_public_ones_no_tool_name(tmp_path):
    habits = {"tools": {"private-tool": {"calls": 4, "told": 4, "failed": 1}}, "looks": 2, "listens": 0}
    process = Process(work={"cpu_s": 90}, habits=habits | {"sound_measurements": 0})
    failure = Failure(cause="render_too_slow", evidence=())
    save(stored(lost("a", "t").model_copy(update={"process": process, "failure": failure})), tmp_path)
    assert main(["report", str(tmp_path)]) == main(["report", str(tmp_path), "--public"]) == 0
    found = json.loads((tmp_path / "leaderboard.json").read_bytes())["systems"][0]["process"]
    assert (found["causes"], found["tools"]) == ({"render_too_slow": 1}, {"private-tool": 4})
    assert (found["medians"]["process.cpu_s"], found["tool_error_rate"]) == (90, 0.25)
    assert "| System | render too slow |\n| --- | --- |\n| a | 1 |" in (tmp_path / "leaderboard.md").read_text("utf-8")
    assert not [path for path in (tmp_path / "public").rglob("*.*") if b"private-tool" in path.read_bytes()]


def test_a_page_made_as_its_rollout_finished_is_kept_until_what_it_shows_changes(run):
    loaded = RunFolder(run).load()
    result = next(iter(loaded.results.values()))
    write_early_page(run, loaded.run, result)
    page, attempt = run / "report" / HERON, Attempt(run / result.attempt)
    page.write_bytes(b"kept" + page.read_bytes())
    (page.parent / "rollout--gone--tide--1.html").touch()
    assert report(run) == 0
    assert page.read_bytes().startswith(b"kept")
    assert not list(page.parent.glob("*gone*"))
    changes = {
        "a new log": attempt.stderr.write_text,
        "a new brief": (run / "suite/tasks/tide/prompt.txt").write_text,
        "a new error": lambda words: result.model_copy(update={"faults": errored("heron", "tide", words).faults}).write(
            RunFolder(run).result(result.trial)
        ),
    }
    for words, change in changes.items():
        change(words)
        assert report(run) == 0
        assert words in page.read_text()


def test_a_page_that_came_with_a_copied_run_is_made_again(run, tmp_path):
    assert report(run) == 0
    page = shutil.copytree(run, tmp_path / "copy") / "report" / HERON
    page.write_bytes(b"planted" + page.read_bytes())
    assert report(tmp_path / "copy") == 0
    assert b"planted" not in page.read_bytes()


def test_the_summary_says_why_a_video_was_lost(tmp_path):
    failure = Failure(cause="agent_quit", evidence=())
    assert report(save(stored(lost("a", "t").model_copy(update={"failure": failure})), tmp_path)) == 0
    assert "| a | t | no video | agent quit |" in (tmp_path / "summary.md").read_text("utf-8")


def test_a_public_leaderboard_has_no_title_of_the_sheet_panels_categories():
    category = Category(id="look", title="private-title", points=5)
    sheet = SheetTable(task="t", renderer=None, judges={}, categories=[category], contenders=[], rounds=[], cost_usd=0)
    board = board_of(stored(made("a", "t"))).model_copy(update={"contests": (sheet,)})
    assert ("private-" in board.as_text(), "private-" in board.for_public().as_text()) == (True, False)
