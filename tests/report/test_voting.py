import asyncio
import json
import random
import re
from collections import Counter

import pytest
from aiohttp import ClientSession, CookieJar
from aiohttp.test_utils import TestServer

from pytest_vibevideo.cli.main import main
from pytest_vibevideo.records.vote import Vote, read_votes
from pytest_vibevideo.report.voting import ballots as ballots_module
from pytest_vibevideo.report.voting.ballots import Ballots
from pytest_vibevideo.report.voting.blind_copies import BlindCopies
from pytest_vibevideo.report.voting.pairing import all_pairs, next_pair
from pytest_vibevideo.report.voting.server import voting_app
from pytest_vibevideo.store import RunFolder
from tests.support.results import SCORES, lost, made, save, stored
from tests.support.voting import serving


class Rater:
    def __init__(self, session, url):
        self.session, self.url = session, url

    async def get(self, path="", **headers):
        async with self.session.get(self.url + path, headers=headers) as reply:
            return reply, await reply.read()

    async def ballot(self):
        found = re.search(rb'name="ballot" value="(\w+)"', (await self.get())[1])
        return found and found[1].decode()

    async def vote(self, ballot, choice, **headers):
        form = {"ballot": ballot, "choice": choice}
        async with self.session.post(f"{self.url}vote", data=form, headers=headers, allow_redirects=False) as reply:
            return reply.status


@pytest.fixture
def ballots(run, tmp_path):
    return server_of(run, tmp_path)


def server_of(run, scratch):
    loaded = RunFolder(run).load()
    return Ballots(loaded, BlindCopies(loaded, scratch, print))


def with_raters(ballots, scene, count=1, base="/"):
    async def play():
        async with TestServer(voting_app(ballots, base)) as server:
            sessions = [ClientSession(cookie_jar=CookieJar(unsafe=True)) for _ in range(count)]
            try:
                await asyncio.gather(*(scene(Rater(session, str(server.make_url(base)))) for session in sessions))
            finally:
                await asyncio.gather(*(session.close() for session in sessions))

    asyncio.run(play())


def test_nothing_that_a_rater_gets_names_a_system(run, ballots):
    assert b"made by heron" in next(run.glob("rollouts/heron/tide/*/*/video.mp4")).read_bytes()

    async def scene(rater):
        while ballot := await rater.ballot():
            for path in ("", f"{ballot}/left.mp4", f"{ballot}/right.mp4"):
                reply, body = await rater.get(path)
                assert reply.status == 200
                assert not re.search("|".join([*SCORES, "attempt"]).encode(), body + repr(reply.raw_headers).encode())
            await rater.vote(ballot, "tie")
            assert (await rater.get(f"{ballot}/left.mp4"))[0].status == 404

    with_raters(ballots, scene)
    assert len(read_votes(run).votes) == 3


def test_raters_at_once_lose_no_vote_and_a_double_click_counts_once(run, ballots, capsys):
    async def scene(rater):
        while ballot := await rater.ballot():
            assert await rater.ballot() == ballot
            left, right = (SCORES[one.trial.system] for one in (ballots.find(ballot).left, ballots.find(ballot).right))
            choice = "left" if left > right else "right"
            await asyncio.gather(rater.vote(ballot, choice), rater.vote(ballot, choice))

    with_raters(ballots, scene, count=8)
    main(["report", str(run), "--json"])
    humans = json.loads(capsys.readouterr().out)["humans"]
    assert (humans["votes"], humans["raters"], humans["agreement"][0]["by_pair"]) == (24, 8, 1)
    assert [(one["system"], one["wins"]) for one in humans["ratings"]] == [("heron", 16), ("otter", 8), ("stoat", 0)]
    assert "Bradley-Terry ratings" in (run / "report/index.html").read_text()


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
    ],
)
def test_a_request_from_another_site_is_refused(run, ballots, headers):
    async def scene(rater):
        ballot = await rater.ballot()
        assert await rater.vote(ballot, "left", **headers) == 403
        assert {(await rater.get(path, **headers))[0].status for path in ("", f"{ballot}/left.mp4")} == {403}

    with_raters(ballots, scene)
    assert not read_votes(run).votes


