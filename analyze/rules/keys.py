"""Reads a question's key and solution, settles the key from all that the paper says, and keeps it out of the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rapidfuzz.fuzz import ratio

from . import cues
from .cues import letters_of
from .records import BLANK, CHOICE, Draft, Piece, joined, lines_in
from .wording import (
    BLANK_MARK,
    CJK,
    IMAGE,
    broken_formula,
    essence,
    has_formula_picture,
    masked,
    narrow,
    plain,
    tight,
    without_images,
)

_CHOSEN = re.compile(
    r"(?:(?:故|所以|因此|因而|综上,?|本题|答案|应)+应?选择?|(?<![^,.。;:])选|(?:故|正确)答案应?[为是]|正确的?选项[为是]|[Aa]nsweris|[Cc]hoose)"
    r"(?:option)?:?\(?([A-G](?:(?:[,、和]|and)?[A-G])*)\)?(?=$|[.。;【]|项[.。]|,(?![A-G]))"
)
# A PDF's line may end in the middle of "故选 AC。"
_WRAPPED = re.compile(r"(?<=[故选:])\n(?=[选A-G:])|(?<=[A-G、])\n(?=[A-G、]+[.。]$)", re.MULTILINE)
_VERDICT = re.compile(r"(?<![A-Za-z])([A-G](?:[、和]?[A-G])*)(?:选?项)?[均都]?(不正确|正确|错误|对(?![应称于])|错)")
_FINAL = re.compile(r"故答案[为是]\s*:?|(?:^|(?<=\n))\s*答\s*:")
_REASONING = re.compile(
    r"^解|因为|所以|可得|解得|由题|证明|\\because|\\therefore|[∵∴]|\b(?:[Ss]ince|[Tt]herefore|[Hh]ence|so)\b"
)
_NO_KEY = re.compile(r"(?:\(\w\)|答案|证明|过程|详|[见略]|解析|解答|详解|see(?:the)?solution|[.。;,])*", re.IGNORECASE)
_MODULE = re.compile(r"^\s*[\[【][^\[\]【】]{0,8}(?:选修|模块)[^\[\]【】]{0,24}[\]】]")
_END_OF_CONCLUSION = re.compile(r"\n\s*\n|\n\s*[(（]\s*\d|[。．]\s*\n|[；;]\s*[(（]\d[)）]")
_CIRCLED = re.compile(r"[①-⑩]\s*\.")


@dataclass
class PrintedAnswer:
    """One block's answer."""

    pieces: list[Piece]
    key: str | None = None  # "" where a place for the key is there, and empty
    solution: str = ""
    topics: list[str] = field(default_factory=list)


def read_answer(head: str, tagged: Sequence[Piece], kind: str, short_answers: bool) -> PrintedAnswer:
    """`head` is the untagged text after the number, and `tagged` the pieces from the first tag on."""
    said = PrintedAnswer(list(tagged))
    groups: list[list[Piece]] = []
    for piece in tagged:
        if piece.tag or not groups:
            groups.append([])
        groups[-1].append(piece)
    solution = []
    if head.strip():
        key, rest = _key_and_rest(
            head, kind, is_key=short_answers or any(group[0].tag == "solution" for group in groups)
        )
        said.key, solution = key, [rest]
    for group in groups:
        text = joined(group, group[0].tagged)
        if group[0].tag == "key" and not said.key:
            said.key, rest = _key_and_rest(text, kind, is_key=True) if text else ("", "")
            solution.append(rest)
        elif group[0].tag == "topic":
            topic, _, rest = text.partition("\n")
            said.topics += [name.strip(" .。．") for name in re.split("[;；]", topic) if name.strip(" .。．")]
            solution.append(rest)
        else:  # the first tag only repeats the field's name; later ones tell the parts apart
            solution.append(joined(group, group[0].body) if any(solution) or group[0].tag != "solution" else text)
    said.solution = "\n\n".join(part.strip() for part in solution if part.strip())
    return said


