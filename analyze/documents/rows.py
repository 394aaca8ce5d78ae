"""Sets glyphs into rows of text, with their powers, indices, fractions, roots and blanks.

A fraction, a root or a vector is rebuilt as LaTeX, and listed so that a model's reading can confirm it. Whatever else
is set on several levels gives its row a warning.
"""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

from .geometry import Area, Glyph, PageObjects, area_of, around, clusters, ink_of, partition, runs, usual_size, words
from .symbols import ARROW_HEAD, ARROW_SHAFT, UNKNOWN, UnreadFormula, joined_latex, latex_of

STACKED = "a formula is set on several levels, in a way that could not be rebuilt"
DRAWN = "a part of a formula is drawn, not written"
BLANK = "____"
OPENING = re.compile(r"\d+[.．、](?!\d)|[A-G][.．、]|[(（](?:\d+|[A-G])[)）]|【")  # of a question, an option or a key
_SMALL = 0.85  # of its neighbour's size: below this, a raised or lowered glyph is a power or an index
_SAME_SIZE = 1.06
_AXIS = 0.28  # in sizes: how far a fraction's bar, and the middle of a tall bracket, lie above the baseline
# Signs that span or cover their neighbours, and the pieces that tall brackets are made of.
_SPANNING = re.compile("[√∑∏∫⌠⌡⎛-⎳⎯⏐‾¯ˆ˜˙¨⁄\u0300-\u036f\u20d0-\u20ff]")
_ACCENT = re.compile("[→⇀⟶^~⌒]")  # small and raised, it stands over a letter
_ENDS_TERM = re.compile(r"[A-Za-zΑ-ω)\]）］]$")
_BLANKS = re.compile(rf"{BLANK}(?: ?{BLANK})+|\.{{12,}}")


@dataclass
class TextRow:
    glyphs: list[Glyph]
    baseline: float
    size: float
    warning: str = ""

    @property
    def area(self) -> Area:
        return area_of(self.glyphs)

    def insert(self, text: str, area: Area) -> None:
        self.glyphs.append(Glyph(text, area, self.baseline, self.size))


def set_rows(objects: PageObjects, size: float) -> list[TextRow]:
    """From top to bottom. The rules that are read as blanks, underlines or bars are taken out of `objects`."""
    rows = _with_fragments_joined(_by_baseline(_with_scripts(objects.glyphs, size)))
    objects.rules = [rule for rule in objects.rules if not (rows and _add_rule(rule, rows))]
    for upper, lower in itertools.pairwise(rows):
        if _are_stacked(upper, lower, size):
            upper.warning = lower.warning = STACKED
    return rows


def row_text(row: TextRow) -> tuple[str, str]:
    """The row's text, and a warning about it."""
    glyphs = _in_order(glyph for glyph in row.glyphs if not _is_stress(glyph, row))
    warnings = [row.warning, *(glyph.warning for glyph in glyphs), STACKED * bool(_SPANNING.search(words(glyphs)))]
    text, edge = "", -1000.0
    for last, glyph in zip([None, *glyphs], glyphs, strict=False):
        gap = (glyph.area.left - edge) / row.size
        is_wide = last and (_is_wide(last.text[-1]) or _is_wide(glyph.text[0]))
        least = 0.5 if glyph.is_script else 0.03 if glyph.is_spaced else 0.7 if is_wide else 0.17
        letters = {"$": r"\$"}.get(glyph.text, glyph.text)
        letters = f"<u>{letters}</u>" if glyph.is_underlined else letters
        text += " " * bool(last and gap > least) + (f"<mark>{letters}</mark>" if glyph.is_red else letters)
        warnings.append(STACKED * bool(last and _is_out_of_line(last, glyph)))
        edge = max(edge, glyph.area.right)
    text = re.sub(r"</(su[bp])><\1>", "", re.sub("</u>( ?)<u>", r"\1", re.sub("</mark>( ?)<mark>", r"\1", text)))
    # Two formulas that touch would open a displayed one.
    return _BLANKS.sub(BLANK, re.sub(r"(?<!\\)\$\$", "", text)), next(filter(None, warnings), "")


def _in_order(glyphs: Iterable[Glyph]) -> list[Glyph]:
    return sorted(glyphs, key=lambda glyph: glyph.area.left)


