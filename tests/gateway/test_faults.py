import http.client
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from pytest_vibevideo.gateway.credit import DeadlineCredit
from pytest_vibevideo.llm.errors import retry_after_s
from pytest_vibevideo.llm.providers import find_model
from tests.support.gateway import KEY, PLAIN_COST, PROTOCOLS, wait_until
from tests.support.providers import Reply, in_turn

OK = Reply("Done.")
NO_CREDIT = [
    Reply(status=402),
    Reply(status=429, error_code="insufficient_quota"),
    Reply("Your credit balance is too low to access the Anthropic API.", status=400),
]


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
def test_a_passing_fault_is_retried_and_credited(rig, status):
    with rig.serve(in_turn(Reply(status=status, headers={"Retry-After": "0.1"}), OK)) as gateway:
        start = time.monotonic()
        assert rig.ask("anthropic", True)[0] == 200
        took = time.monotonic() - start
    assert 0.1 <= gateway.account.credit.given_s <= took
    assert sum(rig.extensions) == pytest.approx(gateway.account.credit.given_s)
    assert [(call.status, call.http_status) for call in rig.calls] == [("provider_fault", status), ("answered", 200)]
    assert (gateway.account.ending, gateway.account.last_call_faulted) == ("fine", False)
    assert rig.totals.cost_usd == pytest.approx(PLAIN_COST)


@pytest.mark.parametrize("status", [429, 500])
def test_a_lasting_fault_is_an_outage(rig, status):
    with rig.serve(in_turn(OK, OK, Reply(status=status)), patience_s=0.2) as gateway:
        assert [rig.ask()[0] for _ in range(3)] == [200, 200, 402]
    assert rig.ended.is_set()
    assert gateway.account.ending == "outage"
    assert f"HTTP {status}" in gateway.account.reason
    assert gateway.account.credit.given_s == pytest.approx(0.2)
    assert rig.totals.cost_usd == pytest.approx(2 * PLAIN_COST)


def test_a_wait_beyond_our_patience_is_not_sat_out(rig):
    with rig.serve(Reply(status=429, headers={"Retry-After": "86400"})) as gateway:
        rig.ask()
    assert gateway.account.ending == "outage"


def test_a_provider_that_is_down_costs_nothing(rig):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = find_model("any", api_base=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with rig.serve(model=model, patience_s=0.1) as gateway:
            rig.ask()
    assert (gateway.account.ending, rig.totals.cost_usd) == ("outage", 0)


def test_credit_is_given_while_the_outage_lasts(rig):
    with rig.serve(Reply(status=429, headers={"Retry-After": "600"})) as gateway:
        waiting = rig.start()
        wait_until(lambda: sum(rig.extensions) > 1.3)
        waiting.close()
        assert gateway.account.last_call_faulted
    assert gateway.account.ending == "fine"


def test_calls_that_wait_together_are_credited_once(rig):
    together = threading.Barrier(4)

    def script(request):
        if len(rig.provider.requests) > 4:
            return OK
        together.wait(60)
        return Reply(status=429, headers={"Retry-After": "0.3"})

    with rig.serve(script) as gateway, ThreadPoolExecutor(4) as pool:
        start = time.monotonic()
        assert [status for status, _ in pool.map(lambda _: rig.ask(), range(4))] == [200] * 4
        assert 0.3 <= gateway.account.credit.given_s <= time.monotonic() - start


def test_credit_is_the_union_of_lost_spans_up_to_the_limit():
    given = []
    credit = DeadlineCredit(given.append, 10)
    for span in [(0, 3), (1, 2), (2, 4), (8, 9), (20, 99)]:
        credit.lose(*span)
    assert given == [3, 1, 1, 5]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (Reply(f"Incorrect key {KEY}", status=401), "refused_key"),
        (Reply(status=403), "refused_key"),
        (Reply("API key not valid. Please pass a valid API key.", status=400), "refused_key"),
        *((reply, "out_of_credit") for reply in NO_CREDIT),
        (Reply("No such model", status=404), "unknown_model"),
        (Reply(f"Model Not Exist for {KEY}", status=400), "unknown_model"),
    ],
)
def test_faults_that_stop_the_run_at_once(rig, reply, ending):
    with rig.serve(reply) as gateway:
        said = rig.ask()[1] + rig.ask()[1]
    assert rig.ended.is_set()
    assert (gateway.account.ending, len(rig.provider.requests)) == (ending, 1)
    assert KEY not in said + gateway.account.reason + rig.log.read_text()


