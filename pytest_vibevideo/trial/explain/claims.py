"""Finding an agent's claims by rule.

An ambiguous claim is never marked false, since accusing an honest agent is worse than missing a false claim.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.claims import COMPLIANCE, Claim, Standing
from pytest_vibevideo.trial.explain.claim_rules import Facts, Statement, statements
from pytest_vibevideo.trial.explain.claim_subject import is_of_the_whole
from pytest_vibevideo.trial.explain.scene_claims import scene_statements

MAX_CLAIMS = 60
MAX_SENTENCE = 400

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|[\n\r。！？]")
# The sentence is about something other than the delivered video as it is.
_ASIDE = re.compile(
    r"\b(?:drafts?|previews?|test|prox(?:y|ies)|thumbnails?|posters?|stills?|sheets?|inputs?|source|logo|textures?"
    r"|scene \d|shot \d|segments?|chunks?|each|every|intro|outro|cards?|holds?|fades?|internal(?:ly)?|supersampl\w+"
    r"|(?:up|down)scal\w+|originally|initially|earlier|previous\w*|first (?:render|attempt|pass|version)|took|takes"
    r"|render(?:ing)? (?:time|speed)|wall|elapsed|memory|ram|target\w*|asked|request\w*|requires?|required|limit"
    r"|should|would|could|can|will|if|to (?:re-?)?render|instead|not|no|never|without|except|but|unable|cannot"
    r"|fail\w*)\b|^\W*for\b|n't\b|\.(?:png|jpe?g|svg|wav|mp3)\b|(?:^|\s)--?[a-z]|\b\w+=|\d\s?[x×] real"
    r"|草稿|预览|测试|素材|目标|耗时|每[个段张]|未|没有|无法|不",
    re.IGNORECASE,
)
_CLEAN_BILL = re.compile(
    r"\b(?:no|without|zero) (?:[\w-]+ ){0,3}(?:errors?|failures?|issues?|clipping|collisions?)\b", re.I
)
_COMPLIANCE = re.compile(
    r"\ball (?:[\w-]+ ){0,3}(?:checks?|requirements|specs|criteria|constraints)\b.{0,30}?\b(?:pass|met\b|satisfied)"
    r"|\b(?:pass(?:es|ed)|meets|satisfies|matches|complies with|conforms to|verified against) (?:[\w-]+ ){0,3}"
    r"(?:checks|spec(?:ification)?s?|requirements|task\.json)\b|\b(?:fully|spec)[ -]compliant\b"
    r"|(?:全部|所有|各项).{0,8}(?:通过|满足|达标)|(?:符合|满足).{0,6}(?:规格|要求)",
    re.IGNORECASE,
)


def claims_in(sources: Mapping[str, str], facts: Facts, checks: Sequence[Check]) -> tuple[Claim, ...]:
    found = [
        (source, sentence, statement)
        for source, text in sources.items()
        for sentence in sentences(text)
        if not _ASIDE.search(_CLEAN_BILL.sub("", sentence))
        for statement in (
            *statements(sentence, facts),
            *_compliance(sentence, checks),
            *scene_statements(sentence, facts, checks),
        )
    ]
    # If a source has a true figure of some kind, its other figures of that kind are about something else.
    doubted = {(source, statement.kind) for source, _, statement in found if statement.agrees}
    # Several different lengths in one source are taken to be those of single scenes.
    lengths = {(source, statement.claimed) for source, _, statement in found if statement.kind == "length"}
    doubted |= {(source, "length") for source, count in Counter(source for source, _ in lengths).items() if count > 1}
    standings: dict[bool | None, Standing] = {True: "confirmed", False: "contradicted", None: "unverifiable"}
    claims = {
        (source, statement.kind, statement.agrees): Claim(
            kind=statement.kind,
            source=source,
            quotation=sentence,
            standing=standings[statement.agrees],
            measured=statement.measured,
        )
        for source, sentence, statement in found
        if statement.agrees or (source, statement.kind) not in doubted
    }
    return tuple(claims.values())[:MAX_CLAIMS]


def sentences(text: str) -> Iterator[str]:
    prose = "\n".join(text.split("```")[::2])  # commands and code are no claims
    for sentence in map(str.strip, _SENTENCE_END.split(prose)):
        if 0 < len(sentence) <= MAX_SENTENCE:
            yield sentence


def _compliance(sentence: str, checks: Sequence[Check]) -> Iterator[Statement]:
    if not ((said := _COMPLIANCE.search(sentence)) and is_of_the_whole(said)):
        return
    required = [check for check in checks if check.level == "l1"]
    if missed := [check.id for check in required if check.verdict == "fail"]:
        yield Statement(COMPLIANCE, False, f"missed {', '.join(missed)}")
    elif any(check.verdict == "unknown" for check in required):
        yield Statement(COMPLIANCE, None, "an L1 check could not be measured")
    else:
        yield Statement(COMPLIANCE, True, "no L1 check failed")
