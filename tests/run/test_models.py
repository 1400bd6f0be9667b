"""No rollout is paid for when a fault of a model or its provider can be known beforehand."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from pytest_vibevideo.cli.main import main
from pytest_vibevideo.gateway.speech.local import as_wav
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.llm.errors import known_errors
from tests.support.agents import ASK, DOLLAR
from tests.support.judges import KEY, judging
from tests.support.project import DELIVER
from tests.support.providers import Reply, ScriptedProvider, Usage, known_error
from tests.support.providers.seen import attachments
from tests.support.stored_run import TASKS, set_up

PRICED = "[prices.paid]\ninput = 10\noutput = 50"


@pytest.fixture
def provider():
    with ScriptedProvider(lambda request: DOLLAR if request.streamed else judging()(request)) as server:
        yield server


@pytest.fixture
def paid(sandboxed, provider):
    """A project whose agent pays for one call."""
    sandboxed.task()
    sandboxed.agent(f"{ASK}ask; {DELIVER}")
    sandboxed.configure(f'model = "paid"\napi_base = "{provider.url}"\nkey_env = "TEST_KEY"')
    sandboxed.env |= {"TEST_KEY": KEY}
    return sandboxed


def panel(provider, name="J2"):
    return f'[panels.{name}]\napi_base = "{provider.url}"\nkey_env = "TEST_KEY"'


@pytest.mark.parametrize(
    ("config", "options", "words"),
    [
        (PRICED, ["--panel=J1"], "was retired on 2026-12-15. Its successor is gemini/gemini-4-carbon"),
        (f'{PRICED}\n[systems.old]\ncommand = "true"\nmodel = "gemini-4-argon"', ["--system=old"], "gemini-4-carbon"),
        (PRICED.replace("paid", "payd"), [], '[prices."payd"] names no model in use. The nearest is "paid".'),
        ("", [], 'under [prices."paid"]. They may be 0.'),
    ],
)
def test_what_the_config_shows_is_refused(paid, provider, config, options, words):
    paid.configure(config)

    done = paid.pytest("--system=mine", *options)

    assert (done.code, words in done.output) == (4, True)
    assert (provider.requests, provider.probes, paid.attempts()) == ([], [], [])


def test_a_judge_that_would_never_answer_is_found_by_one_small_call(paid, provider):
    paid.configure(f"{PRICED}\n{panel(provider)}")
    provider.probe_script = Reply("No such model.", status=404)

    done = paid.pytest("--system=mine", "--panel=J2")

    assert (done.code, "Panel J2: gemini/gemini-3.8-flash is not served" in done.output) == (4, True)
    assert (len(provider.probes), provider.requests, paid.attempts()) == (1, [], [])


def test_a_judges_probe_counts_toward_the_budget_and_is_not_made_once_that_is_spent(paid, provider):
    paid.configure(f'{PRICED}\n{panel(provider)}\n[prices."gemini-3.8-flash"]\ninput = 1000\noutput = 1000')
    provider.probe_script = Reply("{}", usage=Usage(1500, output=500))

    for _ in range(2):
        done = paid.pytest("--system=mine", "--panel=J2", "--max-cost=2")

        assert "$0.00 is left of --max-cost 2" in done.cases["tide-mine"].message
        assert (len(provider.probes), provider.requests, Budget(paid.run, None).spent_usd()) == (1, [], 2)


def test_another_server_is_refused_and_another_model_is_flagged(paid, provider):
    paid.configure(f"{PRICED.replace('10', '0')}")
    provider.script = Reply("Done.", model="cheaper")
    first = paid.pytest("--system=mine")
    config = paid.path / "vibevideo.toml"
    config.write_text(config.read_text().replace(provider.url, f"{provider.url}/elsewhere"))
    paid.task("wave")

    second = paid.pytest()

    assert (first.code, "another model answered: cheaper" in first.output) == (0, True)
    assert f"the api_base of mine was {provider.url} and is now {provider.url}/elsewhere" in second.output
    assert (second.code, len(paid.attempts())) == (4, 1)


def test_the_papers_conditions_say_what_is_lost(project, provider):
    project.env["TEST_KEY"] = KEY
    project.configure(f"{panel(provider)}\n{panel(provider, 'J3')}\n{panel(provider, 'J3.audio')}")
    project.task(), project.videos("tide")

    done = project.pytest("--system=studio", "--conditions=paper", "--dry-run")

    assert "since the panel J1 and the system argon cannot run" in done.output
    assert "panels: J2, J3" in done.output


def test_a_new_version_of_a_panel_never_mixes_with_the_old(sandboxed, provider, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "records/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.copytree(tmp_path / "run", sandboxed.run)
    set_up(sandboxed, provider)
    for task in TASKS:
        shutil.copyfile(sandboxed.attempts(f"studio/{task}")[0] / "video.mp4", sandboxed.path / f"studio/{task}.mp4")
    next(sandboxed.attempts("studio/tide")[0].glob("judgements/*.json")).unlink()

    refused = sandboxed.pytest("--system=studio")
    assert (refused.code, "add --redo" in refused.output, provider.requests) == (4, True, [])

    provider.script = judging(**{name: {"score": 2} for name in ("VQ", "VA", "CL", "TM", "AQ")})
    assert sandboxed.pytest("--system=studio", "--redo").code == 0
    assert (sandboxed.rows()["studio"]["score"], sandboxed.rows()["mine"]["score"]) == (2, None)


@pytest.fixture
def doctor(project, provider, monkeypatch, capsys):
    def run(*options):
        config = project.path / "vibevideo.toml"
        code = main(["doctor", f"--suite={project.suite}", f"--vibevideo-config={config}", *options])
        return code, *capsys.readouterr()

    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEST_KEY", f"{KEY},spent-key-0123456789")
    project.task()
    way = f'api_base = "{provider.url}"\nkey_env = "TEST_KEY"'
    project.configure(f"[systems.astra]\n{way}\n[systems.opus]\n{way}\n[systems.kimi]\n{way}")
    project.configure(f'[systems.flash]\nharness = "gemini-cli"\nmodel = "gemini-3.8-flash"\n{way}')
    project.configure(f"{panel(provider)}\n{panel(provider, 'anthropic')}")
    return run


def test_doctor_says_what_is_fine(doctor, provider):
    _, out, _ = doctor()

    assert {line.split()[0] for line in out.splitlines()[:-1]} <= {"ok", "warning", "problem", "To"}
    assert "\nok       disk: " in out or "\nproblem  disk: Only " in out
    assert "retired" not in out  # the config names no retired model
    assert (provider.probes, provider.requests) == ([], [])


def test_doctor_warns_of_a_retired_model_that_the_config_uses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vibevideo.toml").write_text("[systems.argon]\ncost_cap = 5\n[panels.J1]\nconcurrency = 2")

    main(["doctor"])

    assert "gemini-4-carbon. It is used by the system argon and the panel J1." in capsys.readouterr().out


def test_live_doctor_proves_each_key_and_model(doctor, provider):
    cap = next(row for row in known_errors() if row.match == "enforced_spend_limit_reached")
    provider.probe_script = lambda request: Reply("{}") if request.key == KEY else known_error(cap)

    code, out, err = doctor("--live", "--json")

    calls = [one for one in json.loads(out)["findings"] if one["subject"].startswith("call of")]
    assert [(one["state"], "spend limit" in (one["fix"] or "")) for one in calls] == [
        ("ok", False),
        ("problem", True),
    ] * 6
    assert (code, err.startswith("Making 12 real call(s). They cost at most $"), KEY in out) == (1, True, False)
    sent = [request for request in provider.probes if request.key == KEY]
    assert sorted(one.protocol for one in sent if one.streamed) == ["anthropic", "chat", "gemini", "responses"]
    assert sorted(attachments(one)[0].mime for one in sent if not one.streamed) == ["image/jpeg", "video/mp4"]


def test_live_doctor_tries_hosted_speech(doctor, project, provider):
    project.configure(f'[speech]\nengine = "openai/tts-1"\napi_base = "{provider.url}"\nkey_env = "TEST_KEY"')
    provider.script = lambda request: Reply(body=as_wav(bytes(2000), 8000)) if request.key == KEY else Reply(status=401)

    code, out, _ = doctor("--live")

    assert "ok       call of speech with key 1 of TEST_KEY: openai/tts-1 answered." in out
    assert (code, "problem  call of speech with key 2 of TEST_KEY" in out) == (1, True)
