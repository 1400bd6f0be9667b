"""Measure the offset of a video's sound against its picture."""

import argparse
import sys
import tempfile
from pathlib import Path

from pytest_vibevideo.cli.options import add_json_option, existing_file
from pytest_vibevideo.cli.output import print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_vibevideo.media.limits import UnplayableVideo
    from pytest_vibevideo.media.questions.sync import sync_figure
    from pytest_vibevideo.media.video_file import VideoFile

    with tempfile.TemporaryDirectory() as folder:
        try:
            sync = sync_figure(VideoFile(existing_file(args.video), Path(folder)))
        except UnplayableVideo as problem:
            print(f"vibevideo: {args.video} is unplayable: {problem.reason}.", file=sys.stderr)
            return 1
    if args.json:
        shown = {
            "finding",
            "basis",
            "offset_ms",
            "drift_ms",
            "uncertainty_ms",
            "confidence",
            "candidates_ms",
            "pairs_s",
        }
        print_json({**sync.model_dump(mode="json", include=shown), "reason": sync.reason})
    else:
        has_confidence = sync.offset_ms is not None and sync.confidence is not None
        print(sync.describe() + (f" (confidence {sync.confidence:.3f})" if has_confidence else ""))
    return 0
