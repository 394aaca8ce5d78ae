"""SymbolBench's prompts, in English and Chinese, with examples for the emoji."""

import itertools

from ...errors import InputError
from ...records import Paper, Picture, Prompt, Question
from .characters import plain
from .items import MARKING, PAIRS, SENTENCE

_TASKS = {
    "en": {
        MARKING: "Copy the sentence in the picture. Write X in place of each character that does not exist, and "
        "leave every other character as it is written. Reply with the sentence alone.",
        PAIRS: "Some characters in the pictured sentence may be real characters used in place of the right ones. "
        'List them as JSON, [{"wrong": "...", "right": "..."}], or [] if there are none. Reply with the JSON alone.',
        SENTENCE: "Correct every wrongly written character in the pictured sentence, and change nothing else. "
        "Reply with the corrected sentence alone.",
        "chemistry": "Count the atoms of each element in the structure in the picture. End with the counts in a "
        r"box, in the form \boxed{C: 2, H: 6, O: 1}.",
        "physics": r"Answer the multiple-choice question, using the diagram. End with the letter in \boxed{}.",
        "math": r"Solve the problem. End with the final answer in \boxed{}.",
        "culture": r"The emoji spell {target}, by their meanings or their sounds. End with it in \boxed{}.",
    },
    "zh": {
        MARKING: "请抄写图中的句子。凡是不存在的字，用 X 代替；其余的字照原样抄写。只回复这个句子。",
        PAIRS: '图中的句子可能有别字。请用 JSON 列出，格式为 [{"wrong": "别字", "right": "正字"}]，没有则回复 []。'
        "只回复 JSON。",
        SENTENCE: "请改正图中句子里所有的错别字，其余内容不要改动。只回复改正后的句子。",
        "chemistry": r"请数出图中结构里每种元素的原子个数，最后按 \boxed{C: 2, H: 6, O: 1} 的格式给出结果。",
        "physics": r"请结合图示回答这道选择题，最后把选项字母写在 \boxed{} 里。",
        "math": r"请解答这道题，最后把答案写在 \boxed{} 里。",
        "culture": r"这些表情符号用含义或读音表示{target}。请猜出它，最后把它写在 \boxed{} 里。",
    },
}
# By the words in a subset's name; the first that fits counts.
_TARGETS = (
    (("chinese", "4"), {"en": "a Chinese idiom of four characters", "zh": "一个四字成语"}),
    (("chinese",), {"en": "a Chinese idiom", "zh": "一个中文成语或俗语"}),
    (("english", "word"), {"en": "an English word", "zh": "一个英文单词"}),
    (("english",), {"en": "an English idiom", "zh": "一条英文习语"}),
    ((), {"en": "a Chinese or English idiom or word", "zh": "一个中文或英文的成语或单词"}),
)
_LABELS = {"en": ("Example:", "Answer: ", "Now this one:"), "zh": ("示例：", "答案：", "现在请回答：")}


def examples_for(question: Question, paper: Paper, shots: int) -> list[Question]:
    """The first questions of the same subset that do not give this one's answer away."""
    if question.subject != "culture" or not shots:
        return []
    others = (
        other
        for other in paper.questions
        if (other.subject, other.extra["culture_subset"]) == ("culture", question.extra["culture_subset"])
        and plain(other.answer[0]).casefold() != plain(question.answer[0]).casefold()
        and (other.text, other.images) != (question.text, question.images)
    )
    examples = list(itertools.islice(others, shots))
    if len(examples) < shots:
        raise InputError(f"--shot {shots}: the subset of {question.id} has only {len(examples)} others. Give fewer.")
    return examples


def build_prompt(question: Question, examples: list[Question], subset: str, language: str) -> Prompt:
    target = next(names for words, names in _TARGETS if all(word in subset.lower() for word in words))
    task = _TASKS[language][question.extra["task"]].replace("{target}", target[language])
    example, answer, now = _LABELS[language]
    parts: list[str | Picture] = [task]
    for other in examples:
        parts += [example, *_shown(other), rf"{answer}\boxed{{{other.answer[0]}}}"]
    merged: list[str | Picture] = []
    for part in [*parts, *([now] if examples else []), *_shown(question)]:
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += f"\n\n{part}"
        else:
            merged.append(part)
    return Prompt("", tuple(merged))


def _shown(question: Question) -> list[str | Picture]:
    return [*(Picture((path,)) for path in question.images), *filter(None, [question.text])]
