"""Compares answers that are read, not computed: words, selections, genotypes, chemical formulas and reactions."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from .markup import squeeze
from .verdict import Context, Unreadable, Verdict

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
∞|infinitelymany|无数个|无穷多个
"""
_MEANINGS = [
    {word: place for place, synonyms in enumerate(line.split()) for word in synonyms.split("|")}
    for line in _SCALES.strip().split("\n")
]
_ENGLISH = re.compile(r"[A-Za-z][a-z]{4,}|[A-Za-z][a-z]+(?:[ -][A-Z]?[a-z]{2,})+")
_NAMES_WHO = re.compile(
    r"([A-Z][a-z]{2,})(?!.*(?:\b(?:and|or|not|no|never|cannot|if|lose|loses|lost)\b|n't))(?: [a-z]+){1,8}"
)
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
    if (named := _NAMES_WHO.fullmatch(key)) and named[1] == answer and re.search(r"\b[Ww]ho\b", context.question):
        return Verdict(True, "the person whom the key names") if answer in context.question else None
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
    is_numbered = re.fullmatch("[①-⑨]{2,}", key) and re.fullmatch("[1-9](?:[,、][1-9])+", answer)
    if _STATEMENTS.fullmatch(key) and (is_numbered or _STATEMENTS.fullmatch(answer)):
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


# Chemistry. Equal composition proves nothing, since isomers share it

_ELEMENT_NAMES = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb "
    "Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au "
    "Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu"
)
_ELEMENTS = frozenset(_ELEMENT_NAMES.split())
_REACTION_CONDITION = r"((?:[^{}]|\{[^{}]*\})*)"
_SIGN = r"(=+|→|⇌|\\longequal)"
_ARROW = re.compile(
    rf"\\(?:overset|stackrel)\{{{_REACTION_CONDITION}\}}\{{{_SIGN}\}}"
    rf"|\\x(rightarrow|longequal|rightleftharpoons)(?:\[([^\]]*)\])?\{{{_REACTION_CONDITION}\}}"
    rf"|{_SIGN}(?:\[([^\]]*[Δ\u4e00-\u9fff][^\]]*)\])?"
)
_SPECIES = re.compile(
    r"(?P<count>\d{1,3}/[1-9]\d?|\d{1,3}(?:\.\d)?)?(?P<formula>[A-Z(\[][A-Za-z0-9()\[\]·]*?|e)"
    r"(?:\^(?P<charge>\d?[+-]))?(?P<notes>(?:\((?:s|l|g|aq|浓|稀|熔融|胶体)\)|[↑↓])*)"
)
_PIECE = re.compile(r"([A-Z][a-z]?|[)\]])(\d{0,3})|[(\[]")


@dataclass(frozen=True)
class _Species:
    count: Fraction
    formula: str
    charge: str
    notes: str  # its state, and the arrows for a gas or a precipitate


@dataclass(frozen=True)
class _Reaction:
    sides: tuple[dict[tuple[str, str], _Species], ...]
    is_reversible: bool
    conditions: frozenset[str]


def compare_chemistry(key: str, answer: str, context: Context) -> Verdict | None:
    if context.is_math or (context.subject == "physics" and not re.search(r"H_?\{?\d", key)):
        return None
    key, answer = squeeze(key), squeeze(answer)
    if _unlowered(key) == _unlowered(answer):
        return Verdict(True, "the same formula")
    try:
        if _ARROW.search(key):
            return _compare_reactions(_read_reaction(key), _read_reaction(answer))
        wanted = _read_species(key)
        if wanted.charge and _flat(key) == answer and not re.fullmatch(r"[A-Z][a-z]?\d", wanted.formula):
            return Verdict(True, "the same formula")  # SO42-, as typed without markup; O2- may be two ions
        return _compare_species(wanted, _read_species(answer))
    except Unreadable:
        return None


def _unlowered(text: str) -> str:
    """H_2O as H2O. A count before a charge, as in NH_4+, stays apart from it."""
    return re.sub(r"(?<=[A-Za-z)\]])_\{(\d+)\}(?![\d+-])", r"\1", text)


def _flat(text: str) -> str:
    return re.sub("[_^{}]", "", text)


def _compare_species(wanted: _Species, given: _Species) -> Verdict:
    if wanted == given:
        return Verdict(True, "the same formula")
    first, second = _composition(wanted.formula), _composition(given.formula)
    if wanted.formula == given.formula and wanted.charge and given.charge and wanted.charge != given.charge:
        return Verdict(False, "a different charge")
    if wanted.formula != given.formula and wanted.formula.lower() == given.formula.lower():
        return Verdict(False, "letter case makes it a different substance")
    # Another reagent may do as well, and P2O5 stands for P4O10, so only other proportions are plainly wrong.
    if first.keys() == second.keys() and len({Fraction(first[name], second[name]) for name in first}) > 1:
        is_mixture = "·" in wanted.formula + given.formula or len(first) > 2 or first.keys() == {"C", "H"}
        if not is_mixture or re.sub(r"\d", "", wanted.formula) == re.sub(r"\d", "", given.formula):
            return Verdict(False, "a different formula")
    return Verdict(None, "another formula, which may or may not be acceptable")


