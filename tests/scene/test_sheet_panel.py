"""The sheet panel, through pytest and litellm, with three vendors' protocols on loopback."""

import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from pytest_vibevideo.analysis.assembly import build_leaderboard
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.media.snapshots import contact_sheet
from pytest_vibevideo.records.sheets import read_rounds
from pytest_vibevideo.store import RunFolder
from tests.support.clips import make_clip
from tests.support.project import Project
from tests.support.providers import Reply, ScriptedProvider
from tests.support.small_flight import SMALL, make, small_suite

pytestmark = pytest.mark.slow

MODELS = {"opus": "anthropic/claude-opus-5-5", "astra": "openai/gpt-6-astra", "argon": "gemini/gemini-4-argon"}
GREYS = {"quokka": 200, "narwhal": 150, "axolotl": 100, "pangolin": 250, "wombat": 50}
MOST = {"landmarks": 25, "city": 25, "camera": 30, "life": 10, "overall": 10}


def sheets_in(request):
    """The grey of each sheet, by its letter."""
    body = request.raw.decode()
    images = (Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(r"/9j/[\w+/=]+", body))
    greys = (50 * round(np.mean(image) / 50) for image in images)
    return dict(zip(re.findall(r"Sheet (\w+):", body), greys, strict=True))


class Judges:
    """Brighter is better, by 4 points in 100 for 10 levels. Argon gives the darkest of all full marks."""

    def __init__(self):
        self.down = set()
        self.slips = {"gpt-6-astra"}
        self.bonus = 0

    def __call__(self, request):
        if request.model in self.down:
            return Reply("overloaded", status=500)
        shown, sheets = sheets_in(request), []
        for letter, grey in shown.items():
            fifths = 5 if "argon" in request.model and grey == min(shown.values()) else grey // 50
            points = {name: most * fifths // 5 for name, most in MOST.items()}
            points["life"] -= self.bonus
            points["city"] += 99 * (request.model in self.slips)
            scores = [{"category": name, "points": value} for name, value in points.items()]
            sheets.append({"letter": letter, "seen": "A grey <b>field</b>.", "scores": scores})
        self.slips.discard(request.model)
        return Reply(json.dumps({"sheets": sheets}))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Four systems are judged. A fifth joins while a judge is down, and the run is continued twice."""
    project, judges = Project(tmp_path_factory.mktemp("panel")), Judges()
    sheet = {"columns": 4, "rows": 4, "step_s": 0.18}
    small_suite(project.suite, contact_sheet=sheet)
    for name, grey in GREYS.items():
        look = {"picture": lambda _, grey=grey: grey, "title": name, "faststart": name != "pangolin"}
        make(project.path / name / "prague-flight.mp4", SMALL, look)
        project.configure(f'[systems.{name}]\nvideos = "{name}/"')
    steps = []
    with ScriptedProvider(judges) as provider:
        for name, model in MODELS.items():
            base = provider.url + {"opus": "", "astra": "/v1", "argon": "/v1beta"}[name]
            project.configure(
                f'[sheet_judges.{name}]\nmodel = "{model}"\napi_base = "{base}"\nkey_env = "KEY"\nretries = 0'
            )

        def step(*args):
            seen = len(provider.requests)
            outcome = project.pytest("-k", "prague", *args)
            board = project.run / "leaderboard.json"
            contests = json.loads(board.read_text())["contests"] if board.exists() else None
            steps.append((outcome, provider.requests[seen:], contests))

        step("--system=quokka")
        project.env["KEY"] = "dummy"
        step("--system=quokka,narwhal,axolotl,pangolin")
        judges.down, judges.bonus = {"gpt-6-astra"}, 2
        step("--system=wombat")
        judges.down = set()
        step()
        step()
    return project, dict(zip(("no key", "first", "outage", "mended", "again"), steps, strict=True))


def rows(step):
    (contest,) = step[2]
    return {row["system"]: row for row in contest["contenders"]}


def test_a_missing_key_stops_the_run_before_it_starts(story):
    outcome, requests, contests = story[1]["no key"]
    assert (outcome.code, "Sheet judge opus" in outcome.output, requests, contests) == (4, True, [], None)


def test_one_outlier_does_not_move_the_median(story):
    first = rows(story[1]["first"])
    assert first["axolotl"]["totals"] == {"opus": 40, "astra": 40, "argon": 100}
    assert {name: (row["points"], row["spread"], row["rank"]) for name, row in first.items()} == {
        "quokka": (80, 0, 1),
        "narwhal": (60, 0, 2),
        "axolotl": (40, 60, 3),
        "pangolin": (100, 0, None),
    }
    outcome = story[1]["first"][0]
    assert (first["pangolin"]["gate_missed"], outcome.outcomes["sheets-prague-flight"]) == (["H1"], "passed")
    assert "can cost at most $" in outcome.output
    assert re.search(r"pangolin +fails H1 +100", outcome.output)


def test_points_stay_out_of_the_other_scores_and_the_gate_has_its_numbers(story):
    project, steps = story
    assert {(row["score"], row["score0"]) for row in project.rows().values()} == {(None, None)}
    properties = steps["first"][0].cases["prague-flight-quokka"].properties
    assert float(properties["file.duration_s"]) == 3
    assert {"file.mean_mbps", "file.peak_mbps", "file.size_mb"} < properties.keys()


def test_no_request_reveals_a_system(story):
    project, steps = story
    requests = [request for _, some, _ in steps.values() for request in some]
    assert {request.protocol for request in requests} == {"anthropic", "chat", "gemini"}
    for request in requests:
        images = b"".join(map(base64.b64decode, re.findall(rb"/9j/[\w+/=]+", request.raw)))
        sent = request.raw + images + f"{request.target}{request.headers}".encode()
        assert [word for word in (*GREYS, "rollouts", project.path.parent.name) if word.encode() in sent] == []
        assert list(sheets_in(request)) == sorted(sheets_in(request))


def test_points_out_of_range_are_asked_for_again(story):
    models = [request.model for request in story[1]["first"][1]]
    assert sorted(models) == ["claude-opus-5-5", "gemini-4-argon", "gpt-6-astra", "gpt-6-astra"]


def test_a_new_system_has_all_judged_again_under_fresh_letters(story):
    project, steps = story
    before, after = sheets_in(steps["first"][1][0]), [sheets_in(request) for request in steps["outage"][1]]
    assert [sorted(sheets.values()) for sheets in after] == [sorted(GREYS.values())] * 3
    assert not before.items() & after[0].items()
    one, two = read_rounds(project.run, "prague-flight")
    assert [{letter: GREYS[e.trial.system] for letter, e in r.key.items()} for r in (one, two)] == [before, after[0]]
    assert {name: row["drift"] for name, row in rows(steps["mended"]).items()} == dict.fromkeys(GREYS, -2) | {
        "wombat": None
    }
    last = steps["mended"][2][0]["rounds"][-1]
    assert (last["number"], last["mean_drift"], last["rank_stability"]["rho"], last["mean_spread"]) == (2, 2, 1, 16)


def test_an_outage_is_an_error_and_only_the_missing_call_is_made(story):
    steps = story[1]
    outcome = steps["outage"][0]
    assert (outcome.code, outcome.outcomes["sheets-prague-flight"]) == (1, "error")
    assert (rows(steps["outage"])["wombat"]["points"], rows(steps["outage"])["quokka"]["points"]) == (None, 80)
    assert [request.model for request in steps["mended"][1]] == ["gpt-6-astra"]
    assert steps["again"][1] == []
    page = (story[0].run / "report/index.html").read_text()
    assert ("Sheet panel" in page, "Every round" in page) == (True, True)


def test_renderers_are_never_ranked_together(story):
    stored = RunFolder(story[0].run).load()
    for trial, result in stored.results.items():
        made_on = {"renderer": "gpu: UHD 630" if trial.system == "quokka" else "software"}
        rollout = result.rollout.model_copy(update={"conditions": result.rollout.conditions.model_copy(update=made_on)})
        stored.results[trial] = result.model_copy(update={"rollout": rollout})
    board = build_leaderboard(gather_results([stored]))
    assert [(one.renderer, len(one.contenders)) for one in board.contests] == [("gpu: UHD 630", 1), ("software", 4)]
    assert ({row.rank for row in board.systems}, board.split_by_renderer) == ({None}, ("prague-flight",))


def test_a_sheet_has_the_frames_on_screen_at_each_step(tmp_path):
    video = make_clip(tmp_path / "a.mp4", width=54, height=96, fps=4, seconds=58, audio=False, picture=lambda t: 4 * t)
    sheet = np.asarray(Image.open(io.BytesIO(contact_sheet(video, 4, 4, 3.625))))
    assert sheet.shape == (4 * 96, 4 * 54, 3)
    assert sheet[48::96, 27::54, 1].ravel() == pytest.approx([int(14.5 * step) for step in range(16)], abs=2)


def test_the_rounds_are_in_the_runs_judge_cost(story):
    run = story[0].run
    spent = {
        row["system"]: row["cost"]["judges"]["usd"]
        for row in json.loads((run / "leaderboard.json").read_text())["systems"]
    }
    first, second = (one.cost_usd for one in read_rounds(run, "prague-flight"))
    assert sum(spent.values()) == pytest.approx(first + second)
    assert spent["wombat"] == pytest.approx(second / 5)
    assert second > 0
