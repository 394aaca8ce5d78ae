"""Formulas as MathType stores them and as PDFs print them, and the comparison of two readings."""

import contextlib
import random
import struct

import pytest

from livek12bench.analyze.formulas import readings_agree

pytest.importorskip("pypdfium2")
from livek12bench.analyze.documents.layout import read_pages
from livek12bench.analyze.documents.mathtype import metafile_equation, mtef_latex
from livek12bench.analyze.documents.symbols import UnreadFormula, decoded, encoding_in_pdf

HEADER, END, EMPTY, BLACK = b"\5\1\0\6\0DSMT6\0\1", b"\0", b"\1\1", b"\x0f\0"


def chars(text, typeface=3):
    return b"".join(struct.pack("<BBBH", 2, 0, 128 + typeface, ord(char)) for char in text)


def line(*records):
    return b"\1\0" + b"".join(chars(one) if isinstance(one, str) else one for one in records) + END


def template(selector, variation, *slots):
    return bytes([3, 0, selector, variation, 0]) + b"".join(slots) + END


EQUATIONS = [
    (line(BLACK, chars("sin", 2), "α≤", template(11, 0, line("1"), line("2"))), r"\sin\alpha\le\frac{1}{2}"),
    (line("x", template(29, 0, line("1"), line("2")), template(28, 0, EMPTY, line("3"))), "x_{1}^{2}{}^{3}"),
    (line(template(29, 1, line("6"), line("14")), chars("C", 1)), r"{}_{6}^{14}\mathrm{C}"),
    (line(b"\2\4\x84\xd5\3j" + b"\2\4\x84\xc6\3j" + b"\2\4\x84\xc6\3f"), r"\varphi\varphi\phi"),
    (line(template(10, 1, line("x"), line("3"))), r"\sqrt[3]{x}"),
    (line(template(4, 3, line("a\uef01"), chars("\uec07\uec08"))), r"\left|a\right|"),
    (line(template(9, 0x30, line("0,1"), chars("(]"))), r"\left(0,1\right]"),
    (line(b"\2\1\x83a\0" + BLACK + b"\6\0\x0b" + END), r"\vec{a}"),
    (line(template(31, 2, line("AB"), chars("\u20d7"))), r"\overrightarrow{AB}"),
    (line(template(16, 0x70, line("k"), line("k=1"), line("n"), chars("∑"))), r"\sum_{k=1}^{n}k"),
    (line(template(14, 0x24, line("高温"), EMPTY, chars("→"))), r"\overset{\text{高温}}{\rightarrow}"),
    (  # a pile whose ruler has no tag
        line(template(2, 1, b"\4\2\1\1" + b"\1\0\0\1" + line("x") + line("y") + END, chars("{"))),
        r"\left\{\begin{array}{l}x \\ y\end{array}\right.",
    ),
    (line(b"\5\0\1\0\0\1\2\0\0" + line("a") + line("b") + END), r"\begin{array}{ll}a & b\end{array}"),
]


@pytest.mark.parametrize(("records", "latex"), EQUATIONS)
def test_mathtype_becomes_latex(records, latex):
    assert mtef_latex(HEADER + records + END) == latex


def test_equation_editor_3_becomes_latex():
    digits = b"".join(b"\1\2\x88" + digit + b"\0" + END for digit in (b"1", b"2"))
    assert mtef_latex(b"\3\1\1\3\x0a" + b"\1\3\x0e\0\0" + digits + END * 3) == r"\frac{1}{2}"


def test_a_picture_keeps_its_equation_in_a_comment():
    equation = HEADER + line("xy") + END
    comment = b"AppsMFCC" + bytes(10) + b"Design Science, Inc.\0" + equation
    record = struct.pack("<IHHH", 5 + len(comment) // 2, 0x0626, 15, len(comment)) + comment
    assert metafile_equation(b"\1\0" + bytes(16) + record) == equation


@pytest.mark.parametrize("records", [line("\ue123"), line(template(26, 0, line("1"))), line("x")[:-1], b"\1\0" * 99])
def test_what_is_not_known_is_not_guessed(records):
    with pytest.raises(UnreadFormula):
        mtef_latex(HEADER + records + END)


def test_damaged_equations_raise_nothing_else():
    rng = random.Random(1)
    for _ in range(3000):
        content = bytearray(HEADER + rng.choice(EQUATIONS)[0] + END)
        content[rng.randrange(len(content))] = rng.choice([rng.randrange(40), rng.randrange(256)])
        with contextlib.suppress(UnreadFormula):
            assert isinstance(mtef_latex(bytes(content)), str)


@pytest.mark.parametrize(
    ("font", "widths", "text"),
    [
        ("ABCDEF+SymbolMT", {"®": 987, "w": 686, "×": 250}, "→ω⋅"),
        ("SymbolMT", {"α": 631, "×": 549}, "α×"),
        ("CIDFont+F3", {"a": 631, "q": 521}, "αθ"),
        ("CIDFont+F3", {"a": 444, "q": 500}, "aq"),
        ("MT-Extra", {"I": 0, "j": 0}, "∩\ufffd"),
        ("SegoeUISymbol", {"a": 509}, "a"),
    ],
)
def test_a_symbol_font_is_told_by_its_name_or_its_widths(font, widths, text):
    assert decoded("".join(widths), encoding_in_pdf(font, widths)) == text


def printed(tmp_path, drawing):
    """The middle one of three lines. F2 is the Symbol font, with a table that gives its codes as Unicode."""
    table = "/CIDInit /ProcSet findresource begin begincmap 1 beginbfrange <20> <ff> <0020> endbfrange endcmap end"
    around = "BT /F1 12 Tf 60 740 Td (The line above is here.) Tj 0 -80 Td (The line below is here.) Tj ET "
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F1 6 0 R/F2 7 0 R>>>>>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in (around + drawing, table)),
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Symbol/ToUnicode 5 0 R>>",
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    (tmp_path / "paper.pdf").write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>")
    return read_pages([tmp_path / "paper.pdf"]).lines[1:-1]


