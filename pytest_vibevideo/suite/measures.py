"""The vocabulary for rubric items that a program decides: the `measure` key of an item."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePath
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.suite.colors import MIN_AREA, TOLERANCE, color_text
from pytest_vibevideo.suite.notes import chord_notes, hertz_of
from pytest_vibevideo.userfiles import UserModel

_LISTED = 5


def in_order(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError(f"write [min, max] with the smaller number first, not {list(pair)}")
    return pair


def _is_pair(value: object) -> object:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(f"write [min, max], two numbers in brackets, not {str(value)[:60]!r}")
    return value


def check_region(region: Region) -> Region:
    left, top, right, bottom = region
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError(
            f"write [left, top, right, bottom] in fractions of the picture, from 0 to 1, not {list(region)}"
        )
    return region


def _is_note(note: str | float) -> str | float:
    hertz_of(note)
    return note


def _as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


Area = Annotated[Region, AfterValidator(check_region)]
Window = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], BeforeValidator(_is_pair), AfterValidator(in_order)]
Words = Annotated[str, Field(pattern=r"\w")]
Share = Annotated[float, Field(ge=0, le=1)]
Sizes = Annotated[tuple[Share, Share], BeforeValidator(_is_pair), AfterValidator(in_order)]
Point = tuple[Share, Share]
ColorText = Annotated[str, BeforeValidator(color_text, json_schema_input_type=str | tuple[int, int, int])]
Note = Annotated[str | float, AfterValidator(_is_note)]
Value = Annotated[Words, BeforeValidator(_as_text, json_schema_input_type=str | float)]
Times = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1)]


def lasting(min_s: float) -> str:
    return f" for {min_s:g} s" if min_s else ""


def during(window: Window | None) -> str:
    return " between {:g} and {:g} s".format(*window) if window else ""


def inside(region: Region | None) -> str:
    return " in the region [{:g}, {:g}, {:g}, {:g}]".format(*region) if region else ""


def counted(count: int, thing: str) -> str:
    return f"{count or 'no'} {thing}" + ("s" if count > 1 else "")


def quoted(texts: Sequence[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def listed_times(times: Sequence[float]) -> str:
    more = f" and {len(times) - _LISTED} more" if len(times) > _LISTED else ""
    return f"{', '.join(f'{round(time, 3):g}' for time in times[:_LISTED])} s{more}"


class TextShown(UserModel):
    kind: Literal["text_shown"]
    text: Words
    between: Window | None = None
    """Seconds. The whole video when absent."""
    min_s: NonNegativeFloat = 1.0
    """For at least so long without a break, inside the window."""
    region: Area | None = None
    """Left, top, right and bottom, in fractions of the picture. The whole picture when absent."""

    @property
    def expected(self) -> str:
        return f'"{self.text}" on screen{inside(self.region)}{lasting(self.min_s)}{during(self.between)}'


class TextInOrder(UserModel):
    """Each text first appears after the one before it."""

    kind: Literal["text_in_order"]
    texts: Annotated[tuple[Words, ...], Field(min_length=2)]
    between: Window | None = None
    region: Area | None = None

    @property
    def expected(self) -> str:
        return (
            ", then ".join(f'"{text}"' for text in self.texts)
            + f" on screen{inside(self.region)}{during(self.between)}"
        )


class TextAbsent(UserModel):
    kind: Literal["text_absent"]
    text: Words
    between: Window | None = None
    region: Area | None = None

    @property
    def expected(self) -> str:
        return f'"{self.text}" never on screen{inside(self.region)}{during(self.between)}'


class TextsInRow(UserModel):
    """The texts stand evenly spaced in a row, from left to right, and the row holds no more of them or of `others`."""

    kind: Literal["texts_in_row"]
    texts: Annotated[tuple[Words, ...], Field(min_length=3)]
    others: tuple[Words, ...] = ()
    """The other names that could stand in the row."""
    between: Window | None = None

    @property
    def expected(self) -> str:
        return f"a row of {quoted(self.texts)} on screen{during(self.between)}"


class ValuesGiven(UserModel):
    """The values are all on screen at once, or all said within 15 s. With `names`, each is beside its own."""

    kind: Literal["values_given"]
    values: Annotated[tuple[Value, ...], Field(min_length=1, max_length=6)]
    names: tuple[Words, ...] = ()
    """One for each value, or none."""
    on_screen: bool = False
    """Saying them is not enough."""
    min_s: NonNegativeFloat = 0.0
    """How long they are on screen together."""
    between: Window | None = None

    @model_validator(mode="after")
    def _one_name_for_each_value(self) -> Self:
        if self.names and len(self.names) != len(self.values):
            raise ValueError(f"there are {len(self.names)} names for {len(self.values)} values; give one for each")
        if self.min_s and not self.on_screen:
            raise ValueError("min_s is a time on screen, so set on_screen too")
        return self

    @property
    def expected(self) -> str:
        given = [f"{name} {value}" for name, value in zip(self.names, self.values, strict=False)] or self.values
        how = "on screen" if self.on_screen else "shown or said"
        return f"{quoted(given)} {how} together{lasting(self.min_s)}{during(self.between)}"


class Narrated(UserModel):
    """A voice whose words can be made out speaks the language, for at least `min_share` of the video."""

    kind: Literal["narrated"]
    language: Annotated[str, Field(pattern="^[a-z]{2,3}$")]
    """A code such as `en` or `zh`."""
    min_share: Annotated[float, Field(gt=0, le=1)] = 0.1
    max_gap_s: PositiveFloat | None = None
    max_words_per_minute: PositiveFloat | None = None
    """While it speaks. Whether a quicker voice can still be followed is left to a judge."""

    @property
    def expected(self) -> str:
        gaps = f", with no gap over {self.max_gap_s:g} s" if self.max_gap_s else ""
        pace = "unhurried" if self.max_words_per_minute else "clear"
        return f"{pace} speech in {self.language} for at least {self.min_share:.0%} of the video{gaps}"


class Captioned(UserModel):
    """The words of the narration are on screen as they are said."""

    kind: Literal["captioned"]
    between: Window | None = None

    @property
    def expected(self) -> str:
        return f"the spoken words on screen as they are said{during(self.between)}"


class PhraseSpoken(UserModel):
    kind: Literal["phrase_spoken"]
    phrase: Words
    between: Window | None = None

    @property
    def expected(self) -> str:
        return f'"{self.phrase}" said{during(self.between)}'


class SpokenWhileShown(UserModel):
    kind: Literal["spoken_while_shown"]
    phrase: Words
    text: Words
    tolerance_s: NonNegativeFloat = 0.5

    @property
    def expected(self) -> str:
        return f'"{self.phrase}" said while "{self.text}" is on screen, within {self.tolerance_s:g} s'


class SoundAt(UserModel):
    """A sound starts at each time."""

    kind: Literal["sound_at"]
    times_s: Times
    tolerance_s: PositiveFloat = 0.1

    @property
    def expected(self) -> str:
        return f"a sound starts at {listed_times(self.times_s)}, within {self.tolerance_s:g} s"


class CutAt(UserModel):
    """The picture changes abruptly at each time."""

    kind: Literal["cut_at"]
    times_s: Times
    tolerance_s: PositiveFloat = 0.1

    @property
    def expected(self) -> str:
        return f"a cut at {listed_times(self.times_s)}, within {self.tolerance_s:g} s"


class CutsOnBeat(UserModel):
    """There are at least `min_cuts` cuts, and each falls on a beat."""

    kind: Literal["cuts_on_beat"]
    bpm: PositiveFloat
    first_beat_s: NonNegativeFloat = 0.0
    min_cuts: PositiveInt = 4
    tolerance_s: PositiveFloat = 0.07
    between: Window | None = None

    @property
    def expected(self) -> str:
        beat = f"a beat ({self.bpm:g} a minute from {self.first_beat_s:g} s)"
        return f"at least {self.min_cuts} cuts{during(self.between)}, each within {self.tolerance_s:g} s of {beat}"


class Silent(UserModel):
    kind: Literal["silent"]
    between: Window
    below_dbfs: float = -50.0

    @property
    def expected(self) -> str:
        return "below {:g} dBFS from {:g} to {:g} s".format(self.below_dbfs, *self.between)


class SoundInSync(UserModel):
    """Sound onsets meet the visual events."""

    kind: Literal["sound_in_sync"]
    max_offset_ms: PositiveFloat = 70.0

    @property
    def expected(self) -> str:
        return f"sounds within {self.max_offset_ms:g} ms of their visual events"


class NarrationInSync(UserModel):
    """Spoken words meet the same words on screen."""

    kind: Literal["narration_in_sync"]
    max_offset_ms: PositiveFloat = 300.0

    @property
    def expected(self) -> str:
        return f"words said within {self.max_offset_ms:g} ms of appearing on screen"


class NotesAt(UserModel):
    """The sound that starts at each time has that pitch."""

    kind: Literal["notes_at"]
    times_s: Times
    notes: tuple[Note, ...]
    """One for each time: a name such as `C#4`, or hertz."""
    tolerance_cents: PositiveFloat = 50.0

    @model_validator(mode="after")
    def _one_for_each_time(self) -> Self:
        if len(self.notes) != len(self.times_s):
            raise ValueError(f"there are {len(self.notes)} notes for {len(self.times_s)} times; give one for each")
        return self

    @property
    def expected(self) -> str:
        notes = ", ".join(note if isinstance(note, str) else f"{note:g} Hz" for note in self.notes[:_LISTED])
        return f"{notes} at {listed_times(self.times_s)}, within {self.tolerance_cents:g} cents"


class ChordsAt(UserModel):
    """From each time on, its chord fits the music better than the other chords of the list do."""

    kind: Literal["chords_at"]
    times_s: Times
    chords: tuple[str, ...]
    """One for each time, such as `F`, `Am` or `G7`."""
    length_s: Annotated[float, Field(ge=0.3)] = 1.0

    @model_validator(mode="after")
    def _one_for_each_time(self) -> Self:
        if len(self.chords) != len(self.times_s) or len(set(map(chord_notes, self.chords))) < 2:
            raise ValueError("chords: give one for each time, and two different ones at least")
        return self

    @property
    def expected(self) -> str:
        return f"the chords {', '.join(self.chords[:_LISTED])} from {listed_times(self.times_s)}"


class OnlySound(UserModel):
    """Nothing is heard but the supplied track, which starts with the video."""

    kind: Literal["only_sound"]
    sound: Annotated[str, Field(min_length=1)]
    """A file of the task, such as `inputs/track.flac`."""

    @property
    def expected(self) -> str:
        return f"no sound but {PurePath(self.sound).name}"


class PictureMeasure(UserModel):
    between: Window | None = None
    region: Area | None = None

    @property
    def where(self) -> str:
        return inside(self.region) + during(self.between)


class HeldMeasure(PictureMeasure):
    min_s: NonNegativeFloat = 1.0
    """For at least so long without a break, inside the window."""

    @property
    def where(self) -> str:
        return inside(self.region) + lasting(self.min_s) + during(self.between)


class ImageShown(HeldMeasure):
    """The image is on screen. It may be moved, scaled, turned and partly hidden."""

    kind: Literal["image_shown"]
    image: Annotated[str, Field(min_length=1)]
    """A file of the task, such as `inputs/logo.svg`."""
    min_visible: Annotated[float, Field(ge=0.5, le=1)] = 0.65

    @property
    def expected(self) -> str:
        return f"the image {PurePath(self.image).name} on screen{self.where}"


class ColorShown(HeldMeasure):
    """The colour covers at least `min_share` of the region."""

    kind: Literal["color_shown"]
    color: ColorText
    min_share: Annotated[float, Field(gt=0, le=1)] = 0.01
    tolerance: PositiveFloat = TOLERANCE

    @property
    def expected(self) -> str:
        return f"a share of {100 * self.min_share:g}% or more of {self.color}{self.where}"


class ObjectsShown(HeldMeasure):
    """There are `count` objects of the colour and size, or any number but none when `count` is absent."""

    kind: Literal["objects_shown"]
    color: ColorText
    count: NonNegativeInt | None = None
    width: Sizes | None = None
    """The least and the most, in fractions of the picture's width."""
    height: Sizes | None = None
    min_area: Share = MIN_AREA
    tolerance: PositiveFloat = TOLERANCE

    @property
    def expected(self) -> str:
        things = f"a {self.color} object" if self.count is None else counted(self.count, f"{self.color} object")
        sizes = [
            f"{size[0]:g} to {size[1]:g} {way}" for size, way in ((self.width, "wide"), (self.height, "high")) if size
        ]
        return ", ".join([things, *sizes]) + self.where


