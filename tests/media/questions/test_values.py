"""Values beside their names, and names in a row."""

import numpy as np
import pytest

from pytest_vibevideo import NotMeasurableError
from pytest_vibevideo.media.matching.phrases import written_terms
from pytest_vibevideo.media.matching.places import are_paired, places_in_speech, places_on_screen
from pytest_vibevideo.media.questions.rows import rows_of
from tests.support.results import line
from tests.support.words import card

ITEMS = ("Map", "Song", "Photo", "Chat")


def screen(*texts):
    return [line(text, left=x - 0.01 * len(text), top=y, width=0.02 * len(text)) for text, x, y in texts]


@pytest.mark.parametrize(
    ("lines", "is_paired"),
    [
        (screen(("Alder", 0.1, 0.2), ("$75.00", 1.5, 0.2), ("Birch", 0.1, 0.3), ("$65.00", 1.5, 0.3)), True),
        (screen(("75%", 0.4, 0.2), ("65%", 1.2, 0.3), ("Alder", 0.4, 0.9), ("Birch", 1.2, 0.9)), True),
        (screen(("Alder 75, Birch 65", 0.5, 0.5)), True),
        (screen(("Alder", 1, 0.2), ("75", 1.5, 0.2), ("Birch", 1, 0.3), ("65", 1.5, 0.3), ("75", 0.9, 0.35)), True),
        (screen(("Alder", 0.1, 0.2), ("65", 1.5, 0.2), ("Birch", 0.1, 0.3), ("75", 1.5, 0.3)), False),
        (screen(("65%", 0.4, 0.2), ("75%", 1.2, 0.3), ("Alder", 0.4, 0.9), ("Birch", 1.2, 0.9)), False),
    ],
    ids=["receipt", "bars", "one line", "beside an axis", "swapped rows", "swapped bars"],
)
def test_pairs_on_screen(lines, is_paired):
    names, values = ([places_on_screen(lines, text) for text in texts] for texts in (("Alder", "Birch"), ("75", "65")))
    assert are_paired(names, values) is is_paired


@pytest.mark.parametrize(
    ("said", "is_paired"),
    [
        ("Alder would score seventy-five percent, and Birch sixty-five", True),
        ("That is 75% for Alder and 65% for Birch", True),
        ("Alder would score 65 percent and Birch 75. So Alder wins", False),
    ],
)
def test_pairs_in_speech(said, is_paired):
    terms = written_terms(said)
    names, values = ([places_in_speech(terms, text) for text in texts] for texts in (("Alder", "Birch"), ("75", "65")))
    assert are_paired(names, values) is is_paired


@pytest.mark.parametrize(
    ("value", "said", "is_found"),
    [
        ("23.3万", "发电二十三点三万度", True),
        ("23.3万", "发电23.3万度", True),
        ("101", "Fog is one, zero, one", True),
        ("60 percentage points", "a sixty percentage point fall", True),
        ("60 percentage points", "a fall of 60 percent", False),
        ("10", "100 days", False),
    ],
)
def test_ways_to_say_a_value(value, said, is_found):
    assert bool(places_in_speech(written_terms(said), value)) is is_found


@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        (screen(("Photo", 0.3, 0.5), ("Song", 0.5, 0.5), ("Map", 0.7, 0.5), ("Chat", 1.6, 0.5)), ["Photo Song Map"]),
        (screen(("Photo", 0.3, 0.6), ("Song", 0.5, 0.52), ("Map", 0.68, 0.45)), ["Photo Song Map"]),
        (screen(("Photo Song Map", 0.5, 0.5)), ["Photo Song Map"]),
        (screen(*((name, 0.2 * place, 0.1) for place, name in enumerate(ITEMS * 2))), []),
        (screen(("Photo", 0.3, 0.3), ("Song", 0.3, 0.4), ("Map", 0.3, 0.5)), []),
        (screen(("Photo, then Song, then Map", 0.5, 0.9)), []),
    ],
    ids=["shelf", "at an angle", "read as one line", "part of a queue", "column", "sentence"],
)
def test_rows_of_three(lines, rows):
    assert [" ".join(row) for row in rows_of(lines, ITEMS) if len(row) == 3] == rows


@pytest.mark.slow
def test_values_pass_fail_or_are_left_to_a_judge(film):
    video = film(lambda time: card("Ramen  $14.00\nCurry  $12.00" if time < 1 else "Total 26"))

    def given(*values, **more):
        return video.check({"kind": "values_given", "values": values, "on_screen": True, **more})

    assert given(14, 12, names=["Ramen", "Curry"])
    assert given(14, 13).measured == '"13" is never shown'
    assert given(14, 12, min_s=1.5).measured.startswith("shown together for 1.0 s at most")
    assert not given(14, 26, min_s=0.5)
    with pytest.raises(NotMeasurableError, match="each beside its name"):
        given(12, 14, names=["Ramen", "Curry"])


@pytest.mark.slow
def test_a_shelf(film):
    def shelf(time):
        names = ("Photo", "Song", "Map") if time < 1 else ("Map", "Photo", "Song")
        return np.max([card(name, 20, (15 + 105 * place, 80)) for place, name in enumerate(names)], axis=0)

    video = film(shelf)

    def row(*texts, **more):
        return video.check({"kind": "texts_in_row", "texts": texts, "others": ITEMS, **more})

    assert row("Map", "Photo", "Song").spans[0][0] == pytest.approx(1, abs=0.1)
    assert row("Chat", "Map", "Photo").measured == 'the rows are "Photo", "Song", "Map"; "Map", "Photo", "Song"'
    with pytest.raises(NotMeasurableError, match="no changing row"):
        row("Chat", "Map", "Photo", between=(0, 0.9))