def _is_out_of_line(left: Glyph, right: Glyph) -> bool:
    """Two neighbours lie on top of each other, or one looks like a power or an index, but was not read so."""
    if left.is_script or right.is_script or BLANK in (left.text, right.text):
        return (
            left.is_script
            and not right.is_script
            and right.text not in (BLANK, "′", "'")
            and right.area.x < ink_of([left]).right - 1
        )
    size, one, other = max(left.size, right.size), ink_of([left]), ink_of([right])
    shift = abs(left.baseline - right.baseline) / size
    if one.right - other.left > 0.6 * min(one.width, other.width) and (shift > 0.15 or other.x < one.right):
        return True
    if right.size < 0.8 * left.size and _ENDS_TERM.match(left.text) and right.text.isalnum() and shift > 0.03:
        return other.left - one.right < 0.8 * size  # it may be an index that was not taken for one
    is_narrow = not _is_wide(left.text[-1]) and not _is_wide(right.text[0])
    is_term = left.text[-1].isalnum() or left.text[-1] in ")]"
    is_mark = right.text[0] in ".,;:" or right.text.startswith("![")
    return is_narrow and is_term and not is_mark and shift > 0.25 and other.left - one.right < 0.35 * size


def _is_stress(glyph: Glyph, row: TextRow) -> bool:
    """The dots under the characters that a Chinese paper stresses."""
    return (
        glyph.text in "．.·•"
        and glyph.baseline - row.baseline > 0.25 * row.size
        and any(_is_wide(one.text[0]) and one.text.isalpha() and one.area.meets(glyph.area) for one in row.glyphs)
    )


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF"


# Powers and indices.


def _with_scripts(glyphs: Sequence[Glyph], usual: float) -> list[Glyph]:
    """Each power and index becomes one glyph on the baseline of its base, so that it cannot end in another row."""
    glyphs = list(glyphs)
    sizes: list[float] = []
    for size in sorted({glyph.size for glyph in glyphs}):
        sizes += [size] * (not sizes or size > _SAME_SIZE * sizes[-1])
    for size in [*sizes[:-1], *sizes[:-2]]:  # a charge's sign may be smaller than its digit, and follows it
        glyphs = _with_scripts_of(size, glyphs, usual)
    return glyphs


def _with_scripts_of(size: float, glyphs: Sequence[Glyph], usual: float) -> list[Glyph]:
    small, others = partition(glyphs, lambda glyph: size <= glyph.size <= _SAME_SIZE * size)
    bases = sorted((glyph for glyph in others if _SMALL * glyph.size > size), key=_baseline)
    for run in runs(small, 0.6, 0.12) if bases else [small]:
        low, high = (bisect.bisect(bases, run[0].baseline + by * size, key=_baseline) if run else 0 for by in (-3, 4))
        for piece in _between_bases(run, bases[low:high]):
            if script := _as_script(piece, bases[low:high], usual):
                bisect.insort(bases, script, key=_baseline)
                high += 1
            others += [script] if script else piece
    return others


def _between_bases(run: Sequence[Glyph], near: Sequence[Glyph]) -> list[list[Glyph]]:
    """The two indices of (NO₃)₂ are no further apart than the digits of one."""
    pieces: list[list[Glyph]] = []
    for last, glyph in zip([None, *run], run, strict=False):
        if not last or any(
            last.area.x < base.area.x < glyph.area.x and abs(base.baseline - glyph.baseline) < 0.7 * base.size
            for base in near
            if not base.is_script
        ):
            pieces.append([])
        pieces[-1].append(glyph)
    return pieces


def _baseline(glyph: Glyph) -> float:
    return glyph.baseline


