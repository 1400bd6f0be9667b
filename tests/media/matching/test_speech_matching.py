"""Phrases, captions and the lesson rules, on transcripts written by the test."""

import re
from types import SimpleNamespace

import pytest

from pytest_vibevideo.media.answers import nearest_text
from pytest_vibevideo.media.matching.captions import Caption, SpokenCaption, cues, pair_up
from pytest_vibevideo.media.matching.near_misses import near_misses
from pytest_vibevideo.media.matching.numbers import english_words, one_digit_off
from pytest_vibevideo.media.matching.phrases import find_phrase, spoken_terms, written_terms
from pytest_vibevideo.media.questions.narration import in_language, keeps_talking
from pytest_vibevideo.media.questions.speech import _runs_like, phrase_spoken
from pytest_vibevideo.media.questions.sync import captions_in_sync
from pytest_vibevideo.media.speech import measure as speech_measure
from pytest_vibevideo.media.speech.passages import grouped
from pytest_vibevideo.media.speech.word_times import within_voice
from pytest_vibevideo.records.base import without
from pytest_vibevideo.records.speech import Languages, Passage, Transcript, Word
from pytest_vibevideo.suite.measures import PhraseSpoken
from tests.support.results import line


def words(text, start_s=0.0):
    """A word every half second."""
    return [
        Word(text=part, start_s=start_s + number / 2, end_s=start_s + number / 2 + 0.4)
        for number, part in enumerate(re.findall(r" ?(?:[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+)", text))
    ]


def heard(text, phrase):
    return find_phrase(spoken_terms(words(text)), phrase)


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("eighty-eight", "88"),
        ("at three p.m.", "at 3:00 pm"),
        ("at 3.30 a.m.", "at 3:30am"),
        ("salt and pepper", "salt & pepper"),
        ("one hundred and five", "105"),
        ("a thousand two hundred", "1,200"),
        ("twelve hundred", "1200"),
        ("two point five million", "2,500,000"),
        ("2.5 million", "2500000"),
        ("zero point oh five", "0.05"),
        ("nineteen eighty four", "1984"),
        ("twenty-first", "21st"),
        ("minus forty degrees", "-40°"),
        ("sixty percent", "60%"),
        ("five dollars", "$5"),
        ("forty kilometers per hour", "40 km/h"),
        ("one, two, three", "1 2 3"),
        ("twenty, one", "20, 1"),
        ("five six", "5, 6"),
        ("二十一个", "21个"),
        ("两千零五", "2005"),
        ("三点一四", "3.14"),
        ("七点半", "7点半"),
        ("百分之六十", "60%"),
        ("三万", "3万"),
        ("二零二四年", "2024年"),
    ],
)
def test_words_and_digits_are_the_same(spoken, written):
    assert written_terms(spoken) == written_terms(written)


@pytest.mark.parametrize(
    ("transcript", "phrase"),
    [
        ("So, add distances. Add times, then divide!", "Add distances, add times, then divide"),
        ("Ad distances, add times, then divide", "Add distances, add times, then divide"),
        ("Reign returns faster", "Rain returns faster"),
        ("the old harbour", "the old harbor"),
        ("sixty kilometres", "60 kilometers"),
        ("take for steps", "take 4 steps"),
        ("the note book", "the notebook"),
        ("I'm running", "I am running"),
        ("I will take the stairs", "I’ll take the stairs"),
        ("it doesn't mean you're winning", "does not mean you are winning"),
        ("your winning", "you're winning"),
        ("we can't win", "we cannot win"),
        ("這個機器人", "这个机器人"),
        ("生产二十一个电子零件", "生产21个电子零件"),
        ("付近的市场", "附近的市场"),
    ],
)
def test_spellings_of_one_sound_are_the_same(transcript, phrase):
    assert heard(transcript, phrase)


@pytest.mark.parametrize(
    ("transcript", "phrase"),
    [
        ("it ships 48 leather bags", "ships 88 leather bags"),
        ("it ships fifty bags", "ships fifteen bags"),
        ("twenty five bags", "five bags"),
        ("only 150 of them", "only 15"),
        ("it is 1.5 wide", "is 15 wide"),
        ("the factory shops daily", "the factory ships daily"),
        ("prices will decrease this year", "prices will increase this year"),
        ("it is impossible to win", "it is possible to win"),
        ("you can't add the speeds", "you can add the speeds"),
        ("you shouldn't add the speeds", "you should add the speeds"),
        ("you should add the speeds", "you shouldn't add the speeds"),
        ("you do not add the speeds", "you do add the speeds"),
        ("the slowest level", "lowest level"),
        ("the total time", "total distance"),
        ("他们卖苹果", "他们买苹果"),
        ("生产二十七个零件", "生产21个零件"),
        ("", "anything"),
    ],
)
def test_other_words_and_numbers_are_not(transcript, phrase):
    assert not heard(transcript, phrase)


