import io
import json
import threading
import time

import numpy as np
import pytest
from PIL import Image
from pydantic import BaseModel, Field

from pytest_vibevideo.errors import FatalError, InfrastructureError, InputError, TransientError
from pytest_vibevideo.llm.ask import NoValidAnswerError, ask_json
from pytest_vibevideo.llm.budget import Budget, BudgetExhaustedError
from pytest_vibevideo.llm.client import ModelClient
from pytest_vibevideo.llm.endpoint import ModelConfig, resolve
from pytest_vibevideo.llm.images import sample_image
from pytest_vibevideo.llm.retries import UnusableModelError
from pytest_vibevideo.records.replies import read_replies
from pytest_vibevideo.threads import run_in_threads
from tests.support.judges import KEY
from tests.support.providers import Reply, Usage, in_turn
from tests.support.providers.seen import attachments, contents, text_of

VENDORS = ["openai/gpt-5.6-sol", "anthropic/claude-opus-5-5", "gemini/gemini-3.8-flash", "dashscope/qwen3.8-omni-flash"]
GOOD = Reply('{"score": 4}', usage=Usage(uncached=1000, cache_read=2000, output=100))


class Opinion(BaseModel):
    score: int = Field(ge=1, le=5)


def picture(kind="JPEG", side=32):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (side, side, 3), np.uint8)).save(file, kind)
    return file.getvalue()


@pytest.fixture
def model(provider, tmp_path):
    def make(name=VENDORS[0], max_cost=None, **more):
        table = ModelConfig(**{"model": name, "api_base": provider.url, "key_env": "JUDGE_KEY"} | more)
        return ModelClient(resolve(table), Budget(tmp_path / "run", max_cost))

    return make


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "replies"


@pytest.mark.parametrize(("name", "usd"), [*zip(VENDORS, [0.009, 0.0064, 0.00255, 0.000229], strict=True)])
def test_text_and_images_arrive_in_order_and_are_paid_for_once(provider, model, folder, tmp_path, name, usd):
    provider.script = GOOD
    pages = ["First:", picture(), "Second:", picture("PNG"), "Rate them."]
    model(name).verify(sample_image())
    first, again = (ask_json(model(name), Opinion, pages, folder, system="Be fair.") for _ in range(2))
    (request,) = provider.requests
    assert [part if isinstance(part, str) else part.data for part in contents(request)] == pages
    assert [image.mime for image in attachments(request)] == ["image/jpeg", "image/png"]
    assert request.key == KEY
    assert b"Be fair." in request.raw
    assert first == again
    assert (first.value.score, first.spent.cost_usd) == (4, pytest.approx(usd))
    assert Budget(tmp_path / "run", None).spent_usd() == pytest.approx(usd)


@pytest.mark.parametrize("text", ['```json\r\n{\r\n"score": 4\r\n}\r\n```', 'On {a scale} of 5: {"score": 4} Bye.'])
def test_an_object_is_found_among_other_text(provider, model, folder, text):
    provider.script = Reply(text)
    assert ask_json(model(), Opinion, "Rate.", folder).value.score == 4
    assert len(provider.requests) == 1


def test_a_refused_reply_is_put_back_with_the_reason(provider, model, folder):
    def even(opinion):
        if opinion.score % 2:
            raise ValueError("it must be even")

    provider.script = in_turn(Reply('{"score": 9}'), Reply('{"score": 3}'), GOOD)
    answer = ask_json(model(), Opinion, "Rate.", folder, check=even)
    assert (answer.value.score, answer.spent.calls) == (4, 3)
    assert "less than or equal to 5" in text_of(provider.requests[1])
    assert "it must be even" in text_of(provider.requests[2])


def test_no_answer_is_made_up(provider, model, folder):
    provider.script = Reply("A fine video.")
    with pytest.raises(NoValidAnswerError, match="no whole JSON object"):
        ask_json(model(), Opinion, "Rate.", folder)
    assert [reply.text for reply in read_replies(folder)] == ["A fine video."] * 3


def test_the_same_question_from_two_threads_is_one_call(provider, model, folder):
    provider.script = Reply(GOOD.text, delay_s=0.2)
    answers = run_in_threads([lambda: ask_json(model(), Opinion, "Rate.", folder).value.score] * 2)
    assert (answers, len(provider.requests)) == ([4, 4], 1)


def test_only_a_closed_shape_is_given_to_the_provider_to_enforce(provider, model, folder):
    class Open(BaseModel):
        scores: dict[str, int] = {}

    provider.script = GOOD
    for shape in (Opinion, Open):
        ask_json(model(), shape, "Rate.", folder)
    assert ["response_format" in request.body for request in provider.requests] == [True, False]