def _as_script(run: Sequence[Glyph], near: Sequence[Glyph], usual: float) -> Glyph | None:
    if not near or re.fullmatch(r"[()\[\]{}|]+", words(run)):  # a stretched bracket may be narrow, and set high
        return None
    area, size, text = area_of(run), run[0].size, words(run)
    has_words = any(_is_wide(char) and char.isalpha() for char in text)
    found = []
    is_sign = bool(re.fullmatch("[-+−–＋－]+", text)) or _is_wide(text[0])
    for base in (glyph for glyph in near if not is_sign or glyph.size > 0.82 * usual):
        ratio, shift = size / base.size, (base.baseline - run[0].baseline) / base.size
        # A wide bracket's room may be squeezed down to its ink.
        edge = min(max(area.left, ink_of([base]).right), base.area.right)
        after, before = (area.left - edge) / base.size, (base.area.left - area.right) / base.size
        is_term = base.is_script or base.text in "）］" or not (_is_wide(base.text[-1]) or base.text[-1] in ".,;:")
        is_small = (size < 0.9 * usual and is_term and not has_words) or (
            ratio < 0.73 and (size < 0.9 * usual or not any(map(_is_wide, text)))
        )
        reach = max(0, (base.area.height / base.size - 1) / 2)  # of a tall bracket
        # Word lowers an index hardly at all.
        is_level_index = ratio < 0.75 and not run[0].formulas and len(text) <= (4 if has_words else 12)
        is_shifted = 0.17 < shift < 0.75 + reach or -0.45 - reach < shift < (0.03 if is_level_index else -0.06)
        if is_small and is_shifted and -0.4 < after < 0.6:
            found.append((not is_term, abs(after), base, shift))
        elif is_small and is_shifted and -0.2 < before < 0.4:  # as a mass number does
            found.append((True, abs(before), base, shift))
    if not found:
        return None
    *_, base, shift = min(found, key=lambda one: one[:2])
    tag = "sup" if shift > 0.17 else "sub"
    inner, warning = row_text(TextRow([glyph._replace(is_red=False) for glyph in run], run[0].baseline, size))
    formulas = tuple(formula for glyph in run for formula in glyph.formulas)
    if any(glyph.is_script for glyph in run):  # a script of its own
        formulas = ((_as_latex(inner), ink_of(run)),)
    warning = warning or STACKED * (len(text) > 16 or bool(_ACCENT.search(text)))
    return Glyph(
        f"<{tag}>{inner}</{tag}>",
        area._replace(left=area.left + 0.1 * base.size * (tag == "sup")),  # of two in a stack, the index comes first
        base.baseline,
        base.size,
        warning,
        run[0].is_red,
        ink=ink_of(run),
        formulas=formulas,
    )


# Fractions, roots, vectors and tall brackets.

_TALL_BRACKETS = {"⎛⎜⎝": "(", "⎞⎟⎠": ")", "⎡⎢⎣": "[", "⎤⎥⎦": "]", "⎧⎪⎨⎩": "{", "⎫⎪⎬⎭": "}"}


def fold_formulas(objects: PageObjects) -> None:
    """Each becomes one glyph, the innermost first."""
    _join_brackets(objects)
    _fold_vectors(objects)
    bars = [(rule, _root_sign(rule, objects)) for rule in objects.rules if _is_level(rule)]
    # A root's bar is as wide as the fraction under it.
    for rule, sign in sorted(bars, key=lambda bar: bar[0].width + 3 * bool(bar[1])):
        if rule not in objects.rules:  # it was drawn twice
            continue
        near = [glyph for glyph in objects.glyphs if abs(glyph.area.y - rule.y) < 3 * glyph.size + glyph.area.height]
        if _fold_root(rule, sign, near, objects) if sign else _fold_fraction(rule, near, objects):
            objects.rules = [other for other in objects.rules if not rule.grown(1.2).covers(other)]


def _is_level(rule: Area) -> bool:
    return rule.width > max(rule.height, 2.5)


def _join_brackets(objects: PageObjects) -> None:
    pieces = [glyph for glyph in objects.glyphs if "⎛" <= glyph.text <= "⎭"]
    for pile in _touching(
        {ink_of([one]).grown(1)._replace(left=one.area.left, right=one.area.left + 1): one for one in pieces}
    ):
        used = {glyph.text for glyph in pile}
        for parts, bracket in _TALL_BRACKETS.items():
            if {parts[0], parts[-1]} <= used <= set(parts):
                ink, size = ink_of(pile), pile[0].size
                joined = Glyph(bracket, ink, ink.y + _AXIS * size, size, "", pile[0].is_red, ink=ink)
                objects.glyphs = [glyph for glyph in objects.glyphs if glyph not in pile] + [joined]


def _touching(by_area: Mapping[Area, Glyph]) -> list[list[Glyph]]:
    return [[by_area[area] for area in group] for group in clusters(by_area, 0)]


