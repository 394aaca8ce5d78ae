"""`livek12bench review`, through its real server and page."""

import http.client
import json
import os
import re
import signal
import socket
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from livek12bench.evaluate.questions.damage import why_damaged
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.questions.values import SUBSETS

OCR = r"""# 数学试卷

一、选择题：本题共 3 小题，每小题 5 分，共 15 分。

1. 方程 $x^{2}=4$ 的正根是
A. 1
B. 2
C. 3
D. 4

2. 化简 $\frac{6}{2}$ 得
A. 1
B. 2
C. 3
D. 4

3. 比 $\sqrt{9}$ 大的数是
A. 1
B. 2
C. 3
D. 4

# 参考答案

1. B
2. C
"""
POINTLESS = "missing_points: no points are stated for {}, which will be marked out of 10"
PAPER = [
    {
        "id": "a",
        "question": "<b onclick='1'>What</b> is $1+1$?",
        "answer": ["2"],
        "serial": 2**70,
        "meta": {"2": 1.0, "1": 0},
    },
    {
        "id": "b",
        "question": "Name it.",
        "answer": "cell",
        "point_value": 3,
        "images": ["cell.png"],
        "long_reason": True,
    },
]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "out").mkdir()
    Image.new("RGB", (40, 30)).save(tmp_path / "out" / "cell.png")
    (tmp_path / "out" / "paper.json").write_text(json.dumps(PAPER))
    return tmp_path / "out" / "paper.json"


class Reviews:
    """Starts the command and gives the address that it prints. Ctrl+C must end it cleanly."""

    def __init__(self, cli):
        self.cli, self.running = cli, []

    def __call__(self, path):
        self.running.append(self.cli.start("review", path, "--no-browser"))
        log = Path(self.running[-1].logs.name) / "out"
        while self.running[-1].process.is_alive():
            if log.exists() and (found := re.search(r"http://\S+(?=\n)", log.read_text())):
                return found[0]
            time.sleep(0.02)
        pytest.fail(self.running.pop().wait().text)

    def stop(self):
        while self.running:
            os.kill(self.running[-1].pid, signal.SIGINT)
            assert self.running.pop().wait().status == 0


@pytest.fixture
def review(cli):
    reviews = Reviews(cli)
    yield reviews
    reviews.stop()


@pytest.fixture
def visit(review, page):
    def go(path):
        url = review(path)
        page.allowed += (url,)
        page.goto(url)
        return url

    yield go
    # The browser logs each refusal, and each request to a command that was stopped.
    page.problems[:] = [line for line in page.problems if not re.search("status of 40[09]|ERR_CONNECTION", line)]


def box(page, label):
    return page.get_by_label(label, exact=True)


def retype(page, label, text):
    box(page, label).click()
    page.keyboard.press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.type(text)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, label):
    page.locator(f"#list .entry:has(b:text-is('{label}'))").click()


def save(page, status="Saved"):
    page.keyboard.press("Control+s")
    expect(page.locator("#status")).to_have_text(status)


def refused(page, path, cause):
    before = path.read_bytes()
    page.keyboard.press("Control+s")
    expect(page.locator("#problem")).to_contain_text(re.compile(f"Not saved.*{cause}"))
    expect(page.locator("#status")).to_contain_text("not saved")
    assert path.read_bytes() == before


def write(path, questions):
    path.write_text(json.dumps(questions))
    return path


def load(path):
    return read_paper(path, path.parent).questions


