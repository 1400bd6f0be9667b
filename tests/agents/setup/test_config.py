"""What a system's table may say, and what is refused before any rollout."""

import pytest

from pytest_vibevideo.agents.catalog import find_system
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.run import Limits
from pytest_vibevideo.records.trajectory import Step, ToolCall
from pytest_vibevideo.run.config import load_config
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.run.panels import builtin_judges
from pytest_vibevideo.run.plan import load_plan
from pytest_vibevideo.suite.loader import load_suite
from tests.support.project import write_task

SKILL = "---\nname: motion\ndescription: Easing.\n---\nEase."


@pytest.fixture
def load(tmp_path):
    for name, text in {"rules.md": "Be brief.", "motion/SKILL.md": SKILL, "kit/a.py": "", ".env": "KEY=1"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def load(table, more="", base="astra"):
        (tmp_path / "vibevideo.toml").write_text(f'[systems.mine]\nextends = "{base}"\n{table}\n{more}')
        config, file = load_config(None, tmp_path)
        system = find_system("mine", config.systems, file, config.prices)
        system.verify([])
        return system

    return load


@pytest.fixture
def key(tmp_path):
    write_task(tmp_path, "tide")
    task = load_suite(tmp_path).tasks["tide"]
    return lambda system: system.key(task, Limits(cpus=1, memory_bytes=1), [tmp_path / ".env"])


def test_lists_grow_tables_merge_and_the_rest_is_replaced(load):
    base = '[systems.Base]\nextends = "astra"\nargs = "-a"\nenv = { A = 1, B = 2 }\ncost_cap = 3\nskills = "motion"'

    system = load('args = ["-b"]\nenv = { B = 3 }\neffort = "low"\nskills = ["motion/SKILL.md"]', base, "base")

    assert (system.setup.args, system.env, system.cost_cap_usd) == (("-a", "-b"), {"A": "1", "B": "3"}, 3)
    assert (system.info.extends, system.info.model, system.info.effort) == ("Base", "gpt-6-astra", "low")
    assert [str(skill.target) for skill in system.setup.skills] == ["/home/agent/.agents/skills/motion"]


@pytest.mark.parametrize(
    ("table", "key_env"),
    [
        ("", "MY_OPENAI"),
        ('harness = "claude-code"\nmodel = "claude-opus-5-5"', "ANTHROPIC_API_KEY"),
        ('api_base = "http://127.0.0.1:1"', None),
    ],
)
def test_a_key_is_not_inherited_to_another_address(load, table, key_env):
    assert load(table, '[systems.astra]\nkey_env = "MY_OPENAI"').key_env == key_env


@pytest.mark.parametrize(
    "table",
    [
        'instructions = "rules.md"',
        'skills = ["motion"]',
        'files = { "kit" = "~/kit" }',
        'args = ["-x"]',
        'mcp_servers = { a = { command = "a" } }',
        'tool_models = { a = { model = "gpt-5.6-sol" } }',
        'requirements = ["six"]',
        'image = "mine:1"',
        'pass_env = ["STOCK"]',
    ],
)
def test_each_key_changes_its_own_part_of_the_rollouts_key_alone(load, key, table):
    part, plain = table.split()[0], key(load("record_calls = true"))

    changed = key(load(table))

    assert plain[part] == ""
    assert [name for name in changed if changed[name] != plain[name]] == [part]


def test_a_skill_counts_by_its_content_behind_links_and_without_what_is_hidden(load, key, tmp_path):
    (tmp_path / "motion/rules.md").symlink_to("../rules.md")
    (tmp_path / "motion/secret").symlink_to("../.env")
    (tmp_path / "motion/loop").symlink_to(".")
    system = load('skills = ["motion"]')
    before = key(system)

    (tmp_path / "rules.md").write_text("Be very brief.")

    assert key(system)["skills"] != before["skills"]
    assert [target.name for _, target in system.setup.skills[0].files([tmp_path / ".env"])] == ["SKILL.md", "rules.md"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('instructions = "Always use blue."', "mine.instructions: .* is not a file"),
        ('skills = ["kit"]', "mine.skills: there is no .*kit/SKILL.md"),
        ('harness = "mini-swe-agent"\nskills = ["motion"]', "mine.skills: mini-swe-agent cannot take this"),
        ('harness = "mini-swe-agent"\nmcp_servers.a.command = "a"', "mine.mcp_servers: mini-swe-agent cannot"),
        ('mounts.kit = "/opt/kit"\nmcp_servers.a.command = "python3 /opt/kit/b.py"', "mcp_servers.a: /opt/kit/b.py is"),
        ('files.kit = "../kit"', "must lie in the workspace or the home folder"),
        ('files.gone = "gone"', "mine.files: .*gone does not exist"),
        ('requirements = ["--index-url=x"]', "mine.requirements: '--index-url=x' is none of"),
        ('requirements = ["a @ git+https://example.invalid/a"]', "mine.requirements: .* is none of"),
        ('requirements = ["npm:../a"]', "mine.requirements: '../a' is not an npm package"),
        ('tool_models.a.model = "gemini-3-pro-image"', "tool_models.a: .* makes images or video"),
        ('pass_env = ["GEMINI_API_KEY"]', "GEMINI_API_KEY is a provider's key"),
        ('key_env = "MINE"\npass_env = "MINE"', "MINE is a model's key"),
        ('command = "a"', "mine: give exactly one of"),
        ('[systems.a]\nextends = "b"\n[systems.b]\nextends = "a"', "a extends b extends a"),
        ('[systems.a]\nextends = "astro"', "a.extends: Unknown system 'astro'. Did you mean 'astra'"),
    ],
)
def test_a_slip_is_refused_by_its_key(load, key, table, words):
    with pytest.raises(InputError, match=words):
        key(load(table))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ease.", "has no name"),
        ("---\nname: motion\n---\n", "has no description"),
        ("---\nname: motion\ndescription: Use when: always\n---\n", "is not YAML"),
        ("---\nname: My Motion\ndescription: Easing.\n---\n", "lower-case letters"),
    ],
)
def test_a_skill_that_a_harness_would_pass_over_is_refused(load, tmp_path, text, words):
    (tmp_path / "motion/SKILL.md").write_text(text)
    with pytest.raises(InputError, match=words):
        load('skills = ["motion"]')


