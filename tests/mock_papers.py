"""Small invented papers, and views of what the rules make of them."""

from livek12bench.analyze.rules.checks import check_keys
from livek12bench.analyze.rules.parser import parse

HEAD = "# 数学试卷\n一、选择题（每小题5分）\n"
OPTIONS = "A. 1\nB. 2\nC. 3\nD. 4"


def read(text):
    parsed = parse(text.split("\n"))
    check_keys(parsed)
    return parsed


def stem(number):
    return f"在{chr(0x4E00 + 37 * number)}{chr(0x5E00 + 91 * number)}的情形下，所求的值是（ ）\n{OPTIONS}"


def choices(numbers, under=""):
    return "".join(f"{number}. {stem(number)}\n{under}\n" for number in numbers)


def codes(flags):
    return sorted(flag.partition(":")[0] for flag in flags)


def keys(parsed):
    return ["|".join(draft.answer) for draft in parsed.questions]


def flagged(parsed):
    return {draft.name: codes(draft.flags) for draft in parsed.questions if draft.flags}