def _compare_reactions(wanted: _Reaction, given: _Reaction) -> Verdict:
    if [side.keys() for side in wanted.sides] != [side.keys() for side in given.sides]:
        return Verdict(None, "a reaction with other substances, or written another way")
    if not _is_balanced(wanted) or wanted.sides[0].keys() & wanted.sides[1].keys():
        return Verdict(None, "the key is not a balanced reaction")
    pairs = [(one[name], other[name]) for one, other in zip(wanted.sides, given.sides, strict=True) for name in one]
    multiples = {other.count / one.count for one, other in pairs}
    if len(multiples) > 1 and not _is_balanced(given):
        return Verdict(False, "the reaction is not balanced")
    if multiples != {1}:
        return Verdict(None, "the reaction has other coefficients")
    if any(one.notes != other.notes for one, other in pairs):
        return Verdict(None, "the states, or the arrows for gases and precipitates, differ")
    if (wanted.is_reversible, wanted.conditions) != (given.is_reversible, given.conditions):
        return Verdict(None, "the reaction's arrow or conditions differ")
    return Verdict(True, "the same reaction")


def _is_balanced(reaction: _Reaction) -> bool:
    totals: dict[str, Fraction] = {}
    for sign, side in zip((1, -1), reaction.sides, strict=True):
        for species in side.values():
            charge = int(species.charge[-1] + (species.charge[:-1] or "1")) if species.charge else 0
            for name, count in (*_composition(species.formula).items(), ("charge", charge)):
                totals[name] = totals.get(name, Fraction(0)) + sign * species.count * count
    return not any(totals.values())


def _read_reaction(text: str) -> _Reaction:
    arrows = list(_ARROW.finditer(text))
    if len(arrows) != 1:
        raise Unreadable("it is not one reaction")
    arrow = arrows[0]
    written = ",".join(filter(None, arrow.group(1, 4, 5, 7))).replace("加热", "Δ")
    sides = []
    for side in (text[: arrow.start()], text[arrow.end() :]):
        # A plus that is followed by another plus, a state or nothing is a charge.
        members = [_read_species(one) for one in re.split(r"(?<!\^)\+(?![+}]|\([a-z]|$)", side)]
        sides.append({(one.formula, one.charge): one for one in members})
        if len(sides[-1]) < len(members):
            raise Unreadable("a substance comes twice")
    is_reversible = "⇌" in arrow[0] or "harpoons" in arrow[0]
    return _Reaction(tuple(sides), is_reversible, frozenset(filter(None, re.split("[,、]", _flat(written)))))


def _read_species(text: str) -> _Species:
    text = re.sub(r"^\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = re.sub(r"\^\{(\d?)\}([+-])", r"^{\1\2}", text)  # Fe^3+
    text = re.sub(r"(?<=[A-Za-z}])([+-])(?=$|\()", r"^\1", text)  # OH-, but not Fe3+ or NH4+, whose digit is ambiguous
    found = _SPECIES.fullmatch(re.sub(r"[_{}]|(?<=\^\{)1(?=[+-])", "", text))
    if found is None or not (count := Fraction(found["count"] or 1)):
        raise Unreadable("it is not a formula")
    _composition(found["formula"])
    return _Species(count, found["formula"], found["charge"] or "", found["notes"])


def _composition(formula: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for member in () if formula == "e" else formula.split("·"):
        rest = member.lstrip("0123456789")
        if len(member) > 80 or not rest or _PIECE.sub("", rest):
            raise Unreadable("it is not a formula")
        groups: list[Counter[str]] = [Counter()]
        for piece in _PIECE.finditer(rest):
            if piece[1] is None:
                groups.append(Counter())
                continue
            if piece[2].startswith("0") or not (piece[1] in _ELEMENTS or (piece[1] in ")]" and len(groups) > 1)):
                raise Unreadable("it is not a formula")
            atoms = groups.pop() if piece[1] in ")]" else Counter([piece[1]])
            groups[-1].update({name: count * int(piece[2] or 1) for name, count in atoms.items()})
        if len(groups) > 1 or member.startswith("0"):
            raise Unreadable("it is not a formula")
        total.update({name: count * int(member.removesuffix(rest) or 1) for name, count in groups[0].items()})
    return total