class BarsInProportion(HeldMeasure):
    """Bars on one baseline have lengths in proportion to the values, from left to right or from the top down."""

    kind: Literal["bars_in_proportion"]
    colors: Annotated[tuple[ColorText, ...], Field(min_length=1)]
    values: Annotated[tuple[PositiveFloat, ...], Field(min_length=2)]
    max_error: Annotated[float, Field(gt=0, lt=1)] = 0.03
    """As a share of the longest bar."""
    tolerance: PositiveFloat = TOLERANCE

    @property
    def expected(self) -> str:
        values = " : ".join(f"{value:g}" for value in self.values)
        return f"{' and '.join(self.colors)} bars in the proportions {values}{self.where}"


class ObjectPath(PictureMeasure):
    """The centre of the largest object of the colour passes each point, in order."""

    kind: Literal["object_path"]
    color: ColorText
    points: Annotated[tuple[Point, ...], Field(min_length=1)]
    """Each is [x, y] in fractions of the picture, from its top left."""
    times_s: Times | None = None
    """When it is at each point. Any time when absent."""
    within: Annotated[float, Field(ge=0.002, le=1)] = 0.03
    tolerance_s: PositiveFloat = 0.1
    tolerance: PositiveFloat = TOLERANCE

    @model_validator(mode="after")
    def _one_time_for_each_point(self) -> Self:
        if self.times_s and (len(self.times_s) != len(self.points) or list(self.times_s) != sorted(self.times_s)):
            raise ValueError("times_s: give one time for each point, the earliest first")
        return self

    @property
    def expected(self) -> str:
        points = ", ".join(f"({x:g}, {y:g})" for x, y in self.points[:_LISTED])
        more = f" and {len(self.points) - _LISTED} more" if len(self.points) > _LISTED else ""
        when = f" at {listed_times(self.times_s)}" if self.times_s else ""
        return f"a {self.color} object passes within {self.within:g} of {points}{more}{when}{self.where}"


