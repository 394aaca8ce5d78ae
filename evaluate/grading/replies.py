"""Decides which part of a model's text is its answer, for solvers and judges alike.

Thinking is not the answer, and nor is anything after the model's turn has ended. The formats are those of the models'
chat templates and of vLLM's reasoning parsers.
"""

import functools
import re
from collections.abc import Iterator
from itertools import islice

from .markup import plain, squeeze

_THINK_TAG = r"(?i:(?:seed:|mm:|ifm\|)?think(?:ing|_fast|_faster|:\w{1,16})?|thought)>"
_HARMONY = r"(?:<\|start\|>(?!user|system)[^<\n]{0,60})?<\|channel\|> ?"
_MESSAGE = r"(?:[^<\n]{0,60}(?:<\|constrain\|>[^<\n]{0,20})?<\|message\|>)?"
_MUSE = r"(?:<\|start\|>assistant)? ?to="
_INKLING = r"(?:<\|message_model\|>)?<\|content_"
_NOT_A_WORD_OF_PROSE = r"(?=[^\sa-z:,.;)-])"  # "analysisWe need", as harmony reads without its special tokens
_OPENS_THINKING = (
    f"<{_THINK_TAG}",  # DeepSeek, Qwen, GLM, Seed, MiniMax, Hunyuan, EXAONE and most others
    rf"{_HARMONY}(?:analysis|commentary){_MESSAGE}",  # gpt-oss
    rf"\A\s{{0,9}}(?:assistant)?analysis{_NOT_A_WORD_OF_PROSE}|assistant(?:analysis|commentary)",
    r"(?:<\|channel>|<unused94>)(?:thought\n?)?|\A\s{0,9}thought\n",  # Gemma
    r"◁think▷|<\|open\|> ?think ?<\|sep\|>",  # Kimi
    rf"{_MUSE}self<\|message\|>|{_INKLING}thinking\|>",
    r"\[THINK\]|<\|(?:START_THINKING|begin_of_thought|inner_prefix|plamo:begin_think:plamo)\|>|\[unused16\]|<ctrl1>",
    r"<\|im_start\|>think\b|\A\s{0,9}<reasoning>",
)
_CLOSES_THINKING = (
    f"</{_THINK_TAG}",
    r"<channel\|>|<unused95>|◁/think▷|<\|close\|> ?think ?<\|sep\|>",
    r"\[/THINK\]|<\|(?:END_THINKING|end_of_thought|inner_suffix|plamo:end_think:plamo)\|>|\[unused17\]|<ctrl2>",
)
_OPENS_ANSWER = (
    rf"{_HARMONY}final{_MESSAGE}|assistantfinal|\Afinal{_NOT_A_WORD_OF_PROSE}",
    rf"{_MUSE}user<\|message\|>|{_INKLING}text\|>|<\|im_start\|>answer\b",
)
_ENDS_MESSAGE = r"<\|(?:end|eom|call|end_message)\|>"  # one turn may have several messages
_NEXT_MESSAGE = re.compile(r"\s{0,9}<\|(?:start\|>(?!user|system)|channel\|>|message_model\|>)")
_STOP_TOKEN = (
    r"</s>|<(?:eos|end_of_turn|seed:eos|turn\|)>|\[\|endofturn\|\]|\[unused10\]|<\|close\|>message<\|sep\|>"
    r"|<[|｜](?:im_end|eot|eot_id|eom_id|return|endoftext|END_OF_TURN_TOKEN|end[_▁]of[_▁](?:text|turn|sentence))[|｜]>"
)
_TURN_OF = r"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>|<\|turn>)"
_USER_TURN = rf"{_TURN_OF}(?:user|system)\b|<[|｜](?:[Uu]ser|system|observation)[|｜]>|\[INST\]"
_MODEL_TURN = rf"{_TURN_OF}(?:assistant|model)\b(?:<\|end_header_id\|>)?|<[|｜][Aa]ssistant[|｜]>|\[/INST\]"
_WRAPPER = (
    r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution|begin_of_text)\|>|</?response>|<bos>|<pad>"
    r"|<\|(?:open|close)\|>response<\|sep\|>|<｜begin▁of▁sentence｜>|\A<s>"
)
_MARKER = re.compile(
    rf"(?P<opens>{'|'.join(_OPENS_THINKING)})|(?P<closes>{'|'.join(_CLOSES_THINKING)})"
    rf"|(?P<answers>{'|'.join(_OPENS_ANSWER)})|(?P<closes_if_open></reasoning>)|(?P<ends_message>{_ENDS_MESSAGE})"
    rf"|(?P<struck_out>(?!\A)<s>[^<]{{0,200}}</s>)|(?P<stops>{_STOP_TOKEN})|(?P<user>{_USER_TURN})"
)
# Searching for each of these by itself is many times faster than for the markers themselves.
_TOKEN_BEGINNINGS = (re.compile(r"<[|｜/A-Za-z]"), re.compile(r"\[[/|TIu]"))
_BEGINNINGS = (*_TOKEN_BEGINNINGS, *map(re.compile, ("◁", "assistant", "to=")))
_SPECIAL_TOKEN = re.compile(f"{_STOP_TOKEN}|{_ENDS_MESSAGE}|{_USER_TURN}|{_MODEL_TURN}|{_WRAPPER}")
_ECHOED_PROMPT = re.compile(rf"(?:{_WRAPPER}|\s){{0,4}}(?:{_USER_TURN}).*?(?:{_MODEL_TURN})", re.DOTALL)
# Any model may begin with these words, so they count only when both are there.
_GRANITE = re.compile(r"\s*Here(?:'s| is) my thought process:(.*?)Here(?:'s| is) my response:", re.DOTALL)

