"""A row of glyphs as text, with its powers and indices.

A formula is trusted only while it stays on one line. Whatever is stacked or drawn gives its row a warning.
"""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from .geometry import Area, Glyph, PageObjects, area_of, around, partition, runs, usual_size, words

STACKED = "a formula is set on several levels, which a PDF does not keep"
DRAWN = "a part of a formula is drawn, not written"
BLANK = "____"
SMALL = 0.85  # of the row's size: below this, a raised or lowered glyph is a power or an index
# Signs that span or cover their neighbours, and the pieces that tall brackets are made of.
_SPANNING = re.compile("[√∑∏∫⌠⌡⎛-⎳⎯⏐‾¯ˆ˜˙¨⁄\u0300-\u036f\u20d0-\u20ff]")
_ACCENT = re.compile("[→⇀⟶^~⌒]")  # small and raised, it stands over a letter
_BLANKS = re.compile(rf"{BLANK}(?: ?{BLANK})+|\.{{12,}}")
_RED_GOES_ON = re.compile("</mark>( ?)<mark>")


@dataclass
class TextRow:
    glyphs: list[Glyph]
    baseline: float
    size: float
    warning: str = ""

    @property
    def area(self) -> Area:
        return area_of(self.glyphs)

    def insert(self, text: str, area: Area, warning: str = "") -> None:
        self.glyphs.append(Glyph(text, area, self.baseline, self.size, warning))


def row_text(row: TextRow, as_latex: bool = False) -> tuple[str, str]:
    """The row's text, and a warning about it."""
    glyphs = sorted((glyph for glyph in row.glyphs if not _is_stress(glyph, row)), key=lambda glyph: glyph.area.left)
    warnings = [row.warning, *(glyph.warning for glyph in glyphs), STACKED * bool(_SPANNING.search(words(glyphs)))]
    text, baseline, last, edge = "", row.baseline, None, -1000.0
    for is_small, members in itertools.groupby(glyphs, lambda glyph: glyph.size < SMALL * row.size):
        group = list(members)
        if is_small and (scripts := _scripts(group, baseline, row.size, group[0].area.left - edge < 0.4 * row.size)):
            text += " " * bool(last and group[0].area.left - edge > 0.5 * row.size)
            for sign, script in scripts:
                tag = "sub" if sign == "_" else "sup"
                text += f"{sign}{{{_letters(script)}}}" if as_latex else f"<{tag}>{_letters(script)}</{tag}>"
                warnings.append(STACKED * (not _is_plain(script, row.size)))
            last, edge = group[-1], area_of(group).right
            continue
        for glyph in group:
            gap, shift = (glyph.area.left - edge) / row.size, abs(glyph.baseline - baseline) / row.size
            is_wide = last and (_is_wide(last.text[-1]) or _is_wide(glyph.text[0]))
            text += " " * bool(last and gap > (0.03 if glyph.is_spaced else 0.7 if is_wide else 0.17)) + _letters(
                [glyph]
            )
            if glyph.text.isalnum():
                warnings.append(STACKED * (gap < 0.5 and shift > 0.25 and not is_wide))
                baseline = baseline if is_small else glyph.baseline
                # Letters on top of each other: two rows were taken for one.
                warnings.append(
                    STACKED * bool(last and last.text.isalnum() and glyph.area.x < last.area.right - 0.1 * row.size)
                )
            last, edge = glyph, max(edge, glyph.area.right)
    text = re.sub("</?mark>", "", text) if as_latex else _RED_GOES_ON.sub(r"\1", text)
    return _BLANKS.sub(BLANK, text), next(filter(None, warnings), "")


def _scripts(small: Sequence[Glyph], baseline: float, size: float, is_attached: bool) -> list[tuple[str, list[Glyph]]]:
    """None for glyphs that are only in smaller type. Word lowers an index hardly at all."""
    raised, lowered = partition(small, lambda glyph: baseline - glyph.baseline > 0.17 * size)
    is_level = all(glyph.baseline - baseline < 0.06 * size for glyph in lowered)
    if is_level and not raised and not (is_attached and lowered[0].size < 0.75 * size and words(lowered).isascii()):
        return []
    scripts = [(sign, script) for sign, script in (("_", lowered), ("^", raised)) if script]
    return scripts[::-1] if raised and lowered and area_of(raised).right < area_of(lowered).left + 1 else scripts


