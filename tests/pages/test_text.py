"""How exam text is drawn, in a real browser."""

import base64
import io
import random

import pytest
from PIL import Image

from livek12bench.evaluate.typesetting import figure_url, render_document
from livek12bench.evaluate.typesetting.document import HERE

DRAW = """async ([how, text, figures]) => {
  const holder = fill(byId("pages"), how === "question" ? Typeset.question(text, figures) : Typeset[how](text));
  await Maths.settled();
  for (const source of holder.querySelectorAll(".copied")) source.remove();
  const all = (selector, read) => [...holder.querySelectorAll(selector)].map(read);
  return {
    formulas: all(".drawn > svg", (svg) => svg.getAttribute("aria-label")),
    unread: all(".unread", (one) => one.textContent),
    rows: all("tr", (row) => [...row.cells].map((cell) => cell.textContent + "+".repeat(cell.colSpan - 1))),
    tags: [...new Set(all("*", (one) => one.localName))],
    attributes: [...new Set(all("*", (one) => one.getAttributeNames()).flat())],
    text: holder.textContent,
  };
}"""


@pytest.fixture(scope="module")
def page(module_page):
    return module_page


@pytest.fixture(scope="module")
def draw(page, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "blank.html"
    path.write_bytes(b"".join(render_document(HERE / "paper.html", [], [])))
    page.goto(path.as_uri())
    return lambda text, how="text", figures=(): page.evaluate(DRAW, [how, text, list(figures)])


def test_formulas_are_found_as_papers_and_models_write_them(draw):
    cases = {
        r"so $x^2$ and \(y\)": ["x^2", "y"],
        "$$\na+b\n$$ then \\[c\\]": ["\na+b\n", "c"],
        r"$a$$b$ and $ c $": ["a", "b", " c "],
        r"答案是 \boxed{\frac{1}{2}}。": [r"\boxed{\frac{1}{2}}"],
        r"\ce{2H2 + O2 ->[点燃] 2H2O} and $\pu{3 kJ/mol}$": [r"\ce{2H2 + O2 ->[点燃] 2H2O}", r"\pu{3 kJ/mol}"],
        r"\begin{cases} 1 \\ 2 \end{cases}": [r"\begin{cases} 1 \\ 2 \end{cases}"],
        r"$\xlongequal{\Delta} \bm{a} \text{___} 30\degree$": [r"\xlongequal{\Delta} \bm{a} \text{___} 30\degree"],
        r"$\text{a \$ b}$": [r"\text{a \$ b}"],
        "It costs $5 and $10, or \\$3.": [],
        "one $ here\n\nand $x$": ["x"],
        "```python\nprint('$x$')\n``` and `$y$`": [],
    }
    for text, formulas in cases.items():
        drawn = draw(text)
        assert (drawn["formulas"], drawn["unread"]) == (formulas, []), text


def test_a_bare_percent_sign_does_not_swallow_the_rest(draw, page):
    draw("$5% + 7$")
    assert page.locator("[data-c='37']").count() == 1


def test_a_key_needs_no_delimiters(draw):
    assert draw(r"x^2 + \sqrt{3}", "answer")["formulas"] == [r"x^2 + \sqrt{3}"]
    assert draw("ACD", "answer")["text"] == "ACD"
    assert draw(r"the rate falls by \frac{1}{2}", "answer")["formulas"] == [r"\frac{1}{2}"]


def test_what_is_not_understood_is_shown_as_written(draw):
    for text in (
        r"$\frac{1}{$",
        r"$\unknown{x}$",
        "a<b and c>d",
        "2**3 + 4**5",
        "____ and ____",
        "\ue0000\ue001 <eoa>",
    ):
        assert draw(text)["text"] == text
    assert "stray" in draw("<table><tr>stray<td>1</td></tr></table>")["text"]


def test_siunitx_is_drawn_as_its_units(draw, page):
    cases = {
        r"\SI{9.8}{\meter\per\second\squared}": r"{9.8\,\mathrm{m\,s^{-2}}}",
        r"\si{\kilo\joule\per\mole}": r"\mathrm{kJ\,mol^{-1}}",
        r"\SI[mode=text]{1.5e-3}{kg.m^{2}/s}": r"{1.5\times 10^{-3}\,\mathrm{kg\cdot m^{2}/s}}",
        r"\qty{2}{\gram\per\cubic\centi\metre}": r"{2\,\mathrm{g\,cm^{-3}}}",
        r"\SI{25}{\celsius}": r"{25\,\mathrm{{}^\circ{}C}}",
        r"\si{\micro\ohm} \num{e5} \ang{30}": r"\mathrm{\upmu{}\Omega{}} {10^{5}} {30^\circ }",
    }
    for written, plain in cases.items():
        assert page.evaluate("withoutSiunitx", written) == plain
        assert draw(f"${written}$")["formulas"] == [written]
    assert draw(r"so \SI{3}{m} or $\si{\furlong}$")["unread"] == [r"$\si{\furlong}$"]


def test_rules_quotes_and_italics(draw, page):
    drawn = draw("*One* and _two_, ***three***.\n\n---\nNote:\n> **Key** *E. coli*\n> again\n\n***\nend")
    assert page.locator("em").all_inner_texts() == ["One", "two", "three", "E. coli"]
    assert page.locator("blockquote").all_inner_texts() == ["Key E. coli\nagain"]
    assert page.locator("hr").count() == 2 and not set("*_>-") & set(drawn["text"])
    for text in (
        "2*3*4 and a * b * c",
        "n∈N*，m∈N*",
        "* one\n* two",
        "a_n + b_n, 是_，则_。",
        "x + 1\n> 0",
        "(a)*b*(c), 4*π*r*π, A₁*e + A₂*ε",
    ):
        assert draw(text)["text"] == text


def test_tables_in_markdown_html_and_latex(draw):
    assert draw("| a | $|x|$ |\n|:-:|--|\n| 1 | 2 |\nafter")["rows"] == [["a", ""], ["1", "2"]]
    html = (
        '<html><body><table><tr><td colspan="2">a &lt; b</td></tr><tr><td>$x$</td><td>2</td></tr></table></body></html>'
    )
    drawn = draw(html)
    assert (drawn["rows"], drawn["formulas"], drawn["text"]) == ([["a < b+"], ["", "2"]], ["x"], "a < b2")
    latex = r"\begin{tabular}{|c|c|}\hline \multicolumn{2}{|c|}{a} \\ \hline $x$ & 2 \\ \hline\end{tabular}"
    assert draw(latex)["rows"] == [["a+"], ["", "2"]]


def test_figures_go_where_the_text_links_to_them(draw, page, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    figures = [{"name": name, "url": figure_url(str(tmp_path / name))} for name in ("a.png", "gone.png")]
    drawn = draw("see ![](images/a.png) and ![](other.png)", "question", figures)
    assert page.locator("p > img").count() == 1
    assert drawn["text"] == "see  and ![](other.png)Figure not available"
    assert draw("A. ![](#2) B. ![](#1)", "question", figures)["text"] == "A. Figure not available B. "


def test_options_that_run_together_are_parted(draw):
    assert draw("则( )A. 1B. 2C. 3 D. 4", "question")["text"] == "则( )\nA. 1\nB. 2\nC. 3\nD. 4"
    for text in ("Start at A. Go to B. Stop at C. How far?", "A. 1\nB. 2\nC. 3"):
        assert draw(text, "question")["text"] == text


def test_text_never_becomes_markup(draw):
    texts = [
        "<script>document.title = 'ran'</script> <a href='x.html'>a</a> [b](x.html) <img src='x.png' onerror='1'>",
        "<table onclick='1'><tr><td style='color:red'>&lt;script&gt;1&lt;/script&gt;</td></tr></table>",
        r"$\href{x.html}{a}$ $\style{color:red}{a}$ $\class{top}{a}$ $\cssId{pages}{a}$ $\require{html}$",
        r"$\mmlToken{mi}[href='x.html']{a}$ $\text{<b>a</b>}$",
    ]
    for text in texts:
        drawn = draw(text)
        assert not {"script", "a", "img"} & set(drawn["tags"]), text
        assert not {"href", "src", "id", "onclick", "onerror"} & set(drawn["attributes"]), text


def test_one_formula_cannot_change_another(draw, page):
    draw(r"$\def\pi{3}$ $\renewcommand{\pi}{3}$ $\let\pi=3$ $\DeclareMathOperator{\pi}{three}$")
    draw(r"$\pi$")
    assert page.locator("[data-c='1D70B']").count() == 1


def test_no_word_is_lost_among_random_syntax(draw):
    pieces = [
        "$",
        "$$",
        "\\(",
        "\\]",
        "{",
        "}",
        "**",
        "`",
        "|",
        "\n",
        "\n\n",
        "|-|\n",
        "<td>",
        "<tr>",
        "<table>",
        "</table>",
    ]
    pieces += ["# ", "&", "\\\\", "![", "<b>", "</b>", "\\boxed", "\ue000", "\ue001", "\n```\n", " "]
    pick = random.Random(0)
    for _ in range(60):
        words = [f"w{n}w" for n in range(12)]
        text = "".join(" ".join(pick.choices(pieces, k=3)) + f" {word} " for word in words)
        drawn = draw(text)
        shown = drawn["text"] + "".join(drawn["formulas"])
        assert [word for word in words if word not in shown] == [], text


def test_large_and_unusual_figures_are_converted_and_bad_ones_are_absent(tmp_path):
    Image.effect_noise((3000, 600), 40).save(tmp_path / "large.png")
    Image.new("CMYK", (20, 10)).save(tmp_path / "print.tiff")
    (tmp_path / "text.png").write_text("not a picture")
    for name, size in {"large.png": (1400, 280), "print.tiff": (20, 10)}.items():
        kind, content = figure_url(str(tmp_path / name)).split(",")
        assert (kind, Image.open(io.BytesIO(base64.b64decode(content))).size) == ("data:image/webp;base64", size)
    assert figure_url(str(tmp_path / "text.png")) is None
    assert figure_url(str(tmp_path)) is None