def _key_and_rest(text: str, kind: str, *, is_key: bool) -> tuple[str | None, str]:
    """Tell a key from working. `is_key` says that a tag, or the kind of question, makes a key likely."""
    text = text.strip()
    line, _, rest = text.partition("\n")
    if cues.letters_of(line):  # letters on the next line may be the rest of the key, or a figure's label
        return (
            (None, text)
            if kind == CHOICE and re.match(r"[A-G]+[.。]?$", tight(rest.partition("\n")[0]))
            else (line, rest)
        )
    if kind == CHOICE:
        end = _end_of_letters(text)
        return (text[:end], text[end:].lstrip(" .。,，:：;；—–-")) if end else (None, text)
    words = plain(text)
    reasons = bool(_REASONING.search(words.replace("证明见", "").replace("证明略", "")))
    if kind == BLANK and tight(line) and not _REASONING.search(plain(line)) and not cues.subparts(text):
        return (line, rest) if reasons or len(words) > 120 else (text, "")
    if reasons:
        is_working = (
            not is_key or re.match(r"(?:\(\w\) ?)?(?:解|证明) ?:", words) or (words.count("=") > 5 and len(words) > 300)
        )
    else:  # a key has about one short line for each sub-question
        parts = max(len(cues.SUBPART.findall(masked(text))), 1)
        lines = sum(bool(line.strip()) for line in text.split("\n"))
        is_working = not is_key and (
            lines > parts or words.count("=") > parts + (parts > 1) or len(words) > 120 * parts
        )
    return (None, text) if is_working else (text, "")


def _end_of_letters(text: str) -> int:
    """Where the key ends in "C because ...", or 0. "A. is wrong, since ..." and "A、B 错误" start with no key."""
    line = text.partition("\n")[0]
    for gap in re.finditer(rf"\s+|[.。,:;—–(]|(?=[{CJK}])", masked(line)[:40]):
        after = narrow(line[gap.start() :])
        discusses = re.match(
            r"\s*(?:选?项|[、,和与]?\s*[A-G](?![a-z])[\s、,]*(?:$|[A-G、正错项均都选])|正确|错|对|点|[a-z]|[、或/])",
            after,
        )
        goes_on = re.match(r"\W*[A-G](?!\w)", after) and not verdicts(after[:8])
        if (
            cues.letters_of(line[: gap.start()])
            and not (discusses or goes_on)
            and not (after[:1] in ".:," and verdicts(text))
        ):
            return gap.start()
    return 0


def key_parts(key: str, question: str) -> list[str]:
    """One string for each sub-question, or for each blank where there are none."""
    key = cues.without_points(_MODULE.sub("", without_images(key)))
    for mark in reversed(cues.step_marks(key)):
        key = cues.text_before(key, mark) + key[mark.end :] if mark.has_leader else key
    key = re.sub(r"^\s*[(（]1[)）](?=\s*[(（]1[)）])", "", key)  # printed twice
    key = re.sub(r"(\\frac\{\d+\}\{\d+\}\$)/(?=\d+\.\d)", r"\1 或 ", key)  # and then as a decimal
    if not tight(key) or (_NO_KEY.fullmatch(tight(key)) and re.search("[见略]|ee", key)):
        return []
    view = masked(key)
    cuts = max((_labels(view, numbers) for numbers in (range(1, 30), cues.asked_parts(question))), key=len)
    if len(cuts) > 1 and not tight(key[: cuts[0].start()]):
        ends = [found.start() for found in cuts[1:]] + [len(key)]
        parts = [key[found.end() : end] for found, end in zip(cuts, ends, strict=True)]
        # Left whole: "(1)(2)", a choice among numbered statements, and a part whose number is inside a formula.
        if not all(map(_trimmed, parts)) or f"({len(parts) + 1})" in narrow(parts[-1]):
            parts = [key]
    elif len(circled := cues.split_outside_formulas(key, _CIRCLED)) > 2 and not circled[0]:
        parts = circled[1:]
    else:
        parts = [key]
        blanks = 0 if cues.SUBPART.search(view) and cues.subparts(question) else len(BLANK_MARK.findall(question))
        for separator in (";", ",", r"\s+"):
            split = [part for part in cues.split_outside_formulas(key, re.compile(separator)) if _trimmed(part)]
            if len(split) == blanks > 1 and all(part.count("(") == part.count(")") for part in split):
                parts = split
                break
    return [part for part in map(_trimmed, parts) if part]