def test_a_shared_address_works_under_any_name_but_only_with_its_secret(run, ballots):
    async def scene(rater):
        assert (await rater.get("../"))[0].status == 404
        assert (await rater.get(Host="studio.example", **{"Sec-Fetch-Site": "cross-site"}))[0].status == 200
        ballot = await rater.ballot()
        assert await rater.vote(ballot, "left", Origin="https://other.example") == 403
        assert await rater.vote(ballot, "right", Host="studio.example", Origin="http://studio.example") == 303

    with_raters(ballots, scene, base="/secret/")
    assert [vote.choice for vote in read_votes(run).votes] == ["right"]


def test_a_skip_a_bad_choice_and_a_full_disk_store_nothing(run, ballots, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    async def scene(rater):
        ballot = await rater.ballot()
        monkeypatch.setattr(Vote, "save", full)
        assert (await rater.vote(ballot, "best"), await rater.vote(ballot, "left")) == (400, 500)
        assert await rater.ballot() == ballot
        assert await rater.vote(ballot, "skip") == 303
        assert await rater.ballot() != ballot

    with_raters(ballots, scene)
    assert not read_votes(run).votes


def test_a_file_that_cannot_be_copied_is_left_out(run, ballots, capsys):
    next(run.glob("rollouts/stoat/tide/*/*/video.mp4")).write_text("<html>")
    ballot = ballots.progress_of("one").ballot
    ballots.answer(ballot.id, "left")
    assert ({ballot.left.trial.system, ballot.right.trial.system}, ballots.progress_of("one").ballot) == (
        {"heron", "otter"},
        None,
    )
    assert "Left out stoat on tide" in capsys.readouterr().out


def test_open_pairs_are_limited(run, ballots, monkeypatch):
    monkeypatch.setattr(ballots_module, "MOST_OPEN", 2)
    first, *_ = (ballots.progress_of(rater).ballot for rater in "abc")
    assert (ballots.answer(first.id, "left"), len(list(run.glob("votes/open/*")))) == (False, 2)


def test_pairs_and_tasks_are_balanced_and_sides_are_shuffled():
    pairs = all_pairs(made(system, f"t{n}").trial for system in "abcd" for n in range(20 if system < "d" else 10))
    chance, drawn, counted = random.Random(0), [], []
    for _ in range(600):
        drawn.append(next_pair(pairs, counted, chance))
        counted.append(tuple(sorted(drawn[-1], key=lambda trial: trial.system)))
    assert set(Counter((one.system, other.system) for one, other in counted).values()) == {100}
    assert set(Counter(one.task for one, other in counted if (one.system, other.system) == ("a", "b")).values()) == {5}
    assert 260 < sum(left.system < right.system for left, right in drawn) < 340


def test_a_restarted_or_second_server_has_the_raters_place_and_counts_a_pair_once(run, ballots, tmp_path):
    ballots.answer(ballots.progress_of("one").ballot.id, None)
    place, other = ballots.progress_of("one"), server_of(run, tmp_path)
    assert (other.progress_of("one"), place.answered) == (place, 1)
    assert ballots.answer(place.ballot.id, "left") == other.answer(place.ballot.id, "right") is True
    other.answer(other.progress_of("one").ballot.id, "tie")
    assert [one.progress_of("one").ballot for one in (ballots, other)] == [None, None]  # the skip does not return
    assert sorted(vote.choice for vote in read_votes(run).votes) == ["left", "tie"]


def test_undo_takes_back_a_skip_once_and_never_another_raters_answer(run, ballots):
    voted = ballots.progress_of("one").ballot.id
    ballots.answer(voted, "left")
    skipped = ballots.progress_of("one").ballot
    ballots.answer(skipped.id, None)
    for rater, answer in (("two", voted), ("one", skipped.id), ("one", skipped.id)):
        ballots.undo(rater, answer)
    place = ballots.progress_of("one")
    assert (place.ballot.left, place.ballot.right, place.last.id, place.answered) == (
        skipped.left,
        skipped.right,
        voted,
        1,
    )


def test_a_damaged_vote_is_asked_for_again(run, ballots, tmp_path):
    ballots.answer(ballots.progress_of("one").ballot.id, "left")
    next(run.glob("votes/*.json")).write_text("")
    assert server_of(run, tmp_path).progress_of("one").answered == 0


@pytest.mark.slow
def test_the_address_is_the_same_after_a_restart_and_a_second_server_gets_another(run):
    with serving(run) as first, serving(run) as second:
        assert first != second
    with serving(run) as again:
        assert again == first


def test_a_run_with_no_pair_is_refused(tmp_path, capsys):
    assert main(["vote", str(save(stored(made("a", "t"), lost("b", "t")), tmp_path))]) == 2
    assert "nothing to vote on" in capsys.readouterr().err