def _fold_vectors(objects: PageObjects) -> None:
    signs = [glyph for glyph in objects.glyphs if glyph.text in ("→", ARROW_HEAD, ARROW_SHAFT)]
    for arrow in _touching({ink_of([sign]).grown(0.5): sign for sign in signs}):
        ink = ink_of(arrow)
        under = [
            glyph
            for glyph in objects.glyphs
            if ink.left < glyph.area.x < ink.right and ink.y < ink_of([glyph]).top < ink.y + 0.75 * glyph.size
        ]
        is_tight = under and ink_of(under).top < ink.y + 0.4 * usual_size(under)
        if is_tight and re.fullmatch("[A-Za-z0-9′]{1,4}", words(under)) and words(arrow).strip(ARROW_SHAFT):
            _fold(objects, r"\overrightarrow{%s}", [under], arrow, ink, _main(under).baseline)


def _root_sign(rule: Area, objects: PageObjects) -> Area | None:
    """A root sign, or the strokes of one, at the left end of the bar."""
    end = Area(rule.left, rule.y, rule.left, rule.y).grown(1.5)
    for glyph in objects.glyphs:
        if glyph.text in ("√", UNKNOWN) and (ink := ink_of([glyph])).meets(end) and ink.top > end.top - 1:
            return ink
    low = [one for one in objects.drawings if one.top > end.top - 1 and end.left - 16 < one.left < end.right]
    low = [one for one in low if one.height < 70 and one.right < rule.right + 1]
    for strokes in clusters(low, 0.3):
        if (sign := around(strokes)).meets(end) and sign.height > 5 and sign.left < rule.left - 2:
            return sign
    return None


def _fold_root(rule: Area, sign: Area, near: Sequence[Glyph], objects: PageObjects) -> bool:
    under = [glyph for glyph in near if Area(rule.left, rule.y, rule.right, sign.bottom).holds(ink_of([glyph]))]
    if not under or area_of(under).width < 0.6 * rule.width:
        return False
    crook = Area(sign.left - 1, sign.top - 0.4 * _main(under).size, rule.left - 1, sign.y)
    signs = [glyph for glyph in near if ink_of([glyph]) == sign]
    degree = [
        glyph
        for glyph in near
        if crook.holds(ink_of([glyph])) and glyph.area.right > sign.left + 1.5 and glyph.text.isalnum()
    ]
    objects.drawings = [one for one in objects.drawings if not sign.grown(0.5).covers(one)]
    shape, parts = (r"\sqrt[%s]{%s}", [degree, under]) if degree else (r"\sqrt{%s}", [under])
    return _fold(objects, shape, parts, signs, around([rule, sign]), _main(under).baseline)


def _fold_fraction(rule: Area, near: Sequence[Glyph], objects: PageObjects) -> bool:
    """Both parts are centred on the bar, and neither is a stretch of a longer line, as underlined words are."""
    above, below = _against(rule, near, -1), _against(rule, near, 1)
    size = _main([*above, *below]).size if above or below else 0

    def is_part(part: Sequence[Glyph]) -> bool:
        if not part or abs(ink_of(part).x - rule.x) > 0.4 * size:
            return False
        beside = [one for one in near if abs(one.baseline - _main(part).baseline) < 0.5 and one not in part]
        return not any(area_of(part).grown(0.25 * size).meets(glyph.area) for glyph in beside)

    if is_part(above) and is_part(below) and area_of(above + below).width > rule.width - 1.2 * size:
        return _fold(objects, r"\frac{%s}{%s}", [above, below], [], rule, rule.y + _AXIS * size)
    is_barred = below and ink_of(below).top < rule.y + 0.3 * size and rule.width < area_of(below).width + 0.3 * size
    if is_barred and not above and re.fullmatch("[A-Za-z][A-Za-z0-9]?", words(below)):
        return _fold(objects, r"\overline{%s}", [below], [], rule, _main(below).baseline)
    return False


def _against(rule: Area, near: Sequence[Glyph], side: int) -> list[Glyph]:
    """The glyphs just above (-1) or below (1) the rule, with their powers and indices."""
    inks = {glyph: ink_of([glyph]) for glyph in near if rule.left - 0.5 <= glyph.area.x <= rule.right + 0.5}
    inside = [glyph for glyph, ink in inks.items() if (ink.y - rule.y) * side > 0]
    touching = [glyph for glyph in inside if around([glyph.area, inks[glyph]]).grown(0.5 * glyph.size).meets(rule)]
    if not touching:
        return []
    band = around([area_of(touching), ink_of(touching)])
    return [glyph for glyph in inside if band.top - 0.15 * glyph.size < inks[glyph].y < band.bottom + 0.1 * glyph.size]


