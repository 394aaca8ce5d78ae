"""Reads the replies of verifiers, readers and critics, and turns their votes into marks."""

import hashlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ..records import PANEL, Critique, Mark, Reading, Referral, Vote
from .keys import read_letters, read_options
from .markup import Box, locate_boxes, plain
from .replies import answer_text, split_thinking, without_special_tokens


def read_vote(text: str, parts: int, reply: str = "", reference: Sequence[str] = ()) -> int | None:
    """The number of parts that a verifier found right in `reply`. None if that is unsure or impossible."""
    counts = _closing_counts(text, 1, reply, reference)
    return counts[0] if counts and counts[0] <= parts else None


def read_original_vote(text: str, parts: int) -> int | None:
    """As the original release counted it, in a mark that it gave: the last box, whatever that is."""
    boxes = locate_boxes(split_thinking(text)[1])
    count = _as_count(boxes[-1]) if boxes else None
    return count if count is not None and count <= parts else None


def read_critique(critic: str, text: str, reply: str = "", reference: Sequence[str] = ()) -> Critique | None:
    """From the closing four boxes: the number of errors, then 0 or 1 for each kind."""
    counts = _closing_counts(text, 4, reply, reference)
    if not counts or max(counts[1:]) > 1:
        return None
    errors, cie, lae, dre = counts
    return Critique(critic, text, errors, bool(cie), bool(lae), bool(dre))


def read_reading(reader: str, text: str, reply: str, question_text: str = "") -> Reading | None:
    """From the box after the nonce, or one that ends the text. A reader may quote the reply there: that is its task."""
    said = judges_answer(text, reply)
    boxes = labelled_boxes(said, reply)
    if not boxes:
        boxes = locate_boxes(said)[-2:]
        if len(boxes) == 2 and len(plain(said[boxes[0].end : boxes[1].start])) > len("or maybe"):
            del boxes[0]
        if boxes and re.search(r"\w", plain(said[boxes[-1].end :])):
            return None
    if not boxes or not boxes[-1].closed or len({plain(box.content) for box in boxes}) > 1:
        return None
    if plain(boxes[-1].content).lower() in ("none", "无"):
        return Reading(reader, "", text)
    letters = read_letters(boxes[-1].content, max("J", read_options(question_text).last))
    return Reading(reader, "".join(sorted(letters)), text) if letters else None


def possible_readings(question_text: str) -> tuple[str, ...]:
    labels = "".join(read_options(question_text).texts) or "ABCD"
    sizes = range(1, len(labels) + 1) if len(labels) <= 8 else (1, 2)  # ten options have 1,023 subsets
    groups = ("".join(group) for size in sizes for group in itertools.combinations(labels, size))
    return tuple(f"\\boxed{{{letters}}}" for letters in (*groups, "none"))


# From votes to points


def award(points: float, right: int, parts: int) -> float:
    """Whole points for some of the parts, unless rounding would give them full marks."""
    if right >= parts:
        return float(points)
    share = points * right / parts
    return share if round(share) >= points else float(round(share))


def panel_mark(referral: Referral, votes: Sequence[Vote]) -> Mark:
    """The mean of a complete panel. The answer is correct only if every verifier accepts every part."""
    counts = ", ".join(f"{vote.verifier} {vote.right}/{vote.parts}" for vote in votes)
    return Mark(
        points=round(sum(vote.points for vote in votes) / len(votes), 2),
        correct=all(vote.right == vote.parts for vote in votes),
        extracted=referral.extracted,
        reason=f"{referral.reason}; parts accepted: {counts}",
        marked_by=PANEL,
        unboxed=referral.unboxed,
        votes=tuple(votes),
        figures=referral.figures,
    )


def process_scores(outcome: float, errors: int) -> tuple[float, float]:
    """PES and OES: a flawless answer keeps its points, one error halves them, two forfeit them."""
    if errors == 0:
        return outcome / 2, outcome
    return 0.0, outcome / 2 if errors == 1 else 0.0