def _is_plain(script: Sequence[Glyph], size: float) -> bool:
    """Whether it is short, and has no power, index or accent of its own."""
    letters = [glyph for glyph in script if glyph.text.isalnum()] or script
    heights, sizes = [glyph.baseline for glyph in letters], [glyph.size for glyph in letters]
    is_even = max(heights) - min(heights) <= 0.17 * size and min(sizes) > 0.85 * max(sizes)
    return is_even and len(script) <= 12 and not _ACCENT.search(words(script))


def _is_stress(glyph: Glyph, row: TextRow) -> bool:
    """The dots under the characters that a Chinese paper stresses."""
    return glyph.text in "．.·•" and glyph.baseline - row.baseline > 0.25 * row.size


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF"


def _letters(glyphs: Sequence[Glyph]) -> str:
    """Mathematical italics as plain letters, and a dollar sign as one that opens no formula."""
    letters = ""
    for glyph in glyphs:
        text = unicodedata.normalize("NFKC", glyph.text) if "\U0001d400" <= glyph.text <= "\U0001d7ff" else glyph.text
        letters += ("<mark>%s</mark>" if glyph.is_red else "%s") % {"$": r"\$"}.get(text, text)
    return letters


OPENING = re.compile(r"\d+[.．、](?!\d)|[A-G][.．、]|[(（](?:\d+|[A-G])[)）]|【")  # of a question, an option or a key
_BRACE = re.compile("[⎛-⎭\ufffd]")


def fold_formulas(objects: PageObjects) -> None:
    """Each root and each fraction becomes one glyph, the innermost first."""
    for rule in sorted(_level(objects.rules), key=lambda rule: rule.width):
        near = [glyph for glyph in objects.glyphs if abs(glyph.area.y - rule.y) < 3 * glyph.size]
        if folded := _root(rule, near, objects) or _fraction(rule, near):
            latex, parts, baseline = folded
            area, size = around([rule, area_of(parts)]), max(glyph.size for glyph in parts)
            objects.glyphs = [glyph for glyph in objects.glyphs if glyph not in parts]
            objects.glyphs.append(Glyph(f"${latex}$", area, baseline, size, STACKED, parts[0].is_red))
            objects.rules.remove(rule)


def set_rows(objects: PageObjects) -> list[TextRow]:
    """From top to bottom."""
    rows = _with_fragments_joined(_by_baseline(objects.glyphs))
    for rule in _level(objects.rules) if rows else ():
        _add_rule(rule, min(rows, key=lambda row: abs(row.baseline - 0.2 * row.size - rule.y)))
    return rows


def _level(rules: Sequence[Area]) -> list[Area]:
    return [rule for rule in rules if rule.width > max(rule.height, 2.5)]


def _latex(glyphs: Sequence[Glyph]) -> str:
    return " ".join(row_text(row, as_latex=True)[0] for row in _by_baseline(glyphs)).replace("$", "")


def _against(rule: Area, near: Sequence[Glyph], side: int) -> list[Glyph]:
    """The glyphs just above (-1) or below (1) the rule, with their powers and indices."""
    inside = [glyph for glyph in near if rule.left <= glyph.area.x <= rule.right and (glyph.area.y - rule.y) * side > 0]
    touching = [glyph for glyph in inside if glyph.area.grown(0.6 * glyph.size).meets(rule)]
    return [glyph for glyph in inside if any(abs(glyph.baseline - one.baseline) < 0.5 * one.size for one in touching)]


def _root(rule: Area, near: Sequence[Glyph], objects: PageObjects) -> tuple[str, list[Glyph], float] | None:
    """A bar whose left end meets a root sign, or the slanting stroke of one that is drawn."""
    end = Area(rule.left, rule.y, rule.left, rule.y).grown(1.5)
    signs = [glyph for glyph in near if glyph.text == "√" and glyph.area.grown(0.3 * glyph.size).meets(end)]
    strokes = [
        one for one in objects.drawings if one.meets(end) and one.top > end.top and one.width < 8 < 2 * one.height < 90
    ]
    if not (signs or strokes) or not (under := _against(rule, near, 1)) or area_of(under).width < 0.6 * rule.width:
        return None
    hook = around([end, *strokes])
    hook = hook._replace(left=hook.left - 5, bottom=hook.bottom + 1)
    objects.drawings = [one for one in objects.drawings if not hook.holds(one)]
    return f"\\sqrt{{{_latex(under)}}}", under + signs, max(under, key=lambda glyph: glyph.size).baseline


