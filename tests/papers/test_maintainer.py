"""Word files as teachers leave them, and a set that is released, corrected and released again."""

import json
import re

import pytest

SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def run(text, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t>{text}</w:t></w:r>"


def formula(markup):
    """Whatever stands between tags is a run."""
    markup = re.sub(r">([^<]+)<", r"><m:r><m:t>\1</m:t></m:r><", f"<m:oMath>{markup}</m:oMath>")
    return re.sub(r"<(/?)(?=\w+[ >])", r"<\1m:", markup)


def field(instruction):
    return f'<w:fldSimple w:instr="eq {instruction}"/>'


def paragraph(content, mark=""):
    return f'<w:p><w:pPr><w:pStyle w:val="ListNumber"/><w:rPr>{mark}</w:rPr></w:pPr>{content}</w:p>'


def row(*cells, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(f'<w:tc><w:p>{run(c)}</w:p></w:tc>' for c in cells)}</w:tr>"


def read(tmp_path, *blocks):
    pytest.importorskip("docx")
    import docx
    from docx.oxml import parse_xml

    from livek12bench.analyze.documents.word import read_word

    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {SPACES}>{''.join(blocks)}</w:body>"))
    document.save(tmp_path / "paper.docx")
    return [None if line.warning else line.text for line in read_word(tmp_path / "paper.docx").lines]


WARNED = None
PRINTED = [
    (run("10") + run("3", '<w:position w:val="8"/><w:sz w:val="14"/>'), "10<sup>3</sup>"),
    (run("2p", '<w:rFonts w:ascii="Symbol"/>'), "2π"),
    (run("3", "<w:strike/>") + run("4"), WARNED),
    (run("0.") + run("3", '<w:em w:val="dot"/>'), WARNED),
    (run("g") + '<w:r><w:footnoteReference w:id="2"/></w:r>', WARNED),
    (formula("x=<w:del>3</w:del><w:ins>4</w:ins>"), "$x=4$"),
    (formula("30°+<sSup><e>60</e><sup>°</sup></sSup>"), r"$30^{\circ}+60^{\circ}$"),
    (formula('<d><dPr><sepChr m:val=","/></dPr><e>1</e><e>1</e></d>'), r"$\left(1,1\right)$"),
    (formula("<nary><sub>0</sub><sup>1</sup><e>xdx</e></nary>"), r"$\int_{0}^{1}xdx$"),
    (formula("<sPre><sub>2</sub><sup>4</sup><e>He</e></sPre>"), "${}_{2}^{4}He$"),
    (
        formula('<groupChr><groupChrPr><chr m:val="→"/></groupChrPr><e>点燃</e></groupChr>'),
        r"$\overset{\text{点燃}}{\rightarrow}$",
    ),
    (formula('<acc><accPr><chr m:val="‾"/></accPr><e>z</e></acc>'), r"$\overline{z}$"),
    (formula("<func><e>β</e><fName>sin</fName></func>"), r"$\sin\beta$"),
    ('<m:oMath><m:r><m:rPr><m:sty m:val="p"/></m:rPr><m:t>lg</m:t></m:r><m:r><m:t>x</m:t></m:r></m:oMath>', r"$\lg x$"),
    (field(r"\o(AB,\s\up6(→))"), r"$\overrightarrow{AB}$"),
    (field(r"\b\lc\(\rc\](\a\vs4\al\co1(0，\f(π,3)))"), r"$\left(0，\frac{π}{3}\right]$"),
    (field(r"\f(\r(3),2(x+1))"), r"$\frac{\sqrt{3}}{2(x+1)}$"),
    (field(r"\i(0,1,x)"), WARNED),
    (field(r"\o(=====,\s\up7(点燃))"), r"$\overset{点燃}{=}$"),
    (run("Q", '<w:rFonts w:ascii="MT Extra"/>') + '<w:r><w:sym w:font="Wingdings" w:char="F081"/></w:r>', "∵①"),
    (run("a", '<w:rFonts w:ascii="Webdings"/>'), WARNED),
    (run("点燃", '<w:u w:val="double"/>'), WARNED),
    (run("x") + "<w:r><w:pgNum/></w:r>", WARNED),
    (formula("<rad><deg>3</deg><e>x≤α</e></rad>"), r"$\sqrt[3]{x\le\alpha}$"),
    (formula("<phant><e>x</e></phant>"), WARNED),
]


def test_word_is_read_as_it_is_printed_or_has_a_warning(tmp_path):
    lines = read(tmp_path, *(paragraph(content) for content, _ in PRINTED))
    assert lines == [text and f"{number}. {text}" for number, (_, text) in enumerate(PRINTED, 1)]


def test_tracked_changes_shift_no_number_and_no_cell(tmp_path):
    rows = row("x", settings='<w:gridBefore w:val="1"/>'), row("0", "0", settings="<w:del/>"), row("a", "1")
    assert read(
        tmp_path,
        paragraph(f"<w:del>{run('Gone')}</w:del>", "<w:del/>"),
        paragraph(run("Two"), "<w:del/>"),
        paragraph(run("-part")),
        f"<w:tbl>{rows[0]}{rows[1]}<w:sdt><w:sdtContent>{rows[2]}</w:sdtContent></w:sdt></w:tbl>",
        f"<w:tbl>{row('2.', 'Which of these numbers is prime?')}</w:tbl>",
    ) == [
        "1. Two-part",
        "<table><tr><td></td><td>x</td></tr><tr><td>a</td><td>1</td></tr></table>",
        "2. Which of these numbers is prime?",
    ]


def test_a_release_names_every_row_that_lags_behind_its_paper(cli):
    def save(name, text, key, **others):
        question = {"id": "q", "subject": "physics", "question": text, "answer": [key], **others}
        (cli.folder / name).write_text(json.dumps([question]))

    def release(name, **options):
        return cli("release", name, "--set", "2701", "--output", "set", **options).out

    save("mock.json", "小车以 2 m/s 匀速行驶 3 s，求它的位移。", "5 m")
    save("mock.en.json", "A cart moves at 2 m/s for 3 s. Find its displacement.", "5 m")
    release("mock.json")
    save("mock.json", "小车以 2 m/s 匀速行驶 3 s，求它的位移。", "6 m")
    save("mock.en.json", "A cart moves.", "5 m", translation={"version": 1, "of": "the old key"})
    assert "run translate (en_2701_physics_0001 stays as it was released)" in release("mock.json")
    assert "only with its original" in release("mock.en.json", status=2)
    save("mock.json", "小车以 4 m/s 匀速行驶 7 s，求它的位移。", "28 m")
    assert "zh_2701_physics_0002 has the place of zh_2701_physics_0001" in release("mock.json")


def test_a_question_of_two_papers_is_released_once_unless_their_keys_differ(cli):
    paper = (
        "物理试题\n一、选择题（每小题4分）\n"
        "1. 一辆汽车从静止开始做匀加速直线运动，3 s 末的速度是\nA. 3 m/s B. 6 m/s C. 9 m/s D. 12 m/s\n【答案】B\n"
        "2. 下列哪一种电磁波在真空中的波长最长\nA. 红外线 B. 紫外线 C. 可见光 D. 无线电波\n【答案】"
    )
    (cli.folder / "in").mkdir()
    answers = "参考答案\n1.B 2.A 3.C 4.D\n5.（1）0.02（2）接通电源\n"
    answers += "6.（1）2 s；（2）25 m/s\n【解析】由公式得\n7. 18 J\n【解析】代入得"
    for name, text in {"one": f"{paper}D", "two": f"{paper}A", "长" * 70: f"{paper}D", "别的答案": answers}.items():
        (cli.folder / "in" / f"{name}.md").write_text(text, encoding="utf-8")
    blanks = "数学试题\n一、填空题（每小题5分）\n1. 三的两倍等于____。\n2. 四的平方等于____。"
    (cli.folder / "in/z.md").write_text(blanks, encoding="utf-8")
    (cli.folder / "in/z答案.md").write_text("参考答案\n1.C 2.D", encoding="utf-8")
    result = cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only", status=1)
    assert "Shorten it" in result.err and "别的答案.md: it holds only answers" in result.out
    assert "answers_mismatch: no key was taken from z答案.md" in result.out
    listed = cli("release", "out/one.json", "out/two.json", "--set", "2701", "--output", "set", "--dry-run").out
    assert re.findall(r"(\w+): it (is flagged|repeats)", listed) == [
        ("one_02", "is flagged"),
        ("two_01", "repeats"),
        ("two_02", "is flagged"),
    ]


def test_what_stands_over_a_letter_or_a_power_in_a_pdf_is_not_trusted_at_sight(tmp_path):
    pytest.importorskip("docx")
    from reportlab.pdfgen.canvas import Canvas

    from livek12bench.analyze.documents.layout import read_pages

    canvas = Canvas(str(tmp_path / "paper.pdf"))
    for number, raised in enumerate(([("x", 8, 4)], [("x", 8, 4), ("2", 5.5, 8)], [("^", 8, 4)]), 1):
        text = canvas.beginText(60, 700 - 30 * number)
        for letters, size, rise in [(f"{number}. Find the least value of e", 11, 0), *raised, (" if x is 2.", 11, 0)]:
            text.setFont("Helvetica", size)
            text.setRise(rise)
            text.textOut(letters)
        canvas.drawText(text)
    canvas.save()
    lines = read_pages([tmp_path / "paper.pdf"]).lines
    assert [bool(line.warning or line.formulas) for line in lines] == [False, True, True]


@pytest.mark.parametrize(
    "source, english, is_faithful",
    [
        ("解 x<sup>2</sup>-3x<0", "Solve x<sup>2</sup> - 3x < 0", True),
        ("质量为2 kg，速度为3 m/s", "At 3 m/s, a 2-kg mass", True),
        ("质量为2 kg，速度为3 m/s", "At 2 m/s, a 3-kg mass", False),
        ("<td>一</td><td>5</td><td>7</td>", "<td>1</td><td>5</td><td>7</td>", True),
        ("<td>一</td><td>5</td><td>7</td>", "<td>1</td><td>7</td><td>5</td>", False),
    ],
)
def test_a_translation_keeps_each_number_in_its_place(source, english, is_faithful):
    from livek12bench.analyze.translate.checks import faults

    assert (faults(source, english) == []) == is_faithful
