"""Naming systems, the conditions that they run under, and the harnesses that users install."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_vibevideo.agents.catalog import find_system
from pytest_vibevideo.agents.system import Environment
from pytest_vibevideo.cli.main import main
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.run import Limits, Run
from pytest_vibevideo.records.trajectory import Trajectory
from pytest_vibevideo.run import environment as environments
from pytest_vibevideo.run.config import load_config
from pytest_vibevideo.run.limits import choose_limits
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.run.plan import load_plan
from pytest_vibevideo.sandbox import gpu
from pytest_vibevideo.sandbox.protocol import Toolchain
from pytest_vibevideo.store import Attempt
from tests.support.agents import KEY, RENDER
from tests.support.project import write_task
from tests.support.providers import Reply, ScriptedProvider


def system(folder, name, toml=""):
    (folder / "vibevideo.toml").write_text(toml)
    config, path = load_config(None, folder)
    found = find_system(name, config.systems, path, config.prices)
    found.verify([])
    return found


def test_a_preset_can_be_adjusted_and_run_at_another_effort(tmp_path):
    toml = '[systems.Astra]\ncost_cap = 15\nkey_env = "MINE"'

    usual, low = system(tmp_path, "ASTRA@max", toml), system(tmp_path, "astra@Low", toml)

    assert (usual.name, usual.info.effort, low.name, low.info.effort) == ("astra", "max", "astra@low", "low")
    assert (low.info.model, low.vendor, low.key_env, low.cost_cap_usd) == ("gpt-6-astra", "openai", "MINE", 15)


@pytest.mark.parametrize(
    ("name", "toml", "words"),
    [
        ("opus@ultra", "", "takes the effort low, medium, high, xhigh, max"),
        ("baseline@low", "", "only a system with a harness"),
        ("argon", "", "must install antigravity yourself"),
        ("argon", '[systems.argon]\ninstall = "nowhere"', "holds agy"),
        ("astra", '[systems.astra]\neffort = "low"', "astra@EFFORT"),
        ("x", '[systems.x]\nmodel = "kimi-k3"', "exactly one of"),
        ("x", '[systems.x]\nharness = "codex"', "needs a `model`"),
        ("x", '[systems.x]\nharness = "claude"\nmodel = "kimi-k3"', "Did you mean 'claude-code'"),
        ("x", '[systems.x]\nharness = "Claude Code"\nmodel = "gpt-6-astra"', "openai does not serve"),
        ("x", '[systems.x]\nharness = "codex"\nmodel = "mystery"', "No known provider"),
        ("x", '[systems.x]\nharness = "codex"\nmodel = "gpt-6-astra"\nhand_over_key = true', "remove hand_over_key"),
        ("x", '[systems.x]\ncommand = "true"\neffort = "low"', "is for a `harness`"),
    ],
)
def test_a_system_that_cannot_work_is_refused(tmp_path, name, toml, words):
    with pytest.raises(InputError, match=words):
        system(tmp_path, name, toml)


def test_systems_lists_the_nine_presets_and_what_they_lack(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)

    assert (main(["systems"]), KEY in capsys.readouterr().out) == (0, False)
    main(["systems", "--json"])

    listed = {entry["name"]: entry for entry in json.loads(capsys.readouterr().out)["systems"]}
    assert sum(bool(entry["model"]) for entry in listed.values()) == 9
    assert [listed[name]["ready"] for name in ("baseline", "astra", "opus", "argon")] == [True, True, False, False]
    assert "ANTHROPIC_API_KEY is not set" in listed["opus"]["detail"]


def test_the_papers_conditions_yield_to_options_and_last(tmp_path, monkeypatch):
    monkeypatch.setenv("DASHSCOPE_API_KEY", KEY)
    options = Options(tmp_path, project=tmp_path, paper_conditions=True, cpus=4)

    limits = choose_limits(options, None, [system(tmp_path, "baseline")], None)
    Run(id="a", created_at=0, release="", paper_conditions=True).write(tmp_path / "vibevideo-run.json")

    assert limits == Limits(cpus=4, memory_bytes=32 * 2**30, time_budget_s=3600, allow_hosts=("*",), gpu="none")
    write_task(tmp_path, "tide")
    assert (
        load_plan(Options(tmp_path, ("baseline",), tmp_path, project=tmp_path)).speech.engine
        == "dashscope/qwen3-tts-flash"
    )


@pytest.mark.parametrize(
    ("choice", "has_gpu", "renderers"),
    [
        ("preferred", True, ["gpu: i915", "software"]),
        ("preferred", False, ["software", "software"]),
        ("all", True, ["gpu: i915", "gpu: i915"]),
        ("none", True, ["software", "software"]),
    ],
)
def test_which_tasks_get_the_gpu(monkeypatch, choice, has_gpu, renderers):
    monkeypatch.setattr(gpu, "gpu_devices", lambda: [Path("renderD128")] * has_gpu)
    passed_through = SimpleNamespace(prepare=lambda say: Toolchain("tools", "", "gpu: i915"))
    environment = Environment(
        SimpleNamespace(name="box", with_gpu=lambda: gpu.require_gpu() or passed_through),
        Toolchain("tools", ""),
        "",
        (),
    )
    tasks = [SimpleNamespace(spec=SimpleNamespace(prefers_gpu=prefers)) for prefers in (True, False)]
    limits = Limits(cpus=1, memory_bytes=1, gpu=choice)

    conditions = environments.conditions_of(environment, [], limits, tasks, print)

    run = Run(id="a", created_at=0, release="", limits=limits, conditions=conditions)
    assert [environments.environment_for(task, environment, run).toolchain.renderer for task in tasks] == renderers
    if not has_gpu:
        with pytest.raises(InputError, match="has none"):
            environments.conditions_of(environment, [], limits.model_copy(update={"gpu": "all"}), tasks, print)


def stand_in(project, name, program, script):
    """These programs are in no registry, so only our side of them is tested."""
    (project.path / "own").mkdir()
    (project.path / "own" / program).write_text(f'#!/bin/sh\n[ "$1" = --version ] && exit\n{script}')
    (project.path / "own" / program).chmod(0o755)
    project.task()
    project.configure(f'[systems.{name}]\ninstall = "own"')


def test_a_preset_runs_from_the_users_install_and_stops_when_its_price_changes(sandboxed):
    ask = (
        "import os, urllib.request as web; web.urlopen(web.Request(os.environ['GOOGLE_GEMINI_BASE_URL'] + "
        "'/v1beta/models/x:generateContent', b'{}', {'x-goog-api-key': os.environ['GEMINI_API_KEY']}))"
    )
    stand_in(sandboxed, "argon", "agy", f'echo "$@"; cat ~/request.txt; python3 -c "{ask}"; {RENDER}')
    sandboxed.env["MINE"] = KEY
    with ScriptedProvider(Reply("Done.")) as provider:
        sandboxed.configure(f'api_base = "{provider.url}"\nkey_env = "MINE"')
        (sandboxed.suite / "rubrics/tide.json").unlink()  # or the preset's panel would judge it
        first = sandboxed.pytest("--system=argon")
        sandboxed.configure('[prices."gemini-4-argon"]\ninput = 1\noutput = 2\n[speech]\nvoices = { en = "en-gb" }')
        second = sandboxed.pytest("--repeats=2")

    assert first.outcomes == {"tide-argon": "passed"}
    assert [(request.model, request.key) for request in provider.requests] == [("gemini-4-argon", KEY)]
    output = Attempt(sandboxed.attempts()[0]).stdout.read_text()
    assert "gemini-api://gemini-4-argon --effort high" in output
    assert "tides" in output.partition("\n")[2]
    assert second.code == 4
    assert "the price of gemini-4-argon was" in second.output
    assert "the speech engine was" in second.output


def test_a_harness_that_never_reaches_its_model_is_an_error(sandboxed):
    stand_in(sandboxed, "mine", "agy", "echo 'unknown flag' >&2; exit 2")
    sandboxed.configure('harness = "antigravity"\nmodel = "local"\napi_base = "http://127.0.0.1:9"')

    case = sandboxed.pytest("--system=mine").cases["tide-mine"]

    assert (case.outcome, "never got an answer from its model. unknown flag" in case.message) == ("error", True)


def test_cursor_runs_only_with_its_key_handed_over_and_has_no_cost(sandboxed):
    use = {"args": {"command": "false"}}
    call = {"type": "tool_call", "call_id": "c1", "timestamp_ms": 1_800_000_000_000}
    events = [
        call | {"tool_call": {"shellToolCall": use}},
        call | {"tool_call": {"shellToolCall": use | {"result": {"failure": {"exitCode": 1}}}}},
        {"type": "tool_call", "tool_call": 5},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Used $CURSOR_API_KEY"}]}},
    ]
    lines = "\n".join(map(json.dumps, events))
    stand_in(sandboxed, "grok", "cursor-agent", f"{RENDER}\ncat <<END\n{lines}\nEND")
    sandboxed.configure('harness = "cursor"\nmodel = "grok-4.7"')
    sandboxed.env["CURSOR_API_KEY"] = KEY

    refused = sandboxed.pytest("--system=grok")
    sandboxed.configure("hand_over_key = true")
    run = sandboxed.pytest("--system=grok")

    assert (refused.code, "hand_over_key = true" in refused.output) == (4, True)
    assert (run.cases["tide-grok"].outcome, "its cost is unknown" in run.output) == ("passed", True)
    attempt = Attempt(sandboxed.attempts()[0])
    rollout, trajectory = attempt.rollout(), Trajectory.read_if_there(attempt.trajectory)
    assert (rollout.tokens, rollout.cost_usd, rollout.conditions.network) == (None, None, ("*.cursor.sh",))
    assert [(use.name, use.failed, use.called_at.year) for use in trajectory.tool_uses()] == [("shell", True, 2027)]
    assert trajectory.final_message == "Used [key]"