def _labels(key: str, numbers: Sequence[int]) -> list[re.Match[str]]:
    """Those of these parts, for as long as they follow in order."""
    labels: list[re.Match[str]] = []
    for found in cues.SUBPART.finditer(key):
        follows_name = re.search(r"(?:(?<![A-Za-z])[fghy]|[由问])$", key[max(found.start() - 2, 0) : found.start()])
        if len(labels) < len(numbers) and cues.part_index(found[1]) == numbers[len(labels)] and not follows_name:
            labels.append(found)
    return labels


def _trimmed(part: str) -> str:
    part = re.sub(r"^(?:\s|\$\\q?quad\$|[:：、]|[.．](?![\d.]))+", "", part).strip().rstrip(" ;；,，。．")
    part = re.sub(r"^\$\\q?quad\s+", "$", part)
    return part if part.endswith(("\\right.", "..")) else part.removesuffix(".").rstrip()


def conclusions(solution: str) -> list[str]:
    """The options that the solution chooses, as in 故选 C, each time that it does."""
    lines = _WRAPPED.sub("", "\n".join(filter(None, map(tight, solution.split("\n"))))).split("\n")
    found = [match[1] for line in lines for match in _CHOSEN.finditer(line)]
    found = found or re.findall(r"^选 ?([A-G]+)(?: |$)", plain(solution[:40]))
    return list(filter(None, map(cues.letters_of, found)))


def verdicts(solution: str) -> dict[str, bool]:
    """Whether the solution calls each option right or wrong."""
    said: dict[str, bool] = {}
    for found in _VERDICT.finditer(tight(solution)):
        said |= dict.fromkeys(re.findall("[A-G]", found[1]), found[2] in ("正确", "对"))
    return said


def concluded_parts(solution: str, question: str) -> list[str]:
    """The final answers, where the solution states them under 故答案为 or 答, and for every sub-question."""
    found = list(_FINAL.finditer(narrow(solution)))
    ends = [match.start() for match in found[1:]] + [len(solution)]
    finals = [
        re.split(r"【|\n\s*(?:考点|点评)", solution[match.end() : end].strip())[0]
        for match, end in zip(found, ends, strict=False)
    ]
    expected = max(len(cues.asked_parts(question)), 1)
    if len(finals) == 1:
        if not cues.SUBPART.match(plain(finals[0])) and not found[0][0].strip().startswith("答"):
            finals[0] = finals[0].split("\n\n")[0]
        parts = key_parts(finals[0], question)
        return parts if len(parts) >= expected or len(cues.SUBPART.findall(plain(finals[0]))) >= expected else []
    # One conclusion closes each sub-question, and ends with its paragraph or its sentence.
    parts = [_trimmed(_END_OF_CONCLUSION.split(final)[0]) for final in finals]
    in_step = all(cues.SUBPART.search(narrow(final)) for final in finals[:-1])
    return parts if len(parts) == expected and all(parts) and in_step else []


def filled_in(question: str, repeat: str) -> list[str]:
    """What stands in the blanks of a question where the answers repeat it, if all its other words are the same."""
    words, repeat = (re.sub(r"</?u>", " ", without_images(text)).strip(" \n.．。") for text in (question, repeat))
    around = [re.sub(r"[\s_]", "", text) for text in BLANK_MARK.split(words)]
    if not 1 < len(around) < 6 or len(words) > 600 or not all(around[:-1]):
        return []
    found = re.fullmatch("(.+?)".join(r"\s*".join(map(re.escape, text)) for text in around), repeat, re.DOTALL)
    parts = [part.strip("_ \u3000\xa0") for part in found.groups()] if found else []
    return parts if all(part and "\n" not in part and not broken_formula(part) for part in parts) else []


# Settling the key, with a flag for whatever disagrees or cannot be read.


_ECHO = 50  # letters
_EMPTY_PART = re.compile(r"(?<!\))\(\d\)[;,.。]+(?:\(\d\)|$)|[^\d)]\(\d\)\(\d\).|;;")
_WORKS = re.compile(r"[\d=<>$∵∴⊥∥]|因为|所以|由于|[得故则]|\b(?:[Ss]ince|so|[Hh]ence|[Bb]ecause|[Bb]y)\b")
_TO_THE_MARKER = re.compile(r"每[空问处个]\d分|[给扣]\d分|[得共计]\d+分\)?$|[.…]{3}\d+分")
_NOT_OF_A_KEY = re.compile("考生|小题|试[卷题]|答题卡|参考答案|评分|故选|【|\\[[一-鿿]{4,}\\]$")


