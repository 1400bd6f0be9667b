"""The numbers that agents state about their video, and how each is read. A new kind is one more `Quantity`."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.trial.explain.claim_subject import is_of_the_whole

NUMBER = r"(?<![\d.,:])(?P<number>\d{1,3}(?:,\d{3})+|\d{1,9}(?:\.\d{1,9})?)"
_END = r"(?![A-Za-z])"
_VIDEO = r"\.mp4|video|film|视频|成片"
_ROUGHLY = re.compile(r"(?:about|around|roughly|approx\w*\.?|~|≈|约|大约)\W{0,3}$", re.IGNORECASE)
_BOUND = re.compile(
    r"(?:under|below|over|above|within|up to|than|least|most|[<>≤≥±]=?|\d\s?(?:[–~-]|to))\W{0,3}$", re.I
)

Facts = Mapping[str, float]
"""What was measured, by name. A name that is absent was not measured."""


@dataclass(frozen=True)
class Statement:
    kind: str
    agrees: bool | None
    """None when it was not measured."""
    measured: str
    claimed: float | None = None


@dataclass(frozen=True)
class Quantity:
    kind: str
    pattern: str
    """With a group `number`, and perhaps a group `minutes`."""
    facts: tuple[str, ...]
    """The claim holds if it fits any of these. The first is the one that is shown."""
    unit: str
    cue: str | None = None
    """A word that the sentence needs, unless it lists the picture's size or rate too."""
    slack: float = 0
    share: float = 0
    """The tolerance as a share of the claimed value. A claim is also allowed half a unit of its last digit."""
    not_after: str | None = None
    """A pattern. If it matches the text before the figure, the figure is about something else."""
    of_video: bool = True
    """If true, a wrong figure counts as a false claim only when it is clearly about the whole video."""

    def read(self, sentence: str, facts: Facts, *, is_spec_list: bool) -> Iterator[Statement]:
        if self.cue and not is_spec_list and not re.search(self.cue, sentence, re.IGNORECASE):
            return
        values = [facts[name] for name in self.facts if name in facts]
        for match in re.finditer(self.pattern, sentence, re.IGNORECASE):
            before = sentence[: match.start()]
            if _BOUND.search(before) or (self.not_after and re.search(self.not_after, before, re.IGNORECASE)):
                continue
            digits = match["number"].replace(",", "")
            claimed = float(digits) + 60 * int(match.groupdict().get("minutes") or 0)
            share = 0.1 if _ROUGHLY.search(before) else self.share
            slack = max(self.slack, share * claimed, 0.5 * 10 ** -len(digits.partition(".")[2]))
            agrees = any(abs(claimed - abs(value)) <= slack for value in values) if values else None
            measured = f"{values[0]:.5g} {self.unit}" if values else "not measured"
            if agrees or not self.of_video or is_of_the_whole(match):
                yield Statement(self.kind, agrees, measured, claimed)


_LENGTH_CUE = rf"duration|length|run ?time|\blong\b|\bruns\b|[时全总]长|[ -]second (?:\w+ ){{0,2}}(?:{_VIDEO})"
_MINUTES = r"(?:(?<![\d.:])(?P<minutes>\d{1,2}) ?(?:min\w*|m|分钟?),? ?(?:and )?)"
_A_MOMENT = r"\b(?:in|at) (?:about |~)?$"
QUANTITIES = (
    Quantity("fps", rf"{NUMBER}\s?(?:fps|frames (?:a|per) second|帧/秒|帧每秒)", ("fps",), "fps", slack=0.011),
    Quantity(
        "length",
        rf"{_MINUTES}?{NUMBER}[ -]?(?:s|secs?|seconds?|秒){_END}",
        ("duration_s",),
        "s",
        _LENGTH_CUE,
        slack=0.1,
        share=0.01,
        not_after=_A_MOMENT,
    ),
    Quantity(
        "length",
        r"(?<![\d.:])(?:0?0:)?(?P<minutes>\d{1,2}):(?P<number>[0-5]\d(?:\.\d+)?)(?![\d:])(?<!9:16)",
        ("duration_s",),
        "s",
        _LENGTH_CUE,
        slack=1,
        not_after=rf"{_A_MOMENT}|^\W*$",
    ),
    Quantity("frames", rf"{NUMBER}[ -]?(?:frames\b(?! (?:a|per) )|帧(?![/每]))", ("frames",), "frames", "total|共"),
    Quantity("file size", rf"{NUMBER}\s?Mi?B{_END}(?!/)", ("mb", "mib"), "MB", rf"size|大小|{_VIDEO}", share=0.03),
    Quantity(
        "bitrate",
        rf"{NUMBER}\s?Mb(?:it)?(?:ps|/s)",
        ("mean_mbps", "peak_mbps"),
        "Mb/s",
        share=0.1,
        not_after=r"^\W*(?:audio|sound)",
    ),
    Quantity("loudness", rf"[-−–]\s?{NUMBER}\s?(?:LUFS|LKFS)", ("loudness_lufs",), "LUFS", slack=1),
)

_NAMED_SIZES = {"4k": 2160, "2160p": 2160, "1440p": 1440, "1080p": 1080, "full hd": 1080, "720p": 720, "480p": 480}
_SIZE = re.compile(
    rf"(?<![\d.])(\d{{3,4}}) ?[x×*] ?(\d{{3,4}})(?!\d)|(?<![A-Za-z\d_-])({'|'.join(_NAMED_SIZES)})(?![A-Za-z_])",
    re.IGNORECASE,
)


def statements(sentence: str, facts: Facts) -> list[Statement]:
    read = [(match, _size(match, facts)) for match in _SIZE.finditer(sentence)]
    sizes = [size for match, size in read if size.agrees or is_of_the_whole(match)]
    is_spec_list = bool(sizes or re.search(QUANTITIES[0].pattern, sentence, re.IGNORECASE))
    return sizes + [found for kind in QUANTITIES for found in kind.read(sentence, facts, is_spec_list=is_spec_list)]


def _size(match: re.Match[str], facts: Facts) -> Statement:
    if "width" not in facts:
        return Statement("size", None, "not measured")
    size = int(facts["width"]), int(facts["height"])
    agrees = _NAMED_SIZES[match[3].lower()] == min(size) if match[3] else (int(match[1]), int(match[2])) == size
    return Statement("size", agrees, "{}x{}".format(*size))


def scan_facts(scan: Scan | None) -> dict[str, float]:
    readers: dict[str, Callable[[Scan], float | None]] = {
        "width": lambda scan: scan.width,
        "height": lambda scan: scan.height,
        "fps": lambda scan: scan.fps,
        "duration_s": lambda scan: scan.duration_s,
        "frames": lambda scan: scan.frame_count,
        "mb": lambda scan: scan.file_bytes / 1e6,
        "mib": lambda scan: scan.file_bytes / 2**20,
        "mean_mbps": lambda scan: scan.mean_bitrate_bps / 1e6,
        "peak_mbps": lambda scan: scan.peak_bitrate_bps / 1e6,
        "loudness_lufs": lambda scan: scan.audio.loudness_lufs if scan.audio else None,
    }
    return {name: value for name, read in readers.items() if scan and (value := read(scan)) is not None}
