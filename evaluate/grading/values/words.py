"""Answers that are read, not computed: words, option letters, numbered statements and genotypes."""

import re
import unicodedata

from ..markup import squeeze
from ..verdict import Context, Verdict

# On each line, words between bars mean the same, and words between spaces exclude each other.
_SCALES = """
增大|变大|增加|increase|increases 减小|变小|减少|decrease|decreases 不变|保持不变|unchanged
升高|上升 降低|下降 不变|保持不变
>|大于 <|小于 =|等于
高于 低于 等于
偏大|偏高 偏小|偏低 无影响
向左|方向向左|left 向右|方向向右|right
向上|方向向上|up|upward|upwards 向下|方向向下|down|downward|downwards
顺时针|clockwise 逆时针|counterclockwise|anticlockwise
吸热|吸热反应 放热|放热反应
正极 负极
正|正电 负|负电
充分不必要|充分不必要条件 必要不充分|必要不充分条件 充要|充要条件|充分必要 既不充分也不必要|既不充分也不必要条件
阳极 阴极
显性|dominant 隐性|recessive
是|yes 否|不是|no
正确|true 错误|false
"""
_MEANINGS = [
    {word: place for place, synonyms in enumerate(line.split()) for word in synonyms.split("|")}
    for line in _SCALES.strip().split("\n")
]
_ENGLISH = re.compile(r"[A-Za-z][a-z]{4,}|[A-Za-z][a-z]+(?:[ -][A-Z]?[a-z]{2,})+")
_STATEMENTS = re.compile(r"(?:(?:[①-⑳]|\([1-9]\))(?:,|、|和|and)?)+")
_OPTIONS = re.compile(r"[A-E]{1,5}|[A-E](?:(?:,|、|和|and)[A-E]){1,4}|\([A-E]\)")
_ALLELE = r"([A-Za-z])(?:\^\{([A-Za-z+-]{1,2})\}|_\{(\d)\})?"
_GENOTYPE = re.compile(rf"(?:{_ALLELE}{_ALLELE})+")


def compare_words(key: str, answer: str, context: Context) -> Verdict | None:
    first, second = (squeeze(text).strip("\"“”'") for text in (key, answer))
    if first == second and "'" not in key + answer:
        return Verdict(True, "the same words")
    spoken = [word.lower() if word[1:].islower() else word for word in (first, second)]
    for meanings in _MEANINGS:
        if all(word in meanings for word in spoken) and not (
            context.subject == "chemistry" and "No" in (first, second)
        ):
            same = meanings[spoken[0]] == meanings[spoken[1]]
            return Verdict(same, "a word of the same meaning" if same else "a word that contradicts the key")
    if re.fullmatch(r"[\u4e00-\u9fff]{1,4}", min(spoken, key=len)) and max(spoken, key=len) == "不" + min(
        spoken, key=len
    ):
        return Verdict(False, "the negation of the key")
    are_words = all(_ENGLISH.fullmatch(text) and not _may_be_genes(squeeze(text)) for text in (key, answer))
    if are_words and first.lower() == second.lower() and re.search("[aeiou]", first[1:]):
        return Verdict(True, "the same words")
    return None


def compare_listed_options(key: str, answer: str, context: Context) -> Verdict | None:
    """The key "(b)", where the question lists (a) and (b), against "B" or a copy of that option."""
    letter = re.fullmatch(r"\(?([a-e])\)?", key)
    if not letter:
        return None
    listing, given = squeeze(context.wording).lower(), squeeze(answer).lower()
    options = dict(re.findall(r"\(([a-e])\)((?:(?!\([a-e]\)).)*)", listing))
    if letter[1] not in options or not options.keys() >= {"a", "b", "c"}:
        return None
    is_same = given in (letter[1], f"({letter[1]})", f"({letter[1]}){options[letter[1]]}".rstrip(".,;\\"))
    return Verdict(True, "the same option") if is_same else None


def compare_selections(key: str, answer: str, context: Context) -> Verdict | None:
    """Numbered statements or option letters. In another order they may be steps, so that is not decided."""
    key, answer = squeeze(key), squeeze(answer)
    if context.subject == "chemistry" and re.fullmatch("a?b?c?d?e?", key):  # elsewhere, ab is a current or a gamete
        key, answer = key.upper(), answer.upper() if re.fullmatch("[a-e,、和]+", answer) else answer
    if _STATEMENTS.fullmatch(key) and _STATEMENTS.fullmatch(answer):
        wanted, given = (
            re.findall(r"\d+", " ".join(unicodedata.normalize("NFKC", one) for one in text)) for text in (key, answer)
        )
    elif _OPTIONS.fullmatch(key) and _OPTIONS.fullmatch(answer):
        wanted, given = re.findall("[A-E]", key), re.findall("[A-E]", answer)
        if wanted != given and (context.is_math or len(set(wanted)) < len(wanted)):
            return Verdict(None, "letters that may name points, segments or genes")
    else:
        return None
    if wanted == given:
        return Verdict(True, "the same selection")
    if set(wanted) == set(given):
        return Verdict(None, "the key's selection in another order")
    return Verdict(False, "a different selection")


def compare_genotypes(key: str, answer: str, context: Context) -> Verdict | None:
    if context.subject in ("math", "physics", "chemistry"):
        return None
    wanted, given = _read_genotype(squeeze(key)), _read_genotype(squeeze(answer))
    if not wanted or not given:
        return None
    if sorted(wanted) == sorted(given):
        return Verdict(True, "the same genotype")
    if sorted(map(sorted, wanted)) == sorted(map(sorted, given)):
        return Verdict(None, "the same alleles, not in the conventional order")
    if {allele.lower() for pair in wanted for allele in pair} == {allele.lower() for pair in given for allele in pair}:
        return Verdict(False, "a different genotype")
    return Verdict(None, "a genotype in other letters")


def _may_be_genes(text: str) -> bool:
    return bool(_read_genotype(text) or re.fullmatch("[a-h]+", text.lower()))


def _read_genotype(text: str) -> list[tuple[str, str]] | None:
    """The two alleles of each gene."""
    if len(text) > 60 or not _GENOTYPE.fullmatch(text):
        return None
    alleles = [allele[0] for allele in re.finditer(_ALLELE, text)]
    pairs = list(zip(alleles[::2], alleles[1::2], strict=True))
    genes = [{first[0].lower(), second[0].lower()} for first, second in pairs]
    are_pairs = all(len(gene) == 1 or gene in ({"x", "y"}, {"z", "w"}) for gene in genes)
    return pairs if are_pairs and len({min(gene) for gene in genes}) == len(genes) else None