def _main(glyphs: Sequence[Glyph]) -> Glyph:
    return max(glyphs, key=lambda glyph: glyph.size)


def _fold(
    objects: PageObjects,
    shape: str,
    parts: Sequence[Sequence[Glyph]],
    signs: Sequence[Glyph],
    strokes: Area,
    baseline: float,
) -> bool:
    """Puts one glyph in place of the parts and the signs. `shape` is its LaTeX, with %s for each part."""
    glyphs = [glyph for part in parts for glyph in part]
    ink, main = around([strokes, ink_of(glyphs)]), _main(glyphs)
    upright = [rule for rule in objects.rules if rule.height > rule.width and ink.grown(1).holds(rule)]
    bars = [_as_bar(rule, main.size) for rule in upright]
    read = [
        _latex([*part, *(bar for bar in bars if ink_of(part).top < bar.area.y < ink_of(part).bottom)]) for part in parts
    ]
    latex, warning = shape % tuple(text for text, _ in read), next((warning for _, warning in read if warning), "")
    folded = Glyph(f"${latex}$", ink, baseline, main.size, warning, main.is_red, ink=ink, formulas=((latex, ink),))
    objects.glyphs = [glyph for glyph in objects.glyphs if glyph not in glyphs and glyph not in signs] + [folded]
    objects.rules = [rule for rule in objects.rules if rule not in upright]
    return True


def _latex(glyphs: Sequence[Glyph]) -> tuple[str, str]:
    """Of a part of a formula, and a warning about it."""
    size = _main(glyphs).size
    rows = _by_baseline(_with_scripts([glyph._replace(is_red=False) for glyph in glyphs], size))
    texts, warnings = zip(*map(row_text, rows), strict=True)
    return _as_latex(" ".join(texts)), next(filter(None, warnings), STACKED * (len(rows) > 1))


def _as_latex(text: str) -> str:
    terms = []
    for piece in re.split(r"(\$[^$]*\$|</?su[bp]>)", text):
        try:
            written = {"<sub>": "_{", "<sup>": "^{", "</sub>": "}", "</sup>": "}"}.get(piece)
            terms.append(written or (piece[1:-1] if piece[:1] == "$" else latex_of(piece.replace(" ", ""))))
        except UnreadFormula:
            terms.append(piece)
    return re.sub(r"(?<![\\a-z])(sin|cos|tan|log|ln|lg)", r"\\\1 ", joined_latex(terms))


def _as_bar(rule: Area, size: float) -> Glyph:
    return Glyph("|", rule.grown(0.5), rule.y + _AXIS * size, size)


# Rows.