def settle_letters(draft: Draft, keys: Sequence[str]) -> None:
    stated = list(dict.fromkeys(filter(None, map(cues.letters_of, keys))))
    chosen = conclusions(draft.solution)
    concluded = chosen[-1] if chosen else ""
    if len(stated) > 1:
        draft.flag("key_conflict", f"the paper gives different keys: {' and '.join(stated)}")
    elif stated:
        draft.answer, draft.answer_from = stated, "key"
        said = verdicts(draft.solution)
        sides = [{letter for letter in said if said[letter] is side} for side in (True, False)]
        if concluded and concluded != stated[0]:
            draft.flag("key_conflict", f"the key says {stated[0]}, but the solution concludes {concluded}")
        elif not concluded and len(said) >= max(len(cues.options(draft.text)), 4) and set(stated[0]) not in sides:
            right = "".join(sorted(sides[0])) or "no option"
            draft.flag("key_conflict", f"the key says {stated[0]}, but the solution calls {right} right")
    elif any(not set(earlier) <= set(concluded) for earlier in chosen):
        draft.flag("key_conflict", f"the solution concludes {' and '.join(dict.fromkeys(chosen))}")
    elif concluded:
        draft.answer, draft.answer_from = [concluded], "solution"


def settle_parts(draft: Draft, keys: Sequence[str], solution: str) -> None:
    """`solution` still has its pictures."""
    stated = [parts for key in keys if (parts := key_parts(key, draft.text))]
    concluded = concluded_parts(without_images(draft.solution), draft.text)
    # A picture in the solution matters where it is in the conclusion, or where all of the solution is the key.
    has_hole = concluded != concluded_parts(IMAGE.sub("\ufffc", draft.solution), draft.text)
    has_hole = has_hole if concluded else has_formula_picture(solution)
    pictured = any(IMAGE.search(key) for key in keys[:1]) or (not stated and has_hole)
    if pictured:
        draft.flag("unreadable_key", "a formula or a drawing in its answer is a picture")
    if stated and _is_only_markup(tight("".join(stated[0])), pictured):
        stated = []
        draft.flag("unreadable_key", "its key has nothing but numbering or markup")
    draft.answer = stated[0] if stated else concluded
    draft.answer_from = "key" if stated else "solution" if concluded else ""
    words = tight(" ".join(draft.answer))
    if not pictured and _EMPTY_PART.search(words):
        draft.flag("incomplete_key", "a part of the key is empty")
    if words.startswith("(1)") and "(2)" not in words and not cues.subparts(draft.text):
        draft.flag("incomplete_key", "the key is that of a first part, so a second may be missing here and in the text")
    asked_words = essence(draft.text)[:_ECHO]
    if len(asked_words) == _ECHO and ratio(asked_words, essence(words)[:_ECHO]) > 85:
        draft.flag("unreadable_key", "its key repeats the question")
    elif any(re.match(r"_{5}(?!.*\d_)", tight(part)) for part in draft.answer):
        draft.flag("unreadable_key", "its key is a line to write on")
    elif _NOT_OF_A_KEY.search(words):
        draft.flag("unreadable_key", "its key runs on into a heading, a notice or a solution")
    elif _TO_THE_MARKER.search(re.sub(r"\([^()]*(?:合理|均可|也可|同样给分|也给分)[^()]*\)", "", words)):
        draft.flag("unreadable_key", "its key holds a note to the marker")
    if any(re.search(rf"[\s;]{draft.printed + 1}[.、](?:\s|$)", masked(part)) for part in draft.answer):
        draft.flag("unreadable_key", f"its key may run on into that of question {draft.printed + 1}")
    if not stated:
        return
    ours = essence("".join(stated[0]))
    if any(essence("".join(other)) != ours or _signs(other) != _signs(stated[0]) for other in stated[1:]):
        draft.flag("key_conflict", "the paper gives different keys: " + " and ".join(map(_brief, stated)))
    elif draft.kind == BLANK and concluded and _differ(stated[0], concluded):
        draft.flag("key_conflict", f"the key says {_brief(stated[0])}, but the solution concludes {_brief(concluded)}")
    if draft.kind == BLANK and len(draft.answer) == 1 and BLANK_MARK.match(keys[0].strip("$ ")):
        if len(BLANK_MARK.findall(draft.text)) > 1:
            draft.flag("incomplete_key", "the key seems to lack the answer to one of the blanks")
    elif (given := _parts_given(draft.answer)) < len(asked := cues.asked_parts(draft.text)):
        draft.flag("incomplete_key", f"the key answers {given} of {len(asked)} parts")