class Moves(PictureMeasure):
    """Something moves. Cuts between still pictures are no movement."""

    kind: Literal["moves"]
    max_still_s: PositiveFloat | None = None
    """The longest that it may stand still."""
    min_share: Share = 0.0
    """The movement reaches into this share of the cells of an 8 by 8 grid, as when the camera moves."""

    @property
    def expected(self) -> str:
        pauses = f", never still for over {self.max_still_s:g} s" if self.max_still_s else ""
        spread = f" across {self.min_share:.0%} of the picture" if self.min_share else ""
        return f"movement{spread}{self.where}{pauses}"


class Travels(UserModel):
    """After each time, something is seen on its way in that direction. A jump does not count."""

    kind: Literal["travels"]
    times_s: Times
    directions: tuple[Literal["left", "right", "up", "down"], ...]
    """One for each time."""
    within_s: PositiveFloat = 0.5
    min_distance: Annotated[float, Field(ge=0.02, le=1)] = 0.04
    """As a share of the picture's shorter side."""

    @model_validator(mode="after")
    def _one_for_each_time(self) -> Self:
        if len(self.directions) != len(self.times_s) or len(set(self.times_s)) < len(self.times_s):
            raise ValueError("directions: give one for each time, and each time once")
        return self

    @property
    def expected(self) -> str:
        ways = ", ".join(self.directions[:_LISTED])
        return f"something travels {ways} in the {self.within_s:g} s after {listed_times(self.times_s)}"