def _by_baseline(glyphs: Sequence[Glyph]) -> list[TextRow]:
    """The fullest baselines are rows, and the glyphs a little above or below one belong to it."""
    levels: list[list[Glyph]] = []
    for glyph in sorted(glyphs, key=_baseline):
        if not levels or glyph.baseline - levels[-1][0].baseline > 0.05 * glyph.size:
            levels.append([])
        levels[-1].append(glyph)
    body = sorted(glyph.size for glyph in glyphs)[len(glyphs) * 3 // 4] if glyphs else 0
    rows: list[TextRow] = []
    for level in sorted(levels, key=lambda level: (_main(level).size < _SMALL * body, -len(level))):
        baseline, largest = level[0].baseline, _main(level).size
        size = median_high(glyph.size for glyph in level if glyph.size > 0.7 * largest)
        row = min(rows, key=lambda row: abs(row.baseline - 0.1 * row.size - baseline), default=None)
        if row and -0.68 < (baseline - row.baseline) / max(row.size, usual_size(level)) < 0.5:
            row.glyphs += level
            if size < 0.73 * row.size and baseline < row.baseline - 0.17 * row.size and not level[0].formulas:
                row.warning = STACKED  # small and raised, with no base beside it
        else:
            rows.append(TextRow(level, baseline, size))
    return sorted(rows, key=lambda row: row.baseline)


def _with_fragments_joined(rows: list[TextRow]) -> list[TextRow]:
    """A formula that is set too high or too low fills a gap in its row. What else is squeezed in is unsure."""
    for fragment in sorted(rows, key=lambda row: len(row.glyphs)):
        others = [row for row in rows if row is not fragment]
        near = [row for row in others if abs(row.baseline - fragment.baseline) < 3 * row.size]
        pieces = runs(fragment.glyphs, 1, 0.8) if near else []
        hosts = [row for row in near if all(_fills_gap(piece, row) for piece in pieces)]
        if len(hosts) == 1 and not any(OPENING.match(words(piece)) for piece in pieces):
            hosts[0].glyphs += fragment.glyphs
            hosts[0].warning = hosts[0].warning or fragment.warning
            rows = others
    return rows


def _fills_gap(piece: Sequence[Glyph], row: TextRow) -> bool:
    area, middle = around([area_of(piece), ink_of(piece)]), row.baseline - 0.35 * row.size
    if not area.top - 0.3 * row.size < middle < area.bottom + 0.3 * row.size:
        return False
    gaps = [max(glyph.area.left - area.right, area.left - glyph.area.right) for glyph in row.glyphs]
    return -0.3 * row.size < min(gaps) < 1.5 * row.size


def _are_stacked(upper: TextRow, lower: TextRow, size: float) -> bool:
    """Whether something in one row belongs over or under something in the other, as a limit or a condition does."""
    distance = lower.baseline - upper.baseline
    if distance > 4 * size or not upper.glyphs[0].ink:  # OCR's boxes reach beyond their words
        return False
    top, bottom = ink_of(lower.glyphs).top, ink_of(upper.glyphs).bottom
    hanging = [ink for glyph in upper.glyphs if (ink := ink_of([glyph])).bottom > top]
    rising = [ink for glyph in lower.glyphs if (ink := ink_of([glyph])).top < bottom]
    for high, low in itertools.product(hanging, rising):
        if high.bottom - low.top > 0.15 * size and max(high.left - low.right, low.left - high.right) < size:
            return True
    for short, other in ((upper, lower), (lower, upper)):
        for piece in runs(short.glyphs) if len(short.glyphs) < 25 else ():
            area, text = area_of(piece), words(piece)
            facing = words(glyph for glyph in other.glyphs if area.left - 2 < glyph.area.x < area.right + 2)
            is_indented = area.left > other.area.left + 2 * size and not OPENING.match(text) and "=" not in text
            if facing and distance < 0.97 * size and not OPENING.match(text):
                return True
            if is_indented and distance < 1.7 * size and len(text) < 9 and re.search("[=＝═→⇌—―|｜‖]|lim", facing):
                return True
    return False


def _add_rule(rule: Area, rows: Sequence[TextRow]) -> bool:
    """At the foot of a row it is a blank or an underline. Through or over one, it is a bond, an arrow or a bar."""
    row = min(rows, key=lambda row: abs(row.baseline - 0.2 * row.size - rule.y))
    drop = (rule.y - row.baseline) / row.size
    if not _is_level(rule):
        is_beside = any(ink_of([glyph]).grown(0.4 * row.size).meets(rule) for glyph in row.glyphs)
        if is_bar := is_beside and 0.7 < rule.height / row.size < 3.5 and -0.6 < drop < 0:
            row.glyphs.append(_as_bar(rule, row.size)._replace(baseline=row.baseline))
        return is_bar
    covered, others = partition((glyph.area for glyph in row.glyphs), lambda area: rule.left < area.x < rule.right)
    if -0.1 < drop < 0.6 and not any(area.left < rule.left and rule.right < area.right for area in others):
        edges = [rule.left, *(side for area in sorted(covered) for side in (area.left, area.right)), rule.right]
        gaps = [
            (left, right) for left, right in zip(edges[::2], edges[1::2], strict=True) if right - left > 1.2 * row.size
        ]
        under = [glyph for glyph in row.glyphs if glyph.area in covered and glyph.text not in ("▲", "_", BLANK)]
        if not gaps and any(glyph.is_underlined for glyph in under):
            row.warning = DRAWN  # a double line under a reaction's condition is its equals sign
        elif not gaps:
            row.glyphs = [glyph._replace(is_underlined=True) if glyph in under else glyph for glyph in row.glyphs]
        for left, right in gaps:
            row.insert(BLANK, Area(left, row.baseline - 0.85 * row.size, right, rule.bottom))
        return True
    if -1.3 < drop <= -0.1 and rule.width < 12 * row.size and row.area.grown(row.size).meets(rule):
        row.warning = DRAWN
    return False
