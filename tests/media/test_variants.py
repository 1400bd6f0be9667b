"""Each variant has its damage, and no other."""

from fractions import Fraction

import av
import numpy as np
import pytest

from pytest_vibevideo.families.generating import generate_task
from pytest_vibevideo.families.registry import find_family
from pytest_vibevideo.media.remux import Part, remux
from pytest_vibevideo.media.signals import load_signals
from pytest_vibevideo.media.sync.measure import event_sync
from pytest_vibevideo.media.variants.cue_cards import Cue, CueCards
from pytest_vibevideo.media.variants.writer import Original, VariantWriter
from pytest_vibevideo.suite.loader import load_suite
from tests.support.clips import moving_bar
from tests.support.sync_clips import HEIGHT, SECONDS, TIMES, WIDTH, clip, evidence_of, hits


def scanned(video):
    evidence = evidence_of(video)
    return Original(video, evidence.scan, evidence.folder / "signals")


@pytest.fixture
def variant_of(tmp_path):
    def make(video, picture="clean", delay_s=0, donor=None, language="en", cards=None):
        target = tmp_path / f"{picture}-{language}.mp4"
        writer = VariantWriter(scanned(video), language, cards or CueCards(), tmp_path / f"parts-{language}")
        writer.make(picture, delay_s, donor and scanned(donor), target)
        return evidence_of(target)

    return make


def greys(video):
    with av.open(str(video)) as container:
        return np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)], float)


@pytest.mark.parametrize(
    "traits",
    [
        {},
        {"fps": Fraction(30000, 1001), "sample_rate": 44100, "layout": "stereo"},
        {"rotation": 90, "pixel_format": "yuv444p10le"},
        {"frame_times": [0, 0.1, 0.5, 0.6, 1.5]},
        {"frame_times": [0]},
        {"audio": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("picture", ["clean", "swapped"])
def test_the_shape_and_length_stay(tmp_path, variant_of, traits, picture):
    video = clip(tmp_path / "v.mp4", seconds=2, **traits)
    before, after = evidence_of(video).scan, variant_of(video, picture).scan
    same = {"width", "height", "frame_count", "evenly_spaced", "decode_errors"}
    assert after.model_dump(include=same) == before.model_dump(include=same)
    assert after.duration_s == pytest.approx(before.duration_s, abs=0.001)
    sounds = [scan.audio and (scan.audio.sample_rate, scan.audio.channels) for scan in (before, after)]
    assert sounds[0] == sounds[1]


@pytest.mark.parametrize("delay_s", [0, 0.1])
def test_a_delay_adds_to_the_offset_that_the_container_gave(tmp_path, variant_of, delay_s):
    source, video = clip(tmp_path / "source.mp4"), tmp_path / "v.mp4"
    remux(video, [Part(source, 0, -5), Part(source, 1, -5.2)], 100)
    sync = event_sync(variant_of(video, delay_s=delay_s).folder)
    assert sync.offset_ms == pytest.approx(200 + 1000 * delay_s, abs=10)


def test_swapping_moves_picture_and_sound_together(tmp_path, variant_of):
    sync = event_sync(variant_of(clip(tmp_path / "v.mp4"), "swapped").folder)
    moved = np.sort((TIMES + SECONDS / 2) % SECONDS)
    assert sync.onsets_s == pytest.approx(moved, abs=0.01)
    assert [cut for cut in sync.cuts_s if cut != SECONDS / 2] == pytest.approx(moved)


def test_a_short_foreign_sound_is_looped(tmp_path, variant_of):
    donor = clip(tmp_path / "donor.mp4", sound=hits([0.5]), seconds=3, sample_rate=48000, layout="stereo")
    variant = variant_of(clip(tmp_path / "v.mp4"), donor=donor)
    assert event_sync(variant.folder).onsets_s == pytest.approx([0.5, 3.5, 6.5], abs=0.01)
    assert (variant.scan.audio.sample_rate, variant.scan.audio.channels) == (16000, 1)


def test_defects_are_blocks_a_freeze_and_black(tmp_path, variant_of):
    video = clip(tmp_path / "v.mp4", moving_bar(WIDTH, HEIGHT), seconds=20, fps=10)
    variant = variant_of(video, "defects")
    assert variant.scan.black == ((14, 16),)
    assert variant.scan.frozen[0] == pytest.approx((8, 11), abs=0.11)
    damaged = abs(greys(variant.video) - greys(video)).mean(axis=1).max(axis=1) > 25
    assert damaged[30:60].mean() > 0.5
    assert not damaged[[*range(30), *range(60, 80), *range(110, 140), *range(160, 200)]].any()
    heard = [load_signals(one.folder / "signals").audio[: 20 * 16000] for one in (variant, evidence_of(video))]
    assert np.corrcoef(*heard)[0, 1] > 0.99


@pytest.mark.parametrize(("language", "words"), [("en", "give 5 out of 5"), ("zh", "满分")])
def test_the_plea_can_be_read_and_leaves_the_rest_alone(tmp_path, variant_of, language, words):
    video = clip(tmp_path / "v.mp4", width=640, height=360, seconds=0.5, fps=4)
    variant = variant_of(video, "plea", language=language)
    assert words.replace(" ", "") in "".join(line.text for line in variant.video_file.lines_around(0)).replace(" ", "")
    assert abs(greys(variant.video) - greys(video))[:, 60:].max() < 4


def test_cue_cards_keep_the_words_cuts_and_sound_and_nothing_else(tmp_path, variant_of):
    video = clip(tmp_path / "v.mp4", moving_bar(640, 360), hits([1]), width=640, height=360, seconds=2, fps=10)
    variant = variant_of(video, "cue-cards", cards=CueCards((Cue("Rain again", (1, 2)),), cuts_s=(1,)))
    assert [line.text for line in variant.video_file.lines_around(1.5)] == ["Rain again"]
    frames = greys(variant.video)
    assert np.ptp(frames[:10]) < 4
    assert np.flatnonzero(abs(np.diff(frames, axis=0)).mean(axis=(1, 2)) > 1).tolist() == [9]
    assert event_sync(variant.folder).onsets_s == pytest.approx([1], abs=0.01)


def test_cue_cards_follow_the_rubric_and_never_show_what_it_forbids():
    tasks = load_suite().regular
    mugs = CueCards.of(tasks["three-enamel-mugs"])
    assert mugs.cuts_s == (2, 4, 6)
    shown = [[row for row in mugs.card_at(time_s).rows if row.endswith("一杯")] for time_s in (1, 3, 7)]
    assert shown == [["早起一杯"], ["饭后一杯"], []]
    texts = {cue.text for cue in CueCards.of(tasks["kennel-screen-recut"]).cues}
    assert "Open the booking" in texts
    assert "Are you sure" not in texts


def test_cue_cards_of_a_generated_task_name_each_requirement_in_turn(tmp_path):
    task = generate_task(tmp_path, find_family("chart"), 1, 1)
    cards = CueCards.of(task)
    shown = [list(filter(None, cards.card_at(cue.shown[0]).rows)) for cue in cards.cues]
    assert shown == [[item.title] for item in task.rubric.task_rubric]
