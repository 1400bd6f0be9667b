"""Measure a video file, and write the frames and proxies that judges see."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_vibevideo.cli.options import add_json_option, existing_file
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.listing import first_few

if TYPE_CHECKING:
    from pytest_vibevideo.records.scan import AudioFacts, Scan

_LISTED_SPANS = 6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--judge-media", type=Path, metavar="DIR", help="write the judges' frames and proxies here")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    # The scan does no linear algebra, and idle BLAS threads spin on the cores that the decoder needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from pytest_vibevideo.media.scan import UnplayableVideo, scan

    try:
        facts = scan(existing_file(args.video), judge_media=args.judge_media)
    except UnplayableVideo as error:
        print(f"vibevideo: {args.video} is unplayable: {error.reason}.", file=sys.stderr)
        return 1
    if args.json:
        print_json(facts.model_dump(mode="json"))
    else:
        print("\n".join(f"{label:<9}{text}" for label, text in _summary(facts).items()))
    return 0


def _summary(facts: "Scan") -> dict[str, str]:
    codec = f"{facts.codec} {facts.profile or ''}".strip()
    picture = f"{facts.width}x{facts.height}, {codec}, {facts.pixel_format}"
    picture += f", rotated {facts.rotation} degrees" if facts.rotation else ""
    picture += f", pixel aspect {facts.pixel_aspect:.4g}" if facts.pixel_aspect != 1 else ""
    picture += ", changes size" if facts.size_changes else ""
    rate = f", {facts.fps:.5g} a second" if facts.fps else ""
    return {
        "file": f"{facts.container}, {facts.file_bytes:,} bytes{', faststart' if facts.faststart else ''}",
        "picture": picture,
        "frames": f"{facts.frame_count} in {facts.duration_s:.3f} s{rate}{'' if facts.evenly_spaced else ', uneven'}",
        "bitrate": f"mean {facts.mean_bitrate_bps / 1e3:,.0f} kb/s, peak {facts.peak_bitrate_bps / 1e3:,.0f} kb/s",
        "audio": _audio(facts.audio) if facts.audio else "none",
        "black": _spans(facts.black),
        "frozen": _spans(facts.frozen),
        "errors": "; ".join(facts.decode_errors) or "none",
    }


def _audio(audio: "AudioFacts") -> str:
    text = f"{audio.codec}, {audio.sample_rate} Hz, {audio.channels} ch, {audio.duration_s:.3f} s"
    text += ", silent" if audio.peak_dbfs is None else f", peak {audio.peak_dbfs:.1f} dBFS"
    return text + ("" if audio.loudness_lufs is None else f", {audio.loudness_lufs:.1f} LUFS")


def _spans(spans: Sequence[tuple[float, float]]) -> str:
    return first_few([f"{start:.2f}-{end:.2f} s" for start, end in spans], _LISTED_SPANS) or "none"
