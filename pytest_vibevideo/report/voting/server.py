"""The voting page's server."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import cast, get_args

from aiohttp import web

from pytest_vibevideo.analysis.task_texts import read_task_texts
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.records.vote import Ballot, Choice, Shown, Vote
from pytest_vibevideo.report.site.templating import FOLDER, fragment
from pytest_vibevideo.report.stored_video import aspect_of
from pytest_vibevideo.report.voting.address import LOOPBACK
from pytest_vibevideo.report.voting.ballots import Ballots, RaterProgress
from pytest_vibevideo.store import StoredRun

_COOKIE = "vibevideo-rater"
_YEAR_S = 365 * 24 * 3600
_CHOICE_WORDS = {"left": "A was better", "right": "B was better", "tie": "a tie", "both_bad": "both were bad"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def voting_app(ballots: Ballots, base: str = "/") -> web.Application:
    """Beyond loopback the host's names are unknown, so there `base` holds a secret and stands in for them."""

    @web.middleware
    async def same_site_only(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _is_own(request, has_secret=base != "/"):
            raise web.HTTPForbidden(text="Refused: the request came from another site. Paste the address instead.")
        return await handler(request)

    async def page(request: web.Request) -> web.Response:
        rater = _rater(request)
        place = await asyncio.to_thread(ballots.progress_of, rater)
        response = web.Response(text=_page(ballots.stored, place, "closed" in request.query), content_type="text/html")
        response.set_cookie(_COOKIE, rater, max_age=_YEAR_S, httponly=True, samesite="Lax")
        return response

    async def vote(request: web.Request) -> web.Response:
        form = await request.post()
        if (choice := form.get("choice")) not in (*get_args(Choice), "skip"):
            raise web.HTTPBadRequest(text=f"choice must be one of {', '.join(get_args(Choice))} or skip.")
        try:
            chosen = None if choice == "skip" else cast(Choice, choice)
            counted = await asyncio.to_thread(ballots.answer, str(form.get("ballot")), chosen)
        except OSError as fault:
            raise web.HTTPInternalServerError(text=f"The vote was not saved: {fault.strerror}. Try again.") from None
        raise web.HTTPSeeOther(base if counted else f"{base}?closed")

    async def undo(request: web.Request) -> web.Response:
        await asyncio.to_thread(ballots.undo, _rater(request), str((await request.post()).get("answer")))
        raise web.HTTPSeeOther(base)

    def ballot_in(request: web.Request) -> Ballot:
        if not (ballot := ballots.find(request.match_info["ballot"])):
            raise web.HTTPNotFound
        return ballot

    async def video(request: web.Request) -> web.FileResponse:
        shown = ballot_in(request).left if request.match_info["side"] == "left" else ballot_in(request).right
        if not (copy := await asyncio.to_thread(ballots.copies.of, shown.trial)):
            raise web.HTTPNotFound
        return web.FileResponse(copy)

    async def picture(request: web.Request) -> web.FileResponse:
        pictures = read_task_texts(ballots.stored.path, ballot_in(request).left.trial.task).pictures
        if (number := int(request.match_info["number"])) >= len(pictures):
            raise web.HTTPNotFound
        return web.FileResponse(pictures[number], headers={"Content-Security-Policy": "sandbox"})  # an SVG has scripts

    async def asset(request: web.Request) -> web.FileResponse:
        return web.FileResponse(FOLDER / "assets" / request.match_info["name"])

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.extend(_HEADERS)

    app = web.Application(middlewares=[same_site_only], client_max_size=4096)
    app.on_response_prepare.append(add_headers)
    app.router.add_get(base, page, allow_head=False)
    app.router.add_post(base + "vote", vote)
    app.router.add_post(base + "undo", undo)
    app.router.add_get(base + "{ballot:[0-9a-f]+}/input/{number:[0-9]{1,3}}", picture)
    app.router.add_get(base + "{ballot:[0-9a-f]+}/{side:left|right}.mp4", video)
    app.router.add_get(base + r"pages/{name:report\.css|report\.js|vote\.js}", asset)
    return app


def _rater(request: web.Request) -> str:
    known = re.fullmatch("[0-9a-f]{16}", request.cookies.get(_COOKIE, ""))
    return known[0] if known else secrets.token_hex(8)


def _page(stored: StoredRun, place: RaterProgress, closed: bool) -> str:
    ballot = place.ballot
    return fragment(
        "layout/vote.html",
        root="",
        place=place,
        ballot=ballot,
        task=ballot and stored.run.tasks[ballot.left.trial.task],
        texts=ballot and read_task_texts(stored.path, ballot.left.trial.task),
        aspects=ballot and [_aspect(stored, shown) for shown in (ballot.left, ballot.right)],
        last_words=_CHOICE_WORDS[place.last.choice] if isinstance(place.last, Vote) else "skipped",
        closed=closed,
    )


def _aspect(stored: StoredRun, shown: Shown) -> float:
    return aspect_of(Scan.read_if_there(stored.path / shown.attempt / "scan.json"))


def _is_own(request: web.Request, *, has_secret: bool) -> bool:
    if has_secret and request.method == "GET":
        return True  # a rater may follow the link from a chat
    if not has_secret and re.sub(r":\d+$", "", request.host).strip("[]").lower() not in LOOPBACK:
        return False  # another site's name that points here
    origin = request.headers.get("Origin", f"//{request.host}").partition("//")[2]
    return origin == request.host and request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