@pytest.mark.parametrize("name", VENDORS)
def test_retry_after_is_honoured_and_a_refusal_costs_nothing(provider, model, folder, name):
    times, replies = [], in_turn(Reply(status=429, headers={"Retry-After": "0.3"}), Reply(status=503), GOOD)
    provider.script = lambda request: times.append(time.time()) or replies(request)
    ask_json(model(name), Opinion, "Rate.", folder)
    assert times[1] - times[0] >= 0.3
    assert [(reply.http_status, reply.cost_usd) for reply in read_replies(folder)[:2]] == [(429, 0), (503, 0)]


@pytest.mark.parametrize("name", VENDORS)
@pytest.mark.parametrize(
    ("status", "fault", "calls"),
    [
        (429, TransientError, 3),
        (400, InfrastructureError, 1),
        (401, UnusableModelError, 1),
        (404, UnusableModelError, 1),
    ],
)
def test_a_lasting_fault_is_named_without_the_key(provider, model, folder, name, status, fault, calls):
    provider.script = Reply(f"Not for {KEY}.", status=status)
    with pytest.raises(fault, match=f"HTTP {status}") as raised:
        ask_json(model(name, retries=2), Opinion, "Rate.", folder)
    assert (raised.type, len(provider.requests)) == (fault, calls)
    assert KEY not in str(raised.value) + "".join(file.read_text() for file in folder.rglob("*.json"))


@pytest.mark.parametrize("name", VENDORS)
@pytest.mark.parametrize("first", [Reply(GOOD.text, cut=True), Reply("Well.", usage=None)])
def test_a_call_without_usage_makes_the_cost_unknown(provider, model, folder, name, first):
    provider.script = in_turn(first, GOOD)
    answer = ask_json(model(name), Opinion, "Rate.", folder)
    assert (answer.value.score, answer.spent.calls, answer.spent.cost_usd) == (4, 2, None)


def test_a_spare_key_takes_over(provider, model, folder, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "first-key,second-key")
    provider.script = in_turn(Reply(status=429, error_code="insufficient_quota"), GOOD)
    ask_json(model(), Opinion, "Rate.", folder)
    assert [request.key for request in provider.requests] == ["first-key", "second-key"]


def test_a_vendors_key_does_not_go_to_another_server(provider, model, folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.script = GOOD
    ask_json(model(key_env=None), Opinion, "Rate.", folder)
    assert KEY not in json.dumps(provider.requests[0].headers)


def test_calls_at_one_time_are_limited_across_clients(provider, model, folder):
    pair, open_now, most = threading.Barrier(2), [], []

    def script(request):
        open_now.append(1)
        pair.wait(30)
        time.sleep(0.05)
        most.append(len(open_now))
        open_now.pop()
        return GOOD

    provider.script = script
    run_in_threads([lambda n=n: ask_json(model(concurrency=2), Opinion, f"Rate {n}.", folder) for n in range(6)])
    assert (len(most), max(most)) == (6, 2)


def test_a_call_that_the_budget_cannot_cover_is_not_made(provider, model, folder):
    with pytest.raises(BudgetExhaustedError):
        ask_json(model(max_cost=0.01), Opinion, "Rate.", folder)
    assert not provider.requests


@pytest.mark.parametrize("name", ["openai/unlisted", "anthropic/claude-unlisted", "gemini/gemini-unlisted"])
def test_an_unknown_price_is_unknown_and_refuses_a_cap(provider, model, folder, name):
    provider.script = GOOD
    assert ask_json(model(name), Opinion, "Rate.", folder).spent.cost_usd is None
    with pytest.raises(InputError, match="--max-cost cannot apply"):
        ask_json(model(name, max_cost=5), Opinion, "Rate again.", folder)


def test_images_that_litellm_would_drop_stop_the_call(provider, model, folder):
    with pytest.raises(InputError, match="would drop the media"):
        model("deepseek/unlisted").verify(sample_image())
    with pytest.raises(FatalError, match="would drop the media"):
        ask_json(model("deepseek/unlisted"), Opinion, [picture(), "Rate."], folder)
    assert not provider.requests
    assert not read_replies(folder)


def test_images_are_kept_within_the_providers_limits(provider, model, folder):
    provider.script = GOOD
    ask_json(model(max_request_mb=0.4), Opinion, [picture("PNG", 400)] * 2, folder)
    assert len(provider.requests[0].raw) < 400_000
    assert [image.mime for image in attachments(provider.requests[0])] == ["image/jpeg"] * 2
    with pytest.raises(InfrastructureError, match="takes 2 images a call, not 3"):
        ask_json(model(max_frames=2), Opinion, [picture()] * 3, folder)


def test_pauses_grow_although_retry_after_stays_short(provider, model, folder, monkeypatch):
    monkeypatch.setattr("pytest_vibevideo.llm.client.FIRST_PAUSE_S", 0.2)
    times, replies = [], in_turn(*[Reply(status=429, headers={"Retry-After": "0.001"})] * 3, GOOD)
    provider.script = lambda request: times.append(time.time()) or replies(request)
    ask_json(model(), Opinion, "Rate.", folder)
    assert times[3] - times[2] >= 0.4