class Still(PictureMeasure):
    """Nothing changes."""

    kind: Literal["still"]

    @property
    def expected(self) -> str:
        return f"a still picture{self.where}"


class SeamlessLoop(UserModel):
    """The picture does not jump when the last frame is followed by the first."""

    kind: Literal["seamless_loop"]
    region: Area | None = None

    @property
    def expected(self) -> str:
        return f"a seamless loop{inside(self.region)}"


class LabelValues(UserModel):
    """The label in the region reads each value in turn, and no other."""

    kind: Literal["label_values"]
    region: Area
    values: Annotated[tuple[Value, ...], Field(min_length=1)]
    between: Window | None = None

    @property
    def expected(self) -> str:
        return f"the label{inside(self.region)} reads {quoted(self.values)}{during(self.between)}"


Measure = Annotated[
    TextShown
    | TextInOrder
    | TextAbsent
    | TextsInRow
    | ValuesGiven
    | Narrated
    | Captioned
    | PhraseSpoken
    | SpokenWhileShown
    | SoundAt
    | CutAt
    | CutsOnBeat
    | Silent
    | SoundInSync
    | NarrationInSync
    | NotesAt
    | ChordsAt
    | OnlySound
    | ImageShown
    | ColorShown
    | ObjectsShown
    | BarsInProportion
    | ObjectPath
    | Moves
    | Travels
    | Still
    | SeamlessLoop
    | LabelValues,
    Field(discriminator="kind"),
]


FILE_KEYS = {"image_shown": "image", "only_sound": "sound"}
"""By kind, the key that names a file."""


def parse_measure(table: Mapping[str, object]) -> Measure:
    """Raises ValueError, naming each key that is wrong."""
    try:
        return _adapter().validate_python(dict(table))
    except ValidationError as error:
        problems = (
            ": ".join([*map(str, problem["loc"][1:2]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()
        )
        raise ValueError("; ".join(problems)) from None


@cache
def _adapter() -> TypeAdapter[Measure]:
    return TypeAdapter(Measure)