def text(*pieces, x=60, y=700):
    """Each piece is its font, size, rise and letters."""
    shown = " ".join(f"/F{font} {size} Tf {rise} Ts ({letters}) Tj" for font, size, rise, letters in pieces)
    return f"BT {x} {y} Td {shown} ET "


SAYS = text((1, 12, 0, "It is"))
CUBE_ROOT = "90 702 m 93 698 l 97 711 l S 97 711 m 105 711 l S " + text((1, 7, 0, "3"), x=89.5, y=705)


@pytest.mark.parametrize(
    ("drawing", "expected", "formulas"),
    [
        (text((1, 12, 0, "F=m"), (2, 12, 0, r"w\256a<b")), "F=mω→α<β", 0),
        (SAYS + text((1, 12, 0, "v"), (1, 7, 5.4, "2"), (1, 12, 0, "tan"), x=90, y=705), "It is v<sup>2</sup>tan", 0),
        (SAYS + text((1, 7, 6, "20"), (1, 12, 0, "Ne"), x=90, y=704), "It is <sup>20</sup>Ne", 0),
        (text((1, 12, 0, "NO"), (1, 8, -2, "3"), (1, 12, 0, r"\)"), (1, 8, -2, "2")), "NO<sub>3</sub>)<sub>2</sub>", 0),
        (SAYS + CUBE_ROOT + text((1, 12, 0, "x"), x=98), r"It is $\sqrt[3]{x}$", 1),
        (SAYS + "90 710 m 96 710 l S " + text((1, 12, 0, "E"), x=89.5), r"It is $\overline{E}$", 1),
    ],
)
def test_a_pdf_is_read_as_it_is_printed(tmp_path, drawing, expected, formulas):
    assert [(line.text, line.warning, len(line.formulas)) for line in printed(tmp_path, drawing)] == [
        (expected, "", formulas)
    ]


@pytest.mark.parametrize(
    "drawing",
    [
        "BT /F1 12 Tf 0 1 -1 0 95 699 Tm (V) Tj ET",  # a letter on its side
        text((1, 12, 0, "x"), x=90) + text((1, 12, 5, "2"), x=96),  # a power in full size
        text((1, 12, 0, "a"), x=90, y=706) + text((1, 12, 0, "b"), x=90, y=695),  # a fraction with no bar
        text((1, 12, 0, "heat"), x=90) + "90 698 m 110 698 l S 90 696 m 110 696 l S",  # an equals sign under a word
    ],
)
def test_what_a_pdf_prints_beyond_its_text_gives_a_warning(tmp_path, drawing):
    lines = printed(tmp_path, SAYS + drawing)
    assert lines and all(line.warning for line in lines)


def test_a_figure_whose_outline_takes_in_an_answer_gives_a_warning(tmp_path):
    inside = text((1, 12, 0, "Answer: A"), y=715) + text((1, 12, 0, "2. Next"), y=698)
    lines = printed(tmp_path, "50 675 m 300 675 l 330 728 l 300 725 l 300 676 l S " + inside)
    assert "Answer: A" in [line.text for line in lines]
    assert [bool(line.warning) for line in lines if "![" in line.text] == [True]


@pytest.mark.parametrize(
    ("layout", "model", "agree"),
    [
        (r"\frac{v_{0}^{2}}{2\pi}", r"<loc_0><loc_500>{ \dfrac { \nu ^ 2 _ { 0 } } { 2 π } } \,", True),
        (r"\sqrt{2\sin \theta}", r"$$\sqrt{2\,\mathrm{sin}\theta}$$", True),
        (r"\frac{1}{2}", r"\begin{array} { r } { \frac12 } \end{array}", True),
        (r"\frac{1}{2}", r"\frac{2}{1}", False),
        (r"\frac{1}{2}", r"\frac{1}{2}}", False),
        (r"\frac{1}{2}", r"\frac{1}{2", False),
        (r"\frac{ab}{c}", r"\frac{a}{c}b", False),
        (r"\sqrt{gR}", r"\sqrt{g}R", False),
        (r"\sqrt{x}", r"\sqrt[3]{x}", False),
        (r"\frac{m}{M}", r"\frac{M}{m}", False),
        (r"\frac{x2}{w}", r"\frac{x^2}{\omega}", False),
        (r"\sqrt{2}", "", False),
    ],
)
def test_two_readings_agree_only_in_the_same_symbols_at_the_same_places(layout, model, agree):
    assert readings_agree(layout, model) is agree
