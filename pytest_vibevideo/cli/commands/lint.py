"""Find the defects of a video: text that cannot be read, flashing, cut narration and clipping."""

import argparse
from pathlib import Path

from pytest_vibevideo.arguments import name_list
from pytest_vibevideo.cli.options import add_json_option, existing_file
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.records.defects import DEFECT_KINDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO")
    kinds = f"leave out a kind of defect; repeatable ({', '.join(DEFECT_KINDS)})"
    parser.add_argument("--ignore", action="extend", type=name_list, default=[], metavar="KIND", help=kinds)
    parser.add_argument("--frames", type=Path, metavar="DIR", help="save the marked frames in this folder")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_vibevideo.media.video import Video

    defects = Video(existing_file(args.video)).defects(ignore=args.ignore)
    description = defects.describe(args.frames)
    if args.json:
        print_json({"defects": [defect.model_dump(mode="json") for defect in defects]})
    else:
        print(description)
    return 1 if defects else 0