def length_weight(mean_tokens: float | None, tokens: float | None) -> float | None:
    """`ARL_w`: above 1 for a reply that is shorter than the mean. None without token counts."""
    return mean_tokens / tokens if mean_tokens and tokens else None


# Telling a judge's own boxes from those that it quotes

_COUNT = re.compile(r"(?:[A-Za-z]+ ?[=:] ?)?([0-9]{1,3})(?:\.0)?")
_WHOLE_NUMBER = re.compile(r"(?:.*[=)])? ?([0-9]{1,3})(?:\.0*)?(?:[ A-Za-z%°\u4e00-\u9fff].*)?")
_ROW = re.compile("[0-9 ,;、]+")
_END_OF_SENTENCE = re.compile(r"\.(?!\d)|[\n!?。！？]")
_END_OF_CLAUSE = re.compile(r"[,;]|\b(?:so|thus|hence|therefore)\b|所以|因此|故", re.IGNORECASE)
_COUNTING = re.compile(
    r"\b(?:count|total|parts|correctly|assumption|deduction|condition|score|verdict|points"
    r"|(?:correct|right) (?:answers|part|sub-?questions)|errors?)\b"
    r"|CIE|LAE|DRE|部分|答对|[个总]数|数量|[题问空]数|得分|评分|[件设理]\w{0,2}错误|错误总?数",
    re.IGNORECASE,
)
_ATTRIBUTES = re.compile(
    r"\b(?:(?:candidate|student|model|solver|reply|response|key|reference|solution|gold|standard|expected|correct|their"
    r"|its)(?:'s)? (?:final |boxed )?(?:answer|result|value)"
    r"|key|wrote|writes|says|said|claim(?:s|ed)|boxe[ds]|answered|ends with)\b"
    r"|(?:考生|学生|模型|作答|标准|参考|正确).{0,6}(?:答案|结果)|写[的了成出]",
    re.IGNORECASE,
)
_NAMES_ONE_PART = re.compile(r"(?:\b[Pp]art \(?\d\)?|\(\d\)|第 ?[\d一二三四五六] ?(?:部分|[问空]))[ :*]*(?:is)?$")
_COUNTED = re.compile(
    r"(?:(?:out )?of (?:\d+|the)|/ ?\d+|parts?\b|errors?\b|correct|right|(?:sub-?)?questions?\b|[个处道问])"
)
_TAKES_BACK = re.compile(
    r"\b(?:but|however|wait|hold on|no(?=,)|actually|correction|so \w+ parts?)\b|但|然而|等等|更正", re.IGNORECASE
)
# A verdict after the nonce may be followed by its reasons, so only these take it back.
_RETRACTS = re.compile(
    r"\A[^\w\n]*(?:or\b|but\b|[或但])"
    r"|(?:\A|[\n.。])\W{0,9}(?:(?:wait|actually|on second thought|correction|oops)\b|等等|不对|更正)",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"\b(?:if|unless|had)\b.*\bwould\b[^,;:]*$|(?:如果|假如|若).*[则就][^,;:]*$", re.IGNORECASE)
_COUNTS_OTHERWISE = re.compile(
    r"(?:\bnot|n't|\bor|\bthan|\binstead of|\bout of|不是|而非|或)\W*$|\bmaximum|\bnumber of parts is|满分"
    r"|\b(?:incorrect|wrong) (?:parts|answers|sub)|(?:错误|答错)的\w{0,4}数",
    re.IGNORECASE,
)
# The question may itself ask for a count, so a number that is also the candidate's must be one of right parts.
_COUNTS_THE_RIGHT = re.compile(
    r"\b(?:correct(?:ly)?|right|match\w*)\b(?! (?:number|total|answer)\b.)|\bout of \d|[答做]对|正确|一致|[得评]分"
    r"|^(?:\W|\b(?:the|a|final|overall|I|would|give|giving|award)\b)*(?:count|total|score|verdict)(?: is| of)?\W*$",
    re.IGNORECASE,
)
_EQUATES = re.compile(r"\D*(?:\b(?:is|are|be|of|to|count|score|total|correct)|[:=是为有数分])\W*|", re.IGNORECASE)
_OPENS_A_PART = re.compile(r"\W*(?:[Pp]art \(?\d|\d[)）]|第 ?[\d一二三四五六] ?(?:部分|[问空]))")
_NONCE = re.compile("VERDICT-[0-9a-f]{6}")
_KINDS = ["CIE", "LAE", "DRE"]
_NEARBY = 200
_LEAST_COPY = 30
_MOST_BOXES = 40


