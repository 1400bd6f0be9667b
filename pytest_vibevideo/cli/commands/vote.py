"""Serve a page for blind votes between the videos of a run."""

import argparse
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pytest_vibevideo.cli.output import say
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.store import RunFolder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", type=Path, metavar="RUN")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine alone)")
    parser.add_argument("--port", type=int, help="default: the one that this run had last time, or a free one")


def run(args: argparse.Namespace) -> int:
    from aiohttp import web

    from pytest_vibevideo.report.voting.address import listen
    from pytest_vibevideo.report.voting.ballots import Ballots
    from pytest_vibevideo.report.voting.blind_copies import BlindCopies
    from pytest_vibevideo.report.voting.pairing import all_pairs
    from pytest_vibevideo.report.voting.server import voting_app

    stored = RunFolder(args.run_dir).load()
    if not os.access(stored.path, os.W_OK):
        raise InputError(f"{stored.path} is read-only, so votes could not be saved in it.")
    with tempfile.TemporaryDirectory(prefix="vibevideo-vote-") as scratch:
        ballots = Ballots(stored, BlindCopies(stored, Path(scratch), say))
        address = listen(stored.path, args.host, args.port)
        with address.listener, suppress(KeyboardInterrupt):
            print(f"Vote at {address.url}")
            if address.taken_port:
                print(f"This run's usual port, {address.taken_port}, is in use. Raters keep their place at this one.")
            print(f"Pairs: {len(all_pairs(ballots.copies.trials))}. Ctrl-C ends the voting.", flush=True)
            web.run_app(voting_app(ballots, address.base), sock=address.listener, print=None, shutdown_timeout=1)
    print(f"For the ratings: vibevideo report {stored.path}")
    return 0