def _fraction(rule: Area, near: Sequence[Glyph]) -> tuple[str, list[Glyph], float] | None:
    """Both parts are centred on the bar, and neither is a stretch of a longer line, as underlined words are."""
    above, below = _against(rule, near, -1), _against(rule, near, 1)
    if not above or not below:
        return None
    size = max(glyph.size for glyph in above + below)
    for part in (above, below):
        area, main = area_of(part), max(part, key=lambda glyph: glyph.size)
        level = [glyph for glyph in near if abs(glyph.baseline - main.baseline) < 0.5 and glyph not in part]
        if abs(area.x - rule.x) > 0.4 * size or any(area.grown(0.35 * size).meets(glyph.area) for glyph in level):
            return None
    if area_of(above + below).width < rule.width - 1.2 * size:
        return None
    return f"\\frac{{{_latex(above)}}}{{{_latex(below)}}}", above + below, rule.y + 0.28 * size


def _by_baseline(glyphs: Sequence[Glyph]) -> list[TextRow]:
    """The fullest baselines are rows, and the glyphs a little above or below one belong to it."""
    levels: list[list[Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.baseline):
        if not levels or glyph.baseline - levels[-1][0].baseline > 0.05 * glyph.size:
            levels.append([])
        levels[-1].append(glyph)
    body = sorted(glyph.size for glyph in glyphs)[len(glyphs) * 3 // 4] if glyphs else 0
    rows: list[TextRow] = []
    for level in sorted(levels, key=lambda level: (max(glyph.size for glyph in level) < SMALL * body, -len(level))):
        baseline, largest = level[0].baseline, max(glyph.size for glyph in level)
        size = median_high(glyph.size for glyph in level if glyph.size > 0.7 * largest)
        row = min(rows, key=lambda row: abs(row.baseline - 0.1 * row.size - baseline), default=None)
        if row and -0.68 < (baseline - row.baseline) / max(row.size, usual_size(level)) < 0.5:
            row.glyphs += level
        else:
            rows.append(TextRow(level, baseline, size))
    return sorted(rows, key=lambda row: row.baseline)


def _with_fragments_joined(rows: list[TextRow]) -> list[TextRow]:
    """A few glyphs squeezed against a row are a part of it: conditions over an arrow, or a formula set too high."""
    areas = {id(row): row.area for row in rows}
    for fragment in sorted(rows, key=lambda row: len(row.glyphs)):
        others = [row for row in rows if row is not fragment]
        host = min(others, key=lambda row: abs(row.baseline - fragment.baseline), default=None)
        if not host or not areas[id(host)].grown(3 * host.size).meets(areas[id(fragment)]):
            continue
        distance = abs(host.baseline - fragment.baseline)
        reach = 1.8 if _BRACE.search(words(fragment.glyphs)) else 0.97  # a tall brace ties its cases to the row
        is_tiny = fragment.size < 0.65 * host.size  # a power's own power stands far up for its size
        room = reach * (host.size if is_tiny else min(host.size, 1.3 * fragment.size))
        is_squeezed = distance < room and len(fragment.glyphs) <= len(host.glyphs)
        hangs_in = areas[id(fragment)].top < host.baseline - 0.4 * host.size < areas[id(fragment)].bottom
        pieces = runs(fragment.glyphs) if is_squeezed or hangs_in else []
        if not pieces or any(
            OPENING.match(words(piece)) or (len(words(piece)) > 20 and not hangs_in) for piece in pieces
        ):
            continue
        for piece in pieces:
            host.insert(f" {row_text(TextRow(piece, fragment.baseline, fragment.size))[0]} ", area_of(piece), STACKED)
        rows = others
    return rows


def _add_rule(rule: Area, row: TextRow) -> None:
    """At the foot of a row it is a blank or an underline. Through or over one, it is a bond, an arrow or a bar."""
    drop = (rule.y - row.baseline) / row.size
    covered, others = partition((glyph.area for glyph in row.glyphs), lambda area: rule.left < area.x < rule.right)
    if -0.1 < drop < 0.6 and not any(area.left < rule.left and rule.right < area.right for area in others):
        edges = [rule.left, *(side for area in sorted(covered) for side in (area.left, area.right)), rule.right]
        for left, right in zip(edges[::2], edges[1::2], strict=True):
            if right - left > 1.2 * row.size:
                row.insert(BLANK, Area(left, row.baseline - 0.85 * row.size, right, rule.bottom))
    elif -1.3 < drop <= -0.1 and rule.width < 12 * row.size and row.area.grown(row.size).meets(rule):
        row.warning = DRAWN
