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


@pytest.fixture
def review(cli):
    """Starts the command and gives the address that it prints. Ctrl+C must end it cleanly."""
    running = []

    def start(path):
        running.append(cli.start("review", path, "--no-browser"))
        log = Path(running[-1].logs.name) / "out"
        while running[-1].process.is_alive():
            if log.exists() and (found := re.search(r"http://\S+", log.read_text())):
                return found[0]
            time.sleep(0.02)
        pytest.fail(running.pop().wait().text)

    yield start
    for command in running:
        os.kill(command.pid, signal.SIGINT)
        assert command.wait().status == 0


@pytest.fixture
def visit(review, page):
    def go(path):
        url = review(path)
        page.allowed += (url,)
        page.goto(url)

    return go


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#status")).to_have_text("Saved")


def ask(url, route, body=None, **headers):
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    headers = {"Content-Type": "application/json", **{name.replace("_", "-"): value for name, value in headers.items()}}
    connection.request("GET" if body is None else "POST", address.path + route, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_a_parsed_paper_is_corrected_beside_its_source(cli, visit, page, tmp_path):
    (tmp_path / "ocr").mkdir()
    (tmp_path / "ocr" / "mock.md").write_text(OCR, encoding="utf-8")
    analyze = ("analyze", "--ocr-dir", "ocr", "--save-dir", "out", "--rules-only")
    cli(*analyze, status=None)
    path = tmp_path / "out" / "mock.json"
    before = read(path)
    visit(path.parent)

    expect(page.locator("#list b")).to_have_text(["3", "1", "2"])
    expect(page.locator(".flag")).to_contain_text("missing_key")
    expect(page.locator("#preview .drawn")).to_have_count(1)
    expect(page.locator(".line.question").first).to_contain_text(r"3. 比 $\sqrt{9}$")
    page.get_by_label("Key 1").fill("D")
    page.get_by_label("Solution").fill(r"$\sqrt{9} = 3 < 4$")
    page.get_by_label("Points", exact=True).fill("4.5")
    page.get_by_label("rigorous_process").check()
    page.get_by_label("Checked").check()
    expect(page.locator("#preview .drawn")).to_have_count(2)
    expect(page.locator("#summary")).to_have_text("3 questions · 14.5 points · 0 flagged")
    save(page)

    changes = {"答案": ["D"], "解答": r"$\sqrt{9} = 3 < 4$", "分值": 4.5, "subset": ["rigorous_process"], "flags": []}
    assert read(path) == [*before[:2], {**before[2], **changes}]
    cli(*analyze, status=None)
    assert read(path)[2]["答案"] == ["D"]


def test_other_fields_survive_edits_additions_and_removals(visit, page, paper):
    visit(paper)
    expect(page.locator("#preview")).to_contain_text("<b onclick='1'>What</b>")
    page.get_by_role("button", name="Add a part").click()
    page.get_by_label("Key 2").fill("two,\nin words")
    page.get_by_role("button", name="Add a question").click()
    page.get_by_label("Question", exact=True).fill("A missed one.")
    page.locator("#list button").last.click()
    expect(page.locator("#preview img")).to_have_js_property("naturalWidth", 40)
    page.get_by_role("checkbox", name="long_reason").first.uncheck()
    save(page)
    first, added, last = read(paper)
    assert json.dumps(first) == json.dumps({**PAPER[0], "answer": ["2", "two,\nin words"]})
    assert added == {"id": "ab", "question": "A missed one.", "answer": []}
    assert last == {**PAPER[1], "long_reason": False}

    page.get_by_role("button", name="Remove this question").click()
    save(page)
    assert read(paper) == [first, added]


def test_a_file_that_changed_on_disk_is_not_overwritten(visit, page, paper):
    visit(paper)
    page.get_by_label("Key 1").fill("3")
    paper.write_text(json.dumps(PAPER[:1]))
    page.keyboard.press("Control+s")
    expect(page.locator("#problem")).to_contain_text("changed on disk")
    assert read(paper) == PAPER[:1]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my version").click()
    assert [question["answer"] for question in read(download.value.path())] == [["3"], "cell"]
    assert "409" in page.problems.pop()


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

    twins = [{"from": 0, "set": {}}, {"from": 1, "set": {"id": "a"}}]
    for questions in (twins, [], None, [{"from": 2, "set": {}}], [{"from": -1, "set": {}}], ["text"]):
        assert ask(url, route, {"version": version, "questions": questions})[0] == 400
    assert read(paper) == PAPER


def test_bad_input_gets_a_message(cli, paper, tmp_path):
    (tmp_path / "settings.json").write_text('{"a": 1}')
    assert "not a list of questions" in cli("review", "settings.json", status=2).err
    assert "holds no paper" in cli("review", ".", status=2).err
    assert "does not exist" in cli("review", "absent.json", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in cli("review", paper, "--port", taken.getsockname()[1], status=2).err
