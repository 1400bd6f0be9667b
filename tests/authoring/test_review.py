import json
from pathlib import Path

import pytest

from tests.support.providers import Reply, in_turn
from tests.support.providers.seen import text_of
from tests.support.suites import form

pytestmark = pytest.mark.slow

RUBRIC = Path("rubrics/tides.json")
BLUE = "The title is held, in blue."


def found(*subjects):
    findings = [{"about": name, "kind": "over_specified", "problem": "The brief gives no colour."} for name in subjects]
    return Reply(json.dumps({"findings": findings}))


def ruled(*rulings):
    numbered = [{"finding": n, "reason": "So it is.", "confirmed": True} | one for n, one in enumerate(rulings, 1)]
    return Reply(json.dumps({"rulings": numbered}))


def edit(name="R01", action="change", section="task_rubric", **fields):
    return {"edits": [{"section": section, "id": name, "action": action, "fields": fields}]}


CURE = edit(pass_condition="The title is held.")


@pytest.fixture
def typed(tasks, provider):
    """The bytes of a rubric in the suite, with its author's own keys and spellings."""
    provider.script = form()
    tasks("draft", "tides", "--panel=openai", "--request=Tides.")
    tasks("accept", "tides")
    provider.requests.clear()
    rubric = json.loads(RUBRIC.read_text())
    del rubric["task_rubric"][0]["pass_condition"]
    rubric["task_rubric"][0] |= {"Pass Condition": BLUE, "my note": "问客户"}
    RUBRIC.write_bytes(
        json.dumps({"Task Rubric": rubric.pop("task_rubric"), "owner": "me"} | rubric).encode("utf-8-sig")
    )
    return RUBRIC.read_bytes()


def test_confirmed_findings_are_mended_until_none_is_left_and_no_text_is_lost(tasks, provider, typed):
    def script(request):
        if "<findings>" in text_of(request):
            return ruled(CURE, {"confirmed": False}, edit("neaps", "remove"))
        if BLUE not in text_of(request):
            return found()
        return found("R01", "springs") if request.protocol == "gemini" else found("neaps")

    provider.script = script
    output = tasks("review", "tides", "--panel=gemini", "--panel=anthropic")
    assert "Round 1: 3 finding(s), 2 confirmed." in output
    assert "Round 2: 0 finding(s)" in output
    assert ["<findings>" in text_of(one) and one.protocol for one in provider.requests] == [0, 0, "anthropic", 0, 0]
    assert not any("gives no colour" in text_of(one) for one in provider.requests[3:])
    expected = json.loads(typed)
    expected["Task Rubric"][0]["Pass Condition"] = "The title is held."
    del expected["Task Rubric"][-1]
    assert json.loads(RUBRIC.read_text(encoding="utf-8")) == expected
    assert Path("reviews/tides/001/rubrics-before.json").read_bytes() == typed
    assert BLUE in Path("reviews/tides/001/account.txt").read_text()
    tasks("lint", "--suite", ".")

    again = tasks("review", "tides", "--panel=gemini", "--panel=anthropic", "--json")
    assert (again["settled"], again["written"], again["cost_usd"], len(provider.requests)) == (True, [], 0, 5)


@pytest.mark.parametrize(
    ("ruling", "words"),
    [
        (ruled(), "exactly once"),
        (ruled({}), "needs edits or its author"),
        (ruled(CURE | {"confirmed": False}), "takes no edits"),
        (ruled(edit("R99", title="x")), "no such id"),
        (ruled(edit("R01", "add", title="x")), "has that id"),
        (ruled(edit("Q1", section="questions", answer="A")), "has no questions"),
        (ruled(edit(pass_condition=BLUE)), "changes nothing"),
        (ruled(edit(quote="Show a whale")), "is not in prompt.txt"),
        (ruled(edit(criticality="vital")), "'core' or 'detail'"),
    ],
)
def test_a_ruling_that_cannot_stand_is_put_back(tasks, provider, typed, ruling, words):
    provider.script = in_turn(found("R01"), ruling, ruled({"confirmed": False}))
    assert "No confirmed finding is left" in tasks("review", "tides", "--panel=openai")
    assert words in text_of(provider.requests[2]).partition("It was refused")[2]
    assert RUBRIC.read_bytes() == typed


def test_rounds_are_bounded(tasks, provider, typed):
    provider.script = lambda request: (
        ruled(edit(title=f"Try {len(provider.requests)}")) if "<findings>" in text_of(request) else found("R01")
    )
    assert "have not been reviewed" in tasks("review", "tides", "--panel=openai", "--rounds=2", code=1)
    assert len(provider.requests) == 4


def test_a_fault_of_the_brief_is_left_to_its_author(tasks, provider, typed):
    provider.script = in_turn(found("brief"), ruled({"needs_author": True}))
    assert "Yours to fix" in tasks("review", "tides", "--panel=openai", code=1)
    assert (RUBRIC.read_bytes(), len(provider.requests)) == (typed, 2)


def test_an_outage_changes_nothing_and_no_reply_is_bought_twice(tasks, provider, typed):
    provider.script = in_turn(found("R01"), ruled(CURE), Reply(status=503), found())
    tasks("review", "tides", "--panel=openai", code=3)
    assert RUBRIC.read_bytes() == typed
    tasks("review", "tides", "--panel=openai")
    assert (BLUE in RUBRIC.read_text(encoding="utf-8"), len(provider.requests)) == (False, 4)


def test_a_rubric_that_its_author_saves_meanwhile_is_left_alone(tasks, provider, typed):
    replies, saved = in_turn(found("R01"), ruled(CURE), found()), typed.replace(b'"me"', b'"you"')
    provider.script = lambda request: RUBRIC.write_bytes(saved) and replies(request)
    assert "edited during the review" in tasks("review", "tides", "--panel=openai", code=2)
    assert RUBRIC.read_bytes() == saved


def test_a_draft_can_be_reviewed_and_a_tag_follows_its_item(tasks, provider):
    provider.script = in_turn(form(), found("R01"), ruled(edit(modality="visual")), found())
    tasks("draft", "tides", "--panel=openai", "--request=Tides.")
    tags = Path("drafts/tides/tags/tides.json")
    tags.parent.mkdir()
    tags.write_text('{"tags": {"R01": "audio"}}')
    tasks("review", "tides", "--panel=openai")
    assert json.loads(tags.read_text()) == {"tags": {"R01": "visual"}}