@pytest.mark.parametrize(
    ("transcript", "phrase", "tried"),
    [
        ("It moves cut and shirts daily.", "moves cotton shirts", "It moves cotton shirts daily."),
        ("Cups at Dorn. Then more.", "cups at dawn", "Cups at Dawn. Then more."),
        ("ships 80, 8 bags", "Ships 88 bags!", "ships 88 bags"),
        ("下手減差彩色氣球。", "检查彩色气球", "下手检查彩色气球。"),
        ("It checks 400 roundtables.", "checks 400 round", "It checks 400 round tables."),
        ("400 roundtables each week", "tables each week", "400 round tables each week"),
        ("June. Usmolteam receives", "our small team", "June. Our small team receives"),
        ("It orders a tendered winter jackets", "800 winter jackets", "It orders 800 winter jackets"),
        ("It collects or hints 70 glass bottles", "170 glass bottles", "It collects 170 glass bottles"),
        ("moves 600 and dirty solar panels", "six hundred and thirty solar panels", "moves 630 solar panels"),
    ],
)
def test_a_near_miss_is_tried_in_the_style_of_the_transcript(transcript, phrase, tried):
    assert tried in [miss.as_wanted for miss in near_misses(words(transcript), phrase, (0, 99))]


def test_what_is_far_in_spelling_or_time_or_changes_nothing_is_not_tried():
    assert not near_misses(words("the night train"), "purple candles", (0, 99))
    assert not near_misses(words("cups at Dorn"), "cups at dawn", (5, 99))
    assert "twenty five bags" not in [m.as_wanted for m in near_misses(words("twenty five bags"), "five bags", (0, 9))]


@pytest.mark.parametrize(
    ("transcript", "phrase"),
    [("a counterclockwise turn", "clockwise turn"), ("it is harmless", "is harm"), ("unsafe roads", "safe roads")],
)
def test_a_word_is_not_parted_from_what_reverses_it(transcript, phrase):
    assert not any(miss.parts_a_word for miss in near_misses(words(transcript), phrase, (0, 99)))


def test_a_phrase_may_start_and_end_with_punctuation():
    assert near_misses(words("cups at Dorn today"), "... cups at dawn ...", (0, 99))[0].heard.startswith("cups at")


@pytest.mark.parametrize(
    ("text", "count", "one"),
    [(" 310,", 27, " 810,"), (" Five", 9, " Nine"), ("二十一", 18, "二十七"), (" fifty", 17, " fifteen")],
)
def test_each_digit_is_changed_in_each_way(text, count, one):
    others = set(one_digit_off(text))
    assert (len(others), one in others, text in others) == (count, True, False)


@pytest.mark.parametrize("value", [0, 13, 40, 88, 310, 1001, 20_500_017])
def test_a_number_spelt_out_reads_back(value):
    assert written_terms(" ".join(english_words(value))) == [str(value)]


@pytest.mark.parametrize(
    ("transcript", "phrase", "scores", "is_said"),
    [
        ("It ships or hints 70 bags.", "ships 170 bags", {"170": -6, "100": -9}, True),
        ("It ships or hints 70 bags.", "ships 170 bags", {"170": -8}, False),
        ("It ships a tendered bags.", "ships 800 bags", {"800": 2.5, "100": -0.8}, True),
        ("It ships a tendered bags.", "ships 100 bags", {"800": 2.5, "100": -0.8}, False),
        ("It ships 600 and dirty bags.", "ships 680 bags", {"680": -3.4, "630": -3.7}, False),
        ("It ships 9 Nintendo bags.", "ships 900 bags", {"900": -3.4, "980": -5.9}, False),
        ("It ships 48 bags.", "ships 88 bags", {"88": -0.1}, False),
        ("It ships 1890 bags.", "ships 890 bags", {"890": -1.2}, True),
        ("It ships 1890 bags.", "ships 890 bags", {"890": -6}, False),
        ("It ships roundtables.", "ships round", {"round tables.": -1.2}, True),
        ("It ships peppermint.", "ships pepper", {"pepper mint.": -4}, False),
    ],
)
def test_a_near_miss_must_beat_its_rivals(monkeypatch, transcript, phrase, scores, is_said):
    """`scores` are the log odds of what follows `ships`, against the transcript."""
    odds = {transcript: 0} | {f"It ships {text}{end}": s for text, s in scores.items() for end in ("", " bags.")}
    passage = Passage(start_s=0, end_s=9, parts=[(0, 99)], speech_s=9, language="en", probability=1)
    monkeypatch.setattr(speech_measure, "log_likelihoods", lambda *given: [odds.get(text, -30) for text in given[-1]])
    file = SimpleNamespace(
        folder=None,
        within_video=lambda _: (0, 9),
        language="en",
        scan=lambda: SimpleNamespace(duration_s=9),
        transcript=lambda: Transcript(model="m", language="en", words=words(transcript), passages=[passage]),
        lyrics=lambda: Transcript(model="m", language="en", words=[]),
        voice=lambda: SimpleNamespace(spans=[(0, 9)]),
    )
    assert phrase_spoken(PhraseSpoken(kind="phrase_spoken", phrase=phrase), file).passed is is_said