# A byte-level tokenizer writes each byte that cannot be printed as one of the characters from U+0100 on.
_UNPRINTABLE_BYTES = [*range(33), *range(127, 161), 173]
_BYTE_OF = {0x100 + place: byte for place, byte in enumerate(_UNPRINTABLE_BYTES)}

_HEADING = re.compile(
    r"\n[ #*\[【]{0,6}(?:(?:(?:Next|New|Another) [Qq]uestion|Question|Problem|Exercise|Instruction|Q|问题|题目|下一题)"
    r" ?(?P<number>\d*)(?:\*{0,2}[:：]|[\]】])|(?P<role>(?:Human|User|USER)[:：]|user(?=\n)))"
    r"[\s*]{0,6}(?P<text>.{0,200})"
)
_GLUED_ROLE = re.compile(r"Human: (?<=[.。$\]}]Human: )")  # where the server has removed the stop token before it
_GIVES_AN_ANSWER = re.compile(
    r"\\boxed|故选|#### ?-?\d|</answer>|[Aa]nswer\**[:：]|答案[:：】]|(?:[Aa]nswer is\b|答案[是为]).*\s*\Z"
)
_BARE_ANSWER = re.compile(r"\W{0,9}(?:[A-J]{1,4}|\d[\d.,/]{0,20})\W{0,9}")
# After a heading, these go on with the same question: "Question: (2) ...", "Problem: this ignores friction".
_GOES_ON = re.compile(
    r"\A(?:[(（]\w{1,3}[)）]|[①-⑳a-z]|Part |第.{1,3}[问空]|(?:\w+ ){0,2}(?i:this|that|it|my|our|we|I)\b|[这我])"
    r"|(?i:\b(?:above|previous|earlier|mistake|wrong)\b)|上[述面]|以上|前面|刚才|有误|忽略|遗漏"
)
_NEARBY = 300
_MOST_HEADINGS = 40


@functools.lru_cache(maxsize=16)  # the rules and the judges ask in turn
def answer_text(text: str, question: str = "") -> str:
    """The text without its thinking, and without whatever follows a stop token or a made-up next question.

    If there is nothing to drop, it comes back byte for byte, since stored votes are found by it. With `question`, a
    reply may repeat that question after a first answer, and go on.
    """
    while (answer := _first_turn(split_thinking(text)[1], question)) != text:
        text = answer
    return text


