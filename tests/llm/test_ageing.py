"""Models age, and prices change with the calendar."""

import re
import subprocess
import sys
from datetime import date

import pytest
import time_machine

from pytest_vibevideo.agents.presets import PRESETS
from pytest_vibevideo.gateway.speech.config import SpeechConfig
from pytest_vibevideo.judging.catalog import PanelConfig, default_panels, find_panel, known_panels
from pytest_vibevideo.judging.sheets import DEFAULT_JUDGES
from pytest_vibevideo.llm.model_table import find_retirement, table_row
from pytest_vibevideo.llm.providers import PROVIDERS, find_model
from tests.support.project import ROOT

MODELS_REVIEWED_ON = date(2027, 1, 4)
"""Move it to the day of each release. Then name the successor of any default that has retired, or drop it."""
KEPT_FOR_THE_PAPER = {"gemini/gemini-4-argon"}
"""Retired, and named only by a preset and a panel of the paper's, which no default uses."""


def full_name(name):
    model = find_model(name)
    return f"{PROVIDERS[model.provider].price_prefix}/{model.name}"


def built_in_models():
    panels = [find_panel(name, {})[1] for name in known_panels({})]
    tables = [*PRESETS.values(), *panels, *(panel.audio for panel in panels if panel.audio)]
    return sorted({full_name(table.model) for table in (*tables, *DEFAULT_JUDGES.values())})


def example_models():
    """Those of a known vendor's family. An example may also make up a name for a server of the user's own."""
    pages = [ROOT / "README.md", ROOT / "pytest_vibevideo/cli/vibevideo.toml", *ROOT.glob("docs/**/*.md")]
    names = {name for page in pages for name in re.findall(r'\bmodel = "([^"]+)"', page.read_text())}
    families = tuple(family for provider in PROVIDERS.values() for family in provider.families)
    return {full_name(name) for name in names if name.rpartition("/")[2].startswith(families) and name.count("/") < 2}


@time_machine.travel(MODELS_REVIEWED_ON)
def test_no_default_or_example_names_a_retired_or_unlisted_model():
    assert example_models()
    chosen = {*example_models(), SpeechConfig(engine="qwen3-tts").engine}
    chosen |= {full_name(table.model) for table in DEFAULT_JUDGES.values()}
    chosen |= set(built_in_models()) - KEPT_FOR_THE_PAPER
    assert [name for name in chosen if not table_row(name)] == []
    assert [str(one) for one in map(find_retirement, chosen) if one and one.is_past] == []


@pytest.mark.parametrize(
    ("day", "words", "panels"),
    [
        (date(2026, 9, 1), "None", ["J1", "J2"]),
        (date(2026, 12, 1), "will be retired on 2026-12-15", ["J1", "J2"]),
        (date(2026, 12, 16), "was retired on 2026-12-15. Its successor is gemini/gemini-4-carbon", ["J2"]),
    ],
)
def test_a_retired_model_leaves_the_defaults(monkeypatch, day, words, panels):
    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    with time_machine.travel(day):
        assert words in str(find_model("gemini-4-argon").retirement)
        assert default_panels(["gemini"], {}) == panels
        assert default_panels(["gemini"], {"J1": PanelConfig(api_base="http://127.0.0.1:9")}) == ["J1", "J2"]


# litellm's prices move only forward within a process, so this needs one of its own.
COMPARE = """
import json, pathlib, sys, time_machine
from datetime import datetime
from pytest_vibevideo.llm.offline_litellm import load_litellm
from pytest_vibevideo.llm.providers import find_model
from tests.support.gateway import Rig
from tests.support.providers import Reply, ScriptedProvider, Usage

USAGES = [Usage(1000, 20_000, 3000, 1000, output=500, reasoning=200), Usage(300_000, 10_000, output=500)]
with ScriptedProvider() as provider:
    for moment in ("2026-12-01T02:00Z", "2027-01-02T12:00Z", "2027-06-01T08:00Z"):
        with time_machine.travel(datetime.fromisoformat(moment)):
            for number, name in enumerate(sys.argv[2:]):
                model = find_model(name, api_base=provider.url)
                protocol = model.protocols[0] if model.provider in ("anthropic", "gemini", "openai") else "chat"
                routed = name.replace("openai/", "openai/responses/")
                rig = Rig(provider, pathlib.Path(sys.argv[1], f"{moment}-{number}"))
                with rig.serve(model=model):
                    for usage in USAGES:
                        provider.script = Reply("Hi.", usage=usage)
                        rig.ask(protocol)
                        theirs = load_litellm().completion(routed, [{"role": "user", "content": "?"}], api_base=provider.url, api_key="none")
                        print(moment[:10], name, rig.calls[-1].cost_usd, theirs._hidden_params["response_cost"])
"""  # noqa: E501


@pytest.mark.slow
def test_our_price_of_a_call_is_litellms_own_on_three_dates(tmp_path):
    command = [sys.executable, "-c", COMPARE, tmp_path, *built_in_models()]
    rows = [line.split() for line in subprocess.check_output(command, cwd=ROOT, text=True).splitlines()]

    assert len(rows) == 3 * 2 * len(built_in_models())
    assert [row for row in rows if not 0 < float(row[2]) == pytest.approx(float(row[3]))] == []
    flash = [float(ours) for _, name, ours, _ in rows[::2] if name == "gemini/gemini-3.8-flash"]
    assert flash == pytest.approx([flash[0], 2 * flash[0], 2 * flash[0]])