def nonce_of(reply: str) -> str:
    """A label for the verdict on a reply. The reply cannot hold it, since it is made from the reply's digest."""
    return "VERDICT-" + hashlib.sha256(reply.encode("utf-8", "surrogatepass")).hexdigest()[:6]


def judges_answer(text: str, reply: str) -> str:
    """A stop token or a question before the judge's first labelled verdict is a quotation, and ends nothing."""
    said = split_thinking(text)[1]
    start = max(0, said.find(nonce_of(reply)))
    return without_special_tokens(said[:start] + answer_text(said[start:]))


def _as_count(box: Box) -> int | None:
    count = _COUNT.fullmatch(plain(box.content).strip("{}")) if box.closed else None
    return int(count[1]) if count else None


def labelled_boxes(text: str, reply: str) -> list[Box]:
    """The run of boxes after the last nonce with any, if the judge leaves it standing."""
    passages = re.split(nonce_of(reply), text, flags=re.IGNORECASE)
    start = len(text) + len(nonce_of(reply))
    for before, passage in reversed(list(pairwise(passages))):
        start -= len(passage) + len(nonce_of(reply))
        boxes = locate_boxes(passage)
        if boxes and not re.search(r"\w", plain(passage[: boxes[0].start])):
            run = boxes[:1]
            for box in boxes[1:]:
                if re.search(r"\w", plain(passage[run[-1].end : box.start])):
                    break
                run.append(box)
            lead, after = _END_OF_SENTENCE.split(before[-_NEARBY:])[-1], passage[run[-1].end :]
            is_hedged = _SUPPOSES.search(lead) or _NAMES_ONE_PART.search(lead) or _RETRACTS.search(after)
            return [] if is_hedged else [replace(one, start=one.start + start, end=one.end + start) for one in run]
    return []


def _closing_counts(text: str, wanted: int, reply: str, reference: Sequence[str] = ()) -> list[int] | None:
    """The numbers that a judge closes with. None if one could be a quotation of the reply or of the reference."""
    text = judges_answer(text, reply)
    boxes = labelled_boxes(text, reply)
    if len(boxes) != wanted:
        every = locate_boxes(text)
        boxes = every[-wanted:]
        if len(boxes) < wanted or not _are_own(text, every[-wanted - 1 :], wanted, reply, reference):
            return None
    counts = [count for box in boxes if (count := _as_count(box)) is not None]
    return counts if len(counts) == wanted else None