def split_thinking(text: str) -> tuple[str, str]:
    """(thinking, answer). Only the markers between them are lost, and text without any comes back as it is.

    Thinking that is never closed runs to the end. What follows the end of the turn stays where it is.
    """
    text = _with_bytes_decoded(text)
    if granite := _GRANITE.match(text):
        return granite[1].strip(), text[granite.end() :].strip()
    thinking: list[str] = []
    answer: list[str] = []
    is_thinking = is_answering = False
    position = 0
    for marker in _markers(text, _start_of_turn(text)):
        kind = marker.lastgroup
        if kind == "ends_message" and not is_thinking and (is_answering or not _NEXT_MESSAGE.match(text, marker.end())):
            kind = "stops"
        if kind in ("stops", "user"):
            break
        if kind == "struck_out" or (kind == "closes_if_open" and not is_thinking):
            continue
        (thinking if is_thinking else answer).append(text[position : marker.start()])
        if kind != "opens" and not is_thinking:  # the chat template held the opening marker
            thinking += answer
            answer = []
        is_thinking, is_answering, position = kind == "opens", kind == "answers", marker.end()
    if not position:
        return "", text
    (thinking if is_thinking else answer).append(text[position:])
    return _join(thinking), _join(answer)


def without_special_tokens(answer: str) -> str:
    """For the rules, which would take `<|im_end|>` after a box for a remark."""
    return _SPECIAL_TOKEN.sub("\n", answer) if any(one.search(answer) for one in _TOKEN_BEGINNINGS) else answer


def may_run_on(answer: str, question: str) -> bool:
    """Whether `answer_text` left a heading, such as "Question 2:", that may open a question of the model's own."""
    return any(not _repeats(heading, question) for heading in _headings(answer))


def _first_turn(answer: str, question: str) -> str:
    start = _start_of_turn(answer)
    ends = (one for one in _markers(answer, start) if one.lastgroup in ("stops", "user", "ends_message"))
    if (end := next(ends, None)) and without_special_tokens(answer[end.start() :]).strip():
        answer = answer[: end.start()].rstrip()
    if _ECHOED_PROMPT.match(answer):
        return answer[start:].lstrip()
    if role := _GLUED_ROLE.search(answer):
        answer = answer[: role.start()]
    for heading in _headings("\n" + answer):
        before = answer[: max(0, heading.start() - 1)]
        if heading["role"]:
            if before.strip():
                return before.rstrip()
        elif not (_GIVES_AN_ANSWER.search(before[-_NEARBY:]) or _BARE_ANSWER.fullmatch(before)):
            break  # a reply that has such a heading before any answer may give one to each sub-question
        elif not (heading["number"] or _GOES_ON.search(heading["text"]) or _repeats(heading, question)):
            return before.rstrip()
    return answer


def _markers(text: str, position: int) -> Iterator[re.Match[str]]:
    places = {found.start() for beginning in _BEGINNINGS for found in beginning.finditer(text, position)}
    for place in sorted({position, *places}):
        if place >= position and (marker := _MARKER.match(text, place)):
            yield marker
            position = marker.end()


def _start_of_turn(text: str) -> int:
    """After a copy of the prompt or after padding, which both come of decoding the input with the output."""
    start = _ECHOED_PROMPT.match(text) or re.match(rf"(?:\s{{0,9}}(?:{_STOP_TOKEN}))*", text)
    return start.end() if start else 0


def _headings(text: str) -> list[re.Match[str]]:
    return list(islice(_HEADING.finditer(text), _MOST_HEADINGS))


def _repeats(heading: re.Match[str], question: str) -> bool:
    words = squeeze(plain(heading["text"])).strip("*")[:40]
    return bool(words) and words in squeeze(plain(question))


def _with_bytes_decoded(text: str) -> str:
    """A server with the wrong tokenizer sends "Answer:ĠB" for "Answer: B"."""
    if " " in text or "\n" in text or not ("Ġ" in text or "Ċ" in text):
        return text
    return re.sub("[!-~¡-Ń]+", lambda run: run[0].translate(_BYTE_OF).encode("latin-1").decode(errors="replace"), text)


def _join(pieces: list[str]) -> str:
    return "\n".join(piece.strip() for piece in pieces if piece.strip())