def is_worked(solution: str) -> bool:
    """Whether a solution says more than "omitted", or than the name of its topic."""
    words = tight(solution)
    says_something = not _NO_KEY.fullmatch(words) and (len(essence(words)) > 3 or "=" in words)
    return says_something and (len(words) > 40 or bool(_WORKS.search(without_images(solution))))


def unanswered_parts(draft: Draft) -> list[int]:
    """The sub-questions that have no key, or one that points to the solution, and that the solution leaves out too."""
    asked = cues.asked_parts(draft.text)
    if draft.kind == CHOICE or len(draft.answer) not in (0, max(len(asked), 1)):
        return []
    if len(asked) < 2:
        return [1] if draft.answer and _is_pointer(draft.answer[0]) and not is_worked(draft.solution) else []
    keys = zip(asked, draft.answer or [""] * len(asked), strict=True)
    return [part for part, key in keys if _is_pointer(key) and part not in _worked_parts(draft.solution, asked)]


def _is_pointer(key: str) -> bool:
    return bool(_NO_KEY.fullmatch(tight(key)))


def _worked_parts(solution: str, asked: Sequence[int]) -> list[int]:
    """A solution need not label its first part. It may also follow the working that stands under the key's label."""
    worked = set()
    for text in {solution, solution.partition("【")[0]}:
        parts = cues.split_parts(text, asked)
        texts = {number: text[part.text_start : part.end] for number, part in parts.items()}
        if parts and asked[0] not in parts and is_worked(first := text[: min(part.start for part in parts.values())]):
            texts[asked[0]] = first
        worked |= {number for number, words in texts.items() if essence(words) and not _is_pointer(words)}
    return sorted(worked)


def _is_only_markup(key: str, pictured: bool) -> bool:
    names_statements = not pictured and re.fullmatch(r"(?:\(\d\)[,、]?)+", key)
    return not names_statements and not re.search(r"[^\s;,.。:、_\\]", cues.SUBPART.sub("", key))


def _parts_given(key: Sequence[str]) -> int:
    """By its parts' numbers or, where it has none, by the most parts that its punctuation allows."""
    words = plain(" ; ".join(key))
    if key[1:]:
        return len(key)
    if cues.SUBPART.match(words):
        return len(set(cues.SUBPART.findall(words)))
    return max(len(re.split(r"[; ]+", words)), sum(len(part) < 9 for part in re.split("[;,、]", words)))


def _brief(parts: Sequence[str]) -> str:
    words = plain("; ".join(parts))
    return words if len(words) < 60 else f"{words[:57]}..."


def _signs(parts: Sequence[str]) -> int:
    return sum(part.count("-") + part.count("−") for part in parts)


def _differ(key: Sequence[str], conclusion: Sequence[str]) -> bool:
    """Only the figures are compared: the two are often worded differently."""
    ours, theirs = (set(re.findall(r"-?\d+", "".join(parts).replace(" ", ""))) for parts in (key, conclusion))
    return bool(ours and theirs) and not (ours <= theirs or theirs <= ours)


# A teacher's edition prints the key inside the question. It must not reach the solver.


_BRACKETED = re.compile(
    rf"(?:(?<=[{CJK}\s=$?])(?<![图项点体]))\((\s*\$?(?:\\mathrm\{{)?[A-G](?: ?[A-G]){{0,4}}\}}?\$?\s*)\)"
    r"(?=[.。]?[ \t]*(?:$|A[.、]))",
    re.MULTILINE,
)
_UNDERLINED = re.compile(
    r"<u>(.{1,200}?)</u>|(?<![_\\])(?:\\?_){2,40}([^_\n]{1,80}?)(?:\\?_){2,}|\$?\\underline\{((?:[^{}]|\{[^{}]*\})+)\}\$?"
)
_TICKED = re.compile(
    r"(?:^|(?<=\s))\(?([A-Ga-e])[.、)](?:(?!\s\(?[A-G][.、)]).)*?"
    r"( *(?:[(\[] ?(?i:correct(?: answer| option)?|right answer|ans(?:wer)?|正确答案) ?[)\]]|[✓✔☑]))",
    re.MULTILINE,
)
_ON_THE_LINE = re.compile(r"(?<=[^\s>]) ?<u> ?([A-G]{1,4}) ?</u>(?=[.。]?$)", re.MULTILINE)
_GAP = "______"