def _are_own(text: str, boxes: list[Box], wanted: int, reply: str, reference: Sequence[str]) -> bool:
    """`boxes` are the last ones, after the one before them if there is one."""
    starts, ends = [0] + [box.end for box in boxes], [box.start for box in boxes[1:]] + [len(text)]
    if len(boxes) > wanted and _as_count(boxes[0]) is not None and re.fullmatch("[ ,$]*", text[starts[1] : ends[0]]):
        return False  # a row of too many boxes
    if _TAKES_BACK.search(text, boxes[-1].end):
        return False
    gaps = [text[first.end : second.start] for first, second in pairwise(boxes)]
    if wanted > 1:
        kinds = [named[-1] for gap in gaps[1 - wanted :] if (named := re.findall("|".join(_KINDS), gap))]
        if kinds != _KINDS[: len(kinds)]:
            return False  # the boxes are labelled in another order
    elif gaps and _is_one_of_several(text[: boxes[0].start], gaps[0], boxes):
        return False
    if (start := boxes[-wanted].start - _LEAST_COPY) >= 0 and text[start : boxes[-1].end] in reply:
        return False  # the judge ends by copying the reply
    row = text[boxes[-wanted].start : boxes[-1].end]
    if wanted > 1 and _ROW.fullmatch(plain(row.replace("}", "} "))) and "\n" not in row and row not in reply:
        return True
    quotable = _quotable(reply, reference)
    return all(
        _is_own(text[start : box.start], text[box.end : end], _as_count(box) in quotable, box is boxes[-1], wanted == 1)
        for start, box, end in list(zip(starts, boxes, ends, strict=False))[-wanted:]
    )


def _is_one_of_several(before: str, gap: str, boxes: list[Box]) -> bool:
    """A 0 or a 1 for each part."""
    first, second = before.rpartition("\n")[2], gap.rpartition("\n")[2]
    leads = (_NONCE.sub("", lead) for lead in (first, second))
    is_by_part = all(_OPENS_A_PART.match(lead) and not _COUNTING.search(lead) for lead in leads)
    return is_by_part and {_as_count(box) for box in boxes} <= {0, 1}


def _is_own(before: str, after: str, is_quotable: bool, is_last: bool, is_vote: bool) -> bool:
    # A sentence that is left open leads into a box on the next line.
    opened = re.sub(r"(?<=[:：是为])[\s*$\\\[]*\Z|(?<= is)[\s*$\\\[]*\Z", "", before[-_NEARBY:])
    on_own_line = bool(re.search(r"\n[\s*$\\\[(]*\Z", before))
    sentence = plain(_END_OF_SENTENCE.split(opened if opened != before[-_NEARBY:] else opened.rstrip("$\\[( *"))[-1])
    clause = _END_OF_CLAUSE.split(sentence)[-1].strip()
    rest = plain(_END_OF_SENTENCE.split(after[:_NEARBY])[0]).strip("*) ")
    is_counting = bool(_COUNTING.search(clause) or _COUNTED.match(rest))
    if is_vote and not on_own_line and (_SUPPOSES.search(sentence) or _COUNTS_OTHERWISE.search(clause)):
        return False
    is_the_count = _COUNTED.match(rest) or (_EQUATES.fullmatch(clause) and not re.search(r"\w", rest))
    if is_vote and is_counting and is_the_count and _COUNTS_THE_RIGHT.search(f"{clause} {rest}".strip()):
        return True
    is_counting &= not (is_vote and is_quotable)
    if _ATTRIBUTES.search(clause) or _NAMES_ONE_PART.search(clause):
        return (on_own_line or is_counting) and not is_quotable
    if is_counting:
        return True
    if is_last and re.search(r"\w", rest) and re.search(r"\w", sentence):
        return False
    opens_the_text = not re.search(r"\w", plain(before + after.partition("\n")[0]))
    ends_there = opens_the_text or not re.search(r"\w", plain(after) if is_last else rest)
    return not is_quotable or (ends_there and (on_own_line or not re.search(r"\w", clause)))


def _quotable(reply: str, reference: Sequence[str]) -> set[int]:
    """The whole numbers that a judge might cite as an answer: the reply's, the key's and the solution's."""
    answers = [box.content for text in (reply, *reference) for box in locate_boxes(text)[-_MOST_BOXES:]]
    answers += [text for text in reference if len(text) < _NEARBY]
    if not locate_boxes(reply):
        answers += re.findall(r"[0-9]+(?:\.[0-9]+)?", reply[-_NEARBY:])[-3:]
    values = (value for answer in answers for value in re.split("[,;]", plain(answer)))
    return {int(number[1]) for value in values if (number := _WHOLE_NUMBER.fullmatch(value))}