@pytest.mark.parametrize(
    ("tool", "arguments", "used"),
    [
        ("Skill", {"skill": "motion"}, True),
        ("activate_skill", {"name": "motion"}, True),
        ("exec", {"input": "cat ~/.agents/skills/motion/SKILL.md"}, True),
        ("Skill", {"skill": "slow-motion"}, False),
        ("Bash", {"command": "motion"}, False),
    ],
)
def test_a_skill_is_used_when_a_tool_call_opens_it(load, tool, arguments, used):
    call = ToolCall(tool_call_id="a", function_name=tool, arguments=arguments)
    step = Step(step_id=1, source="agent", message="", tool_calls=(call,))

    assert load('skills = ["motion"]').setup.used_in([step]) == {"skill motion": used}


@pytest.mark.parametrize(
    ("table", "more", "base", "vendor"),
    [
        ('skills = "motion"', "", "astra", "openai"),
        ('effort = "low"', '[systems.Base]\nextends = "Opus"', "base", "anthropic"),
        ("", '[systems.astra]\napi_base = "http://127.0.0.1:9"\nkey_env = "MINE"', "astra", "openai"),
        ('api_base = "http://127.0.0.1:9"', "", "astra", None),
        ("", '[systems.own]\nharness = "codex"\nmodel = "gpt-6-astra"', "own", None),
    ],
)
def test_a_system_that_extends_a_preset_and_uses_its_key_gets_its_default_panel(
    load, tmp_path, monkeypatch, table, more, base, vendor
):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    monkeypatch.delenv("DASHSCOPE_API_KEY", raising=False)
    load(table, more, base)

    judges = builtin_judges(load_plan(Options(tmp_path / "run", ("mine",), project=tmp_path)))

    assert [judge.panel.name for judge in judges] == ([vendor] if vendor else [])