def take_printed_letters(draft: Draft) -> str:
    """Take out the ticks beside options, or the letters of a stem that ends with "( B )" or "_B_", and return them."""
    view = narrow(draft.text)
    if ticked := list(_TICKED.finditer(view)):
        for tick in reversed(ticked):
            draft.text = draft.text[: tick.start(2)] + draft.text[tick.end(2) :]
        draft.shows_key = True
        return letters_of("".join(tick[1].upper() for tick in ticked))
    if (written := _ON_THE_LINE.search(view)) and not cues.options(view[: written.start()]):
        draft.text, draft.shows_key = f"{draft.text[: written.start()]}{_GAP}{draft.text[written.end() :]}", True
        return letters_of(written[1])
    options = re.search(r"(?m)(?:^|\s)(?:A[.、]|\(A\)\s*\S)", view)
    found = _BRACKETED.search(view)
    if (
        not found
        or not options
        or found.end() > options.start() + 1
        or not view[: found.start()].split("\n")[-1].strip()
    ):
        return ""
    draft.text = f"{draft.text[: found.start(1)]} {draft.text[found.end(1) :]}"
    draft.shows_key = True
    return letters_of(found[1])


def blank_out_key(draft: Draft) -> None:
    """Where the key is written into the question's blanks, make them blanks again."""
    fillings = {tight(one) for part in draft.answer for one in [part, *re.split("[;；,，、 ]", part)]}

    def emptied(found: re.Match[str]) -> str:
        filling = tight(found[1] or found[2] or found[3])
        if not filling or filling not in fillings or found[0].count("$") % 2:
            return found[0]
        return _GAP

    text = _UNDERLINED.sub(emptied, draft.text)
    if not BLANK_MARK.search(text):
        for part in draft.answer:
            written = (
                rf"(?:(?<=[为是=＝])|(?<=等于)|(?<= is))[ \u3000_]*{re.escape(part)}[ \u3000_]*(?=[.。．;；]?[ \t]*$)"
            )
            text = re.sub(written, _GAP, text, flags=re.MULTILINE)
    if text != draft.text:
        draft.text, draft.shows_key = text, True
        draft.flag("key_in_question", "the key was printed in the question and is blanked out; check that none is left")
    elif re.search(r"__ ?!\[\]\(#\d+\) ?__", text) or (not BLANK_MARK.search(text) and _is_filled_in(draft)):
        draft.shows_key = True
        draft.flag("key_in_question", "its blanks seem to be filled in with the key")


def _is_filled_in(draft: Draft) -> bool:
    words = tight(draft.text)
    if (draft.kind == BLANK and "<u>" in draft.text) or any(
        words.rstrip(".。").endswith(f"{sign}{tight(part)}") for part in draft.answer for sign in "为是="
    ):
        return True
    stated = [*draft.answer, *re.findall("故答案[为是]:?([^\n]+)", narrow(draft.solution))]
    fillings = {tight(one).strip(".。") for part in stated for one in narrow(part).split(";")} - {""}
    filled = [one for one in fillings if re.search(f"[为是=:]{re.escape(one)}(?:$|[.。;,(])", words)]
    return len(filled) > 1 and len(filled) * 4 > len(fillings)


def check_red_print(draft: Draft, lines: Sequence[str]) -> None:
    """A converter marks red print, in which teachers give answers. `lines` are as it wrote them."""
    words = essence(draft.text)
    for line in lines_in(draft.question_lines):
        if any(essence(red) and essence(red) in words for red in re.findall("<mark>(.*?)</mark>", lines[line - 1])):
            draft.shows_key = True
            draft.flag("key_in_question", f"line {line} has red print, which may give its key away")
            return