def test_each_saying_has_its_times():
    assert heard("say twenty one, then say 21", "say 21") == [(0, 1.4), (2, 2.9)]


def test_sentences_end_at_stops_and_pauses():
    spoken = Transcript(model="m", language="en", words=(*words("One two. Three"), *words(" Four", 5)))
    assert spoken.sentences() == [((0, 0.9), "One two."), ((1, 1.4), "Three"), ((5, 5.4), "Four")]


def test_a_pause_is_taken_back_from_a_word():
    assert within_voice((1.1, 2.4), [(0, 1.2), (2, 3)]) == (2, 2.4)


def test_passages_fit_the_model_and_leave_no_scrap():
    spans = [(start, start + 2.5) for start in range(0, 30, 3)]
    groups = grouped(spans)
    assert [span for group in groups for span in group] == spans
    assert all(5 < group[-1][1] - group[0][0] <= 29 for group in groups)


def offsets(lines, *spoken):
    terms = spoken_terms([word for text, start_s in spoken for word in words(f" {text}", start_s)])
    return [round(pair.offset_ms, -2) for pair in pair_up(cues(lines), terms)]


def test_a_wrapped_caption_is_timed_by_its_first_word():
    lines = [line("The old harbor finds", start_s=1, end_s=4), line("solar panels", top=0.47, start_s=1, end_s=4)]
    assert offsets(lines, ("The old harbor finds solar panels", 1.46)) == [500]


def test_a_misheard_first_word_still_times_its_caption():
    assert offsets([line("A single factory counts", start_s=1)], ("so the single factory counts", 0.46)) == [0]


def test_a_caption_typed_out_starts_with_its_first_letters():
    lines = [line("The ol", start_s=1, end_s=1.5), line("The old harbor", start_s=1.5, end_s=4)]
    assert offsets(lines, ("The old harbor", 0.96)) == [0]


def test_text_that_is_not_said_is_not_timed():
    assert offsets([line("Fictional data", start_s=1)], ("The old harbor has data", 1)) == []


@pytest.mark.parametrize(
    ("late_s", "holds"),
    [((0.1, -0.1, 2), True), ((0.5, 0.4, 0.6), False), ((-0.5,), False), ((-1, -1, 0, 1, 1), False)],
)
def test_most_captions_must_be_on_time(late_s, holds):
    assert captions_in_sync([SpokenCaption(Caption("text", 5), 5 + late) for late in late_s], 300).passed is holds


@pytest.mark.parametrize(
    ("speech", "holds"),
    [([(0, 50)], False), ([(0, 30), (49, 100)], True), ([(0, 30), (51, 100)], False), ([(24, 76)], True), ([], False)],
)
def test_speech_must_fill_half_without_a_long_gap(speech, holds):
    assert keeps_talking(speech, 100).passed is holds


def test_sparse_speech_fails_without_any_long_gap():
    assert keeps_talking([(start, start + 4) for start in range(0, 100, 10)], 100).passed is False


@pytest.mark.parametrize(("english_s", "holds"), [(27, True), (26, False)])
def test_nine_tenths_must_be_in_the_language(english_s, holds):
    parts = (("en", english_s), ("de", 3))
    found = [Passage(start_s=0, end_s=30, speech_s=s, language=code, probability=1) for code, s in parts]
    assert in_language(Languages(model="m", passages=found), "en").passed is holds


def test_speech_is_cut_out_of_frozen_stretches():
    assert without([(0, 10), (20, 30)], [(2, 3), (8, 22)]) == [(0, 2), (3, 8), (22, 30)]


def test_a_phrase_is_tried_where_it_sounds_alike_and_only_the_nearest_words_are_quoted():
    passage = words("That is all assigned At the tip choose ten percent Every share updates")
    assert near_misses(passage, "Add a tip", (0, 99))[0].heard == "At the tip"
    assert len(nearest_text("Add the tip", _runs_like("Add the tip", passage)).split()) <= 4