@pytest.mark.parametrize("empty", NO_CREDIT)
def test_keys_rotate_when_one_runs_out(rig, monkeypatch, empty):
    monkeypatch.setenv("TEST_KEY", f" {KEY}, sk-second-0123456789,\r\n")
    with rig.serve(lambda request: empty if request.key == KEY else OK) as gateway:
        assert [rig.ask()[0], rig.ask()[0]] == [200, 200]
    assert [request.key[:6] for request in rig.provider.requests] == ["sk-fir", "sk-sec", "sk-sec"]
    assert gateway.account.ending == "fine"


def test_a_bad_request_is_the_agents_own(rig):
    with rig.serve(
        Reply(f"Too long for {KEY}", status=400, error_code="invalid_value", headers={"X-Echo": KEY})
    ) as gateway:
        reply = rig.start().getresponse()
        assert (reply.status, reply.headers["X-Echo"]) == (400, "[key]")
        assert b"Too long for [key]" in reply.read()
    assert (gateway.account.ending, gateway.account.credit.given_s, gateway.account.last_call_faulted) == (
        "fine",
        0,
        False,
    )
    assert [call.status for call in rig.calls] == ["rejected"]
    assert KEY not in rig.log.read_text()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_cut_stream_is_passed_on_broken_and_credited(rig, protocol, compressed):
    with rig.serve(in_turn(Reply("Hello", cut=True, delay_s=0.05, gzip=compressed), OK)) as gateway:
        with pytest.raises(http.client.IncompleteRead):
            rig.ask(protocol, True)
        assert gateway.account.last_call_faulted
        assert gateway.account.credit.given_s >= 0.05
        assert rig.ask(protocol, True)[0] == 200
        assert not gateway.account.last_call_faulted
    assert [(call.status, call.metered) for call in rig.calls] == [("provider_fault", False), ("answered", True)]
    assert (gateway.account.ending, rig.totals.cost_usd) == ("fine", None)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_error_inside_a_stream_is_a_fault_and_is_scrubbed(rig, protocol):
    with rig.serve(Reply(f"Busy for {KEY}", pieces=1, stream_error="overloaded_error")) as gateway:
        _, text = rig.ask(protocol, True)
    assert "Busy for [key]" in text
    assert gateway.account.last_call_faulted
    assert KEY not in rig.log.read_text()


def test_a_full_context_inside_a_stream_is_the_agents_own(rig):
    with rig.serve(Reply("Too long", stream_error="context_length_exceeded")) as gateway:
        rig.ask("responses", True)
    assert (rig.calls[0].status, gateway.account.last_call_faulted) == ("rejected", False)


@pytest.mark.parametrize(
    "broken", [Reply("a", cut=True), Reply(body=b"<html>"), Reply(body=b'{"error": {"code": 502}}'), Reply(delay_s=60)]
)
def test_a_broken_reply_that_is_not_streamed_is_retried(rig, broken):
    with rig.serve(in_turn(broken, OK), silence_s=0.5):
        assert "Done." in rig.ask()[1]
    assert rig.calls[0].status == "provider_fault"


def test_a_log_that_cannot_be_written_is_our_fault(rig):
    with rig.serve() as gateway:
        rig.log.unlink()
        rig.log.mkdir()
        rig.ask()
    assert (gateway.account.ending, rig.provider.requests) == ("gateway_fault", [])


def test_forms_of_retry_after():
    assert 500 < retry_after_s({"retry-after": formatdate(time.time() + 600, usegmt=True)}, "") <= 600
    assert retry_after_s({}, '{"retryDelay": "17s"}') == 17
    assert retry_after_s({"Retry-After": "soon"}, "") == 0