def ask(url, route, body=None, **headers):
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    headers = {"Content-Type": "application/json", **{name.replace("_", "-"): value for name, value in headers.items()}}
    connection.request("GET" if body is None else "POST", address.path + route, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def analyze(cli, text):
    (cli.folder / "ocr").mkdir(exist_ok=True)
    (cli.folder / "ocr" / "mock.md").write_text(text, encoding="utf-8")
    cli("analyze", "--ocr-dir", "ocr", "--save-dir", "out", "--rules-only", status=None)
    return cli.folder / "out" / "mock.json"


def test_a_parsed_paper_is_corrected_beside_its_source_and_can_then_be_released(cli, visit, page):
    path = analyze(cli, OCR)
    before = read(path)
    assert "flagged missing_key" in why_damaged(load(path)[2])
    visit(path.parent)

    expect(page.locator("#list b").first).to_have_text("3")
    expect(page.locator(".line.question").first).to_contain_text(r"3. 比 $\sqrt{9}$")
    retype(page, "Key 1", "D")
    retype(page, "Solution", "$\\sqrt{9} < 4$ by\neq 2")
    retype(page, "Points", "4.5")
    box(page, "rigorous_process").check()
    page.locator(".flag", has_text="missing_key").get_by_label("Checked").check()
    expect(page.locator("#preview .drawn")).to_have_count(2)
    expect(page.locator("#summary")).to_have_text("3 questions · 14.5 points · 0 flagged")
    press(page, "Save")
    expect(page.locator("#status")).to_have_text("Saved")

    changes = {
        "答案": ["D"],
        "解答": "$\\sqrt{9} < 4$ by\neq 2",
        "分值": 4.5,
        "subset": ["rigorous_process"],
        "flags": [],
    }
    assert read(path) == [*before[:2], {**before[2], **changes}]
    assert why_damaged(load(path)[2]) is None
    assert "flagged" not in cli("release", "out", "--set", "2701", "--output", "set", "--dry-run").text
    assert read(analyze(cli, OCR))[2]["答案"] == ["D"]


def test_what_is_on_screen_is_saved_or_refused_and_the_cursor_stays(visit, page, paper):
    visit(paper)
    retype(page, "Points", "1,5")
    box(page, "Points").hover()
    page.mouse.wheel(0, -120)
    retype(page, "Another subset", "hard")
    save(page)
    assert (read(paper)[0]["point_value"], read(paper)[0]["subset"]) == (1.5, ["hard"])
    expect(box(page, "hard")).to_be_checked()
    expect(box(page, "Another subset")).to_be_focused()

    retype(page, "Solution", "One two ")
    save(page)
    page.keyboard.type("four")
    for _ in "four":
        page.keyboard.press("ArrowLeft")
    held = []
    page.route("**/questions?*", lambda route: held.append(route), times=1)
    page.keyboard.press("Control+s")
    page.keyboard.type("three ")  # while the file is being written
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    while read(paper)[0]["solution"] != "One two four":
        page.wait_for_timeout(20)
    save(page)
    assert read(paper)[0]["solution"] == "One two three four"

    for typed in ("5x", "1,000", "-1"):
        retype(page, "Points", typed)
        expect(page.locator(".refusal:visible")).to_contain_text(typed)
    go_to(page, 2)
    refused(page, paper, "Question 1: Points")
    press(page, "Go to it")
    expect(box(page, "Points")).to_have_value("-1")
    retype(page, "Points", "1/2")
    retype(page, "Key 1", "wrong")
    go_to(page, 2)
    go_to(page, 1)
    press(page, "Revert this question")
    expect(box(page, "Points")).to_have_value("1.5")
    press(page, "Restore my edits")
    press(page, "Revert Key")
    save(page)
    assert (read(paper)[0]["point_value"], read(paper)[0]["answer"]) == (0.5, ["2"])


def test_other_fields_survive_edits_additions_and_removals(visit, page, paper):
    section = {"partial_points": 2, "optional_group": "22-23"}
    visit(write(paper, [PAPER[0] | section, PAPER[1]]))
    expect(page.locator("#preview")).to_contain_text("<b onclick='1'>What</b>")
    press(page, "Add a part")
    page.keyboard.type("two,\nin words")
    press(page, "Add a question after this")
    page.keyboard.type("A missed one.")
    page.reload()
    expect(box(page, "Question")).to_have_value("A missed one.")
    go_to(page, 2)
    expect(page.locator("#preview img")).to_have_js_property("naturalWidth", 40)
    box(page, "long_reason").uncheck()
    save(page)
    first, added, last = read(paper)
    assert json.dumps(first) == json.dumps({**PAPER[0], "answer": ["2", "two,\nin words"], **section})
    assert added == {"id": "ab", "question": "A missed one.", "answer": [], **section}
    assert last == {**PAPER[1], "long_reason": False}

    press(page, "Remove this question")
    save(page)
    assert read(paper) == [first, added]


def test_every_form_is_read_and_checked_as_solve_would(visit, page, paper):
    Image.new("RGB", (20, 30)).save(paper.with_name("b.png"))
    typed = {"题干": ["One", "two"], "Points": "5分", "图片": "cell.png; B.PNG", "子集": "hard；Long Reason"}
    typed |= {"答案": '["x = 1", "y = 2"]', "Complex Layout": "yes"}
    remote = {"id": "r", "question": "See it.", "answer": "A", "答案": "B", "images": ["https://figures.invalid/1.png"]}
    visit(write(paper, {"title": "Mock", "questions": [typed, remote]}))
    expect(page.locator("#whole-paper")).to_contain_text("solve refuses")
    expect(page.locator("#editor .fault")).to_contain_text("is a link")

    go_to(page, 1)
    expect(page.locator("#summary")).to_contain_text("5 points")
    expect(page.locator("#preview img")).to_have_count(2)
    expect(page.locator(".subsets label:has(:checked)")).to_have_text(["complex_layout", "long_reason", "hard"])
    retype(page, "Key 2", "y = 3")
    press(page, "Remove a figure 1")
    for subset in ("hard", "complex_layout"):
        box(page, subset).uncheck()
    save(page, "Written, but solve refuses 1 question")
    one = load(paper)[0]
    assert (one.text, one.points, one.answer) == ("One\ntwo", 5, ("x = 1", "y = 3"))
    assert [Path(image).name for image in one.images] == ["b.png"] and read(paper)["title"] == "Mock"
    assert [name for name in ("hard", *SUBSETS) if one.in_subset(name)] == ["long_reason"]

    go_to(page, 2)
    for link, cause in {
        "absent.png": "does not exist",
        "paper.json": "not a PNG",
        "http://b.invalid/1": "link",
    }.items():
        retype(page, "Figures 1", link)
        refused(page, paper, f"Question 2.*{cause}")
    press(page, "Remove a figure 1")
    for label, text, cause in [
        ("Question", " ", "is empty"),
        ("Id", "paper_0000", "id"),
        ("Key 1", "", '"答案" would'),
    ]:
        retype(page, label, text)
        refused(page, paper, f"Question 2.*{cause}")
        press(page, f"Revert {label.removesuffix(' 1')}")
    save(page)
    expect(page.locator("#whole-paper")).to_be_hidden()


def test_edits_outlive_the_command_and_are_merged_with_others(review, visit, page, paper):
    url = visit(paper)
    retype(page, "Key 1", "3")
    review.stop()
    refused(page, paper, "not running")
    with page.expect_download() as download:
        press(page, "Download my version")
    assert [question["answer"] for question in read(download.value.path())] == [["3"], "cell"]
    assert review(paper.parent) == url
    save(page)

    retype(page, "Key 1", "4")
    tab = page.context.new_page()
    tab.goto(url)
    go_to(tab, 2)
    retype(tab, "Key 1", "wall")
    save(tab)
    tab.close()
    expect(page.locator("#status")).to_be_empty()
    assert [question["answer"] for question in read(paper)] == [["4"], ["wall"]]

    first, second = read(paper)  # an editor puts a question in front, and changes other fields
    retype(page, "Key 1", "5")
    write(paper, [{"question": "New."}, first | {"solution": "Add."}, second | {"point_value": 4}])
    save(page)
    page.keyboard.type("0")
    expect(box(page, "Solution")).to_have_value("Add.")
    new, first, second = read(paper)
    assert (first["answer"], first["solution"], second["point_value"]) == (["5"], "Add.", 4)

    go_to(page, 3)
    retype(page, "Solution", "Mine.")
    write(paper, [new, first | {"answer": ["6"]}])  # then the same field, and it deletes an edited question
    refused(page, paper, "Question 2.*changed on disk too")
    page.reload()
    go_to(page, 2)
    expect(page.locator(".clash .source")).to_have_text("6")
    expect(box(page, "Key 1")).to_have_value("50")
    press(page, "Take the file's")
    go_to(page, "new")
    expect(page.locator(".clash")).to_contain_text("no longer has")
    press(page, "Keep mine")
    save(page)
    assert [(one.answer, one.solution) for one in load(paper)] == [((), ""), (("6",), "Add."), (("wall",), "Mine.")]


def test_flags_about_the_paper_outlive_its_first_question_and_lead_to_those_they_name(cli, visit, page):
    questions = "".join(f"{number}. 求函数 $y=x^{number}$ 的导数。\n\n" for number in range(4, 8))
    solutions = "".join(f"\n{number}. 解：由求导法则逐项计算，\neq 1 即可。\n" for number in range(4, 8))
    heading = "二、解答题：本题共 5 小题，每小题 10 分。\n\n"
    path = analyze(cli, OCR.replace("# 参考答案", f"{heading}{questions}# 参考答案") + "3. D\n" + solutions)
    path.write_bytes(path.read_bytes().replace(b'"count: ', f'"{POINTLESS.format("4-7")}", "count: '.encode()))
    visit(path)
    expect(page.locator("#list b")).to_have_text([*"4567123"])
    assert "\neq 1" in load(path)[3].solution
    expect(page.locator("#whole-paper")).to_contain_text("announces 5 questions")

    for following in "56":
        page.locator("#editor .flag", has_text="missing_points").get_by_label("Checked").check()
        save(page)
        press(page, "Next")
        expect(page.locator("h2")).to_have_text(f"Question {following}")
    go_to(page, 1)
    press(page, "Remove this question")
    (path.parent / "mock").mkdir(exist_ok=True)
    for number in (1, 2):
        Image.new("RGB", (number, 4)).save(path.parent / "mock" / f"{number}.png")
    save(page)
    expect(page.locator("#whole-paper")).to_contain_text("Renumber")
    assert [(photo.name, Image.open(photo).width) for photo in path.parent.glob("mock/*.png")] == [("1.png", 2)]
    left = {flag.partition(":")[0]: flag for flag in read(path)[0]["flags"]}
    assert read(path)[0]["题号"] == "2" and "count" in left and left["missing_points"] == POINTLESS.format("6-7")
    for tick in page.locator("#whole-paper").get_by_label("Checked").all():
        tick.check()
    expect(page.locator("#summary")).to_contain_text("0 flagged")
    save(page)
    assert not any(question["flags"] for question in read(path))


def numbered(count, **fields):
    common = {"subject": "math", "point_value": 5, "answer": ["1"], "flags": [], **fields}
    return [{"id": f"q{n}", "题号": str(n), "question": f"Find x{n}.", **common} for n in range(1, count + 1)]


def second_tab(page, url):
    tab = page.context.new_page()
    tab.on("pageerror", lambda error: page.problems.append(str(error)))
    tab.goto(url)
    return tab


@pytest.mark.parametrize("fails", [False, True])
def test_what_is_typed_in_one_tab_outlives_a_slow_save_in_another(visit, page, paper, fails):
    tab = second_tab(page, visit(write(paper, numbered(3))))
    retype(page, "Key 1", "a")
    expect(box(tab, "Key 1")).to_have_value("a")
    held = []
    page.route("**/questions?*", lambda route: held.append(route), times=1)
    page.keyboard.press("Control+s")
    while not held:
        page.wait_for_timeout(20)
    go_to(tab, 2)
    retype(tab, "Key 1", "xyz")
    press(tab, "Add a question after this")
    tab.keyboard.type("Missed.")
    while "Missed." not in page.evaluate("Object.values(localStorage).join()"):
        page.wait_for_timeout(20)
    retype(page, "Solution", "Meanwhile.")
    held[0].abort() if fails else held[0].continue_()
    for one in (page, tab):
        expect(one.locator("#status")).to_have_text("3 questions not saved")
        expect(one.locator("#list .gist")).to_have_text(["Find x1.", "Find x2.", "Missed.", "Find x3."])
    save(tab)
    assert [(one.answer, one.solution) for one in load(paper)] == [
        (("a",), "Meanwhile."),
        (("xyz",), ""),
        ((), ""),
        (("1",), ""),
    ]
    page.problems[:] = [line for line in page.problems if "ERR_FAILED" not in line]


def test_an_edit_is_merged_again_when_another_tab_stores_a_draft_without_having_seen_it(visit, page, paper):
    tab = second_tab(page, visit(write(paper, numbered(3))))
    go_to(tab, 2)
    # A busy tab reads an old copy of the storage.
    page.evaluate("() => { Storage.prototype.getItem = function () { return null; }; }")
    retype(tab, "Key 1", "xyz")
    retype(page, "Key 1", "a")
    expect(tab.locator("#status")).to_have_text("2 questions not saved")
    save(tab)
    assert [question["answer"] for question in read(paper)] == [["a"], ["xyz"], ["1"]]


def test_a_flag_stays_with_its_question_whatever_number_is_typed(cli, visit, page, paper):
    first, *others = numbered(4, paper="mock", paper_questions=4)
    visit(write(paper, [first | {"flags": [POINTLESS.format("2-3")]}, *others[:2], others[2] | {"题号": "6"}]))
    go_to(page, 2)
    retype(page, "Number", "3")
    refused(page, paper, "has the number 3 too")
    retype(page, "Number", "9")
    go_to(page, 1)
    retype(page, "Number", "2")
    page.locator("#editor").get_by_role("button", name="Add a question after this").click()
    page.keyboard.type("One that was missed.")
    retype(page, "Key 1", "7")
    go_to(page, 6)
    press(page, "Add one before")
    page.keyboard.type("And another.")
    retype(page, "Key 1", "8")
    save(page)
    assert [(one["题号"], one.get("flags"), one["paper_questions"]) for one in read(paper)] == [
        ("2", [POINTLESS.format("3")], 6),
        ("2b", None, 6),
        ("9", [POINTLESS.format("this question")], 6),
        ("3", [], 6),
        ("5", None, 6),
        ("6", [], 6),
    ]
    expect(page.locator("#summary")).to_contain_text("2 flagged")
    listed = cli("release", paper, "--set", "2701", "--output", "set", "--dry-run").out
    assert re.findall(r"(?m)^  (\w+):", listed) == ["q2", "q3"]


def test_the_page_counts_what_release_holds_back_and_refuses_slips(cli, review, visit, page, paper):
    sound, proof, keyless, typo, torn = numbered(5)
    questions = [sound | {"flags": ['count: "一" announces 6 questions, but has 5', "no_scan: no font"]}]
    questions += [proof | {"answer": [], "solution": "By induction."}, keyless | {"answer": []}]
    visit(write(paper, [*questions, typo | {"subject": "mth"}, torn | {"answer": ["$x^{2$"]}]))
    expect(page.locator("#summary")).to_contain_text("5 flagged")
    page.locator("#whole-paper .flag", has_text="count").get_by_label("Checked").check()
    expect(page.locator("#summary")).to_contain_text("3 flagged")
    expect(page.locator("#editor .held")).to_contain_text("no key")
    go_to(page, 1)
    for label, text, cause in [("Subject", "mth", '"math" may be meant'), ("Key 1", r"$\frac{1}{2$", "braces")]:
        retype(page, label, text)
        refused(page, paper, cause)
        press(page, f"Revert {label.removesuffix(' 1')}")
    box(page, "long_reason").check()
    review.stop()
    refused(page, paper, "not running")
    with page.expect_download() as download:
        press(page, "Download my version")
    review(paper)
    save(page)
    assert read(download.value.path()) == read(paper) and read(paper)[0]["flags"] == ["no_scan: no font"]
    listed = cli("release", paper, "--set", "2701", "--output", "set", "--dry-run").out
    assert re.findall(r"(?m)^  (\w+):", listed) == ["q3", "q4", "q5"]


def test_a_scheme_is_edited_step_by_step_and_the_papers_fields_once(visit, page, paper):
    steps = [{"part": "(1)", "points": 2, "criterion": "Finds $a$."}, {"points": 3, "criterion": "Finds b."}]
    first, second = numbered(2, paper="mock")
    visit(write(paper, [first | {"marking_scheme": steps}, second | {"points_assumed": True}]))
    expect(page.locator("#preview .step")).to_have_count(2)
    retype(page, "Marking scheme 2, points", "2")
    refused(page, paper, "add up to 4")
    press(page, "Add a step")
    for cell in ("(2)", "1", "Concludes."):
        page.keyboard.type(cell)
        page.keyboard.press("Tab")
    retype(page, "Whole paper's date", "spring")
    refused(page, paper, "not a date")
    retype(page, "Whole paper's date", "2026-03")
    retype(page, "Whole paper's points", "11")
    go_to(page, 2)
    expect(page.locator("#preview")).to_contain_text("5 points (assumed)")
    retype(page, "Points", "6")
    save(page)
    first, second = read(paper)
    last = {"part": "(2)", "points": 1, "criterion": "Concludes."}
    assert first["marking_scheme"] == [steps[0], steps[1] | {"points": 2}, last]
    assert (second["date"], second["paper_total"], second["points_assumed"]) == ("2026-03", 11, False)


def test_a_wide_sheet_opens_at_its_column_and_a_replaced_figure_is_shown(visit, page, paper):
    Image.new("RGB", (1980, 1400), "white").save(paper.with_name("a3.png"))
    pages = {"question": [{"file": "a3.pdf", "page": 1, "picture": "a3.png", "box": [680, 700, 960, 800]}]}
    pages["answer"] = [{"file": "key.pdf", "page": 1, "picture": "a3.png", "box": [40, 100, 960, 200]}]
    visit(write(paper, [PAPER[1] | {"source_pages": pages}]))
    expect(page.locator(".frame.question")).to_be_in_viewport(ratio=0.99)
    assert (
        page.locator(".frame.question").bounding_box()["width"] > 0.8 * page.locator(".lines").bounding_box()["width"]
    )
    expect(page.locator("#preview img")).to_have_js_property("naturalWidth", 40)
    Image.new("RGB", (55, 30)).save(paper.with_name("cell.png"))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#preview img")).to_have_js_property("naturalWidth", 55)


@pytest.fixture
def scanned(paper):
    Image.new("RGB", (700, 1000), "white").save(paper.parent.parent / "page.png")
    place = {"file": "mock.pdf", "page": 2, "picture": "../page.png", "box": [100, 800, 900, 900]}
    long = {"solution": "\n\n".join(f"Step {step}." for step in range(40)), "source_pages": {"question": [place]}}
    return write(paper, [PAPER[0] | long, PAPER[1]])


def test_the_preview_and_the_printed_page_stay_in_sight(visit, page, scanned):
    visit(scanned)
    expect(page.get_by_alt_text("mock.pdf, page 2")).to_have_js_property("naturalWidth", 700)
    expect(page.locator(".frame")).to_be_in_viewport(ratio=0.99)
    for width, height in ((1366, 650), (390, 700)):
        page.set_viewport_size({"width": width, "height": height})
        box(page, "Type").hover()
        page.mouse.wheel(0, 250)
        box(page, "Solution").click()
        page.keyboard.press("Control+End")
        page.keyboard.type(f" Seen at {width}.")
        expect(page.locator("#preview p", has_text=f"Seen at {width}.")).to_be_in_viewport()
        expect(box(page, "Solution")).to_be_in_viewport()
        assert page.evaluate(
            "[document.body, document.querySelector('main')].every((e) => e.scrollWidth <= innerWidth)"
        )


def test_typing_in_a_large_file_redraws_one_row(visit, page, paper):
    visit(write(paper, [{"question": f"Find $x_{{{number}}}$.", "answer": "1"} for number in range(2114)]))
    go_to(page, 2000)
    page.evaluate("""() => {
      window.touched = new Set();
      const observer = new MutationObserver((changes) => changes.forEach(({ target }) => touched.add(target)));
      observer.observe(byId("list"), { subtree: true, childList: true, attributes: true });
    }""")
    retype(page, "Question", "Find y.")
    assert page.evaluate("[...touched].map((row) => row.textContent)") == ["2000Find y.edited"]
    save(page)
    expect(page.locator("#list [aria-current]")).to_be_in_viewport()
    assert read(paper)[1999]["question"] == "Find y."


def test_the_main_paths_in_firefox(review, scanned, firefox):
    firefox.goto(review(scanned))
    firefox.see("#preview .drawn > svg")
    firefox.see(".sheet .frame")
    firefox.click("[aria-label=Points]")
    firefox.type("1,5")
    firefox.wheel("[aria-label=Points]", -120)
    firefox.click("[aria-label='Another subset']")
    firefox.type("hard")
    firefox.reload()
    firefox.see("#status", "1 question not saved")
    review.stop()
    write(scanned, [read(scanned)[0], PAPER[1] | {"answer": "wall"}])
    review(scanned)
    firefox.click("[aria-label='Knowledge points']")
    firefox.type("sums")
    firefox.press("Control+s")
    firefox.see("#status", "Saved")
    firefox.type(" of two")
    firefox.click("button", "Add a question after this")
    firefox.press("Control+s")
    firefox.see("#problem", "the question is empty")
    firefox.type("A missed one.")
    firefox.click("#save")
    firefox.see("#status", "Saved")
    first, added, last = load(scanned)
    assert (first.points, first.knowledge_points, first.in_subset("hard")) == (1.5, "sums of two", True)
    assert (added.text, last.answer) == ("A missed one.", ("wall",))


def test_the_server_answers_only_its_own_page(review, paper, tmp_path):
    url, route = review(paper), "questions?paper=paper.json"
    assert urlsplit(url).hostname == "127.0.0.1"
    version = ask(url, route)[1]["version"]
    edit = {"version": version, "questions": [{"from": 0, "set": {}}]}
    assert ask(url, route, edit, Origin="http://other.invalid")[0] == 403
    assert ask(url, route, edit, Origin="null")[0] == 403
    assert ask(url, route, Host="other.invalid")[0] == 403
    assert ask(f"http://{urlsplit(url).netloc}/", route)[0] == 403
    assert ask(url, route, edit, Content_Type="text/plain")[0] == 400
    assert ask(url, "questions?paper=../livek12bench.toml")[0] == 404

    Image.new("RGB", (4, 4)).save(tmp_path / "private.png")
    for link, shown in {"cell.png": True, "../private.png": False, "paper.json": False, "": False}.items():
        assert bool(ask(url, "figure?" + urlencode({"paper": "paper.json", "link": link}))[1]["url"]) == shown

    same_id = [{"from": 0, "set": {}}, {"from": 1, "set": {"id": "a"}}]
    for questions in (same_id, [], None, [{"from": 2, "set": {}}], [{"from": -1, "set": {}}], ["text"]):
        assert ask(url, route, {"version": version, "questions": questions})[0] == 400
    assert read(paper) == PAPER
    status, saved = ask(url, route, {"version": version, "questions": [{"from": 1, "set": {"answer": ["wall"]}}]})
    assert (status, saved["roles"]["answer"]) == (200, ["answer", 0])
    assert saved["questions"] == read(paper) == [PAPER[1] | {"answer": ["wall"]}]
    assert ask(url, route, edit)[0] == 409
    assert urlsplit(review(paper)).port != urlsplit(url).port


def test_bad_input_gets_a_message(cli, paper, tmp_path):
    (tmp_path / "settings.json").write_text('{"a": 1}')
    assert "not a list of questions" in cli("review", "settings.json", status=2).err
    assert "holds no paper" in cli("review", ".", status=2).err
    assert "does not exist" in cli("review", "absent.json", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in cli("review", paper, "--port", taken.getsockname()[1], status=2).err
