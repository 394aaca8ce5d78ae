"""Pictures cut from a real PDF whose blocks are painted: each question in its colour, and every key in red."""

import json

import pytest
from PIL import Image, ImageDraw

pytest.importorskip("pypdfium2")
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
FIRST = [(0, GREEN, "1. 甲数的值是（ ）"), (0, GREEN, "A. 1 B. 2 C. 3 D. 4")]
SECOND = [(0, BLUE, "2. 如图，乙数的值是______"), (1, BLUE, "![](images/f.jpg)")]


def mineru(cli, blocks):
    folder = cli.folder / "ocr/mock/auto"
    (folder / "images").mkdir(parents=True)
    Image.new("RGB", (40, 40), BLUE).save(folder / "images/f.jpg")
    pages = [Image.new("RGB", (300, 400), "white") for _ in range(blocks[-1][0] + 1)]
    listing = []
    for row, (page, colour, text) in enumerate(blocks):
        top = 50 + 100 * row
        ImageDraw.Draw(pages[page]).rectangle((33, top * 0.4 + 2, 267, (top + 80) * 0.4 - 2), fill=colour)
        content = {"type": "image", "img_path": text[4:-1]} if text[0] == "!" else {"type": "text", "text": text}
        listing.append({**content, "page_idx": page, "bbox": [100, top, 900, top + 80]})
    pages[0].save(folder / "mock_origin.pdf", save_all=True, append_images=pages[1:], quality=95)
    (folder / "mock_content_list.json").write_text(json.dumps(listing))
    (folder / "mock.md").write_text("\n\n".join(text for _, _, text in blocks), encoding="utf-8")
    return folder


def cut(cli):
    result = cli("analyze", "--ocr-dir", "ocr", "--save-dir", "out", "--rules-only")
    colours = {}
    for path in (cli.folder / "out/mock").glob("*.png"):
        with Image.open(path) as picture:
            pure = picture.point(lambda level: 255 * (level > 127)).getcolors()
        colours[path.name] = {colour for _, colour in pure} & {RED, GREEN, BLUE}
    return colours, result.out


@pytest.mark.parametrize(
    "blocks",
    [
        [*FIRST, *SECOND, (1, RED, "参考答案"), (1, RED, "1. B"), (2, RED, "2. 7")],
        [*FIRST, (0, RED, "【答案】B"), *SECOND, (1, RED, "【答案】7"), (2, RED, "【解析】如此")],
    ],
)
def test_each_picture_shows_its_question_and_no_key(cli, server, blocks):
    mineru(cli, blocks)
    assert cut(cli)[0] == {"1.png": {GREEN}, "2.png": {BLUE}, "page_1.png": {GREEN, BLUE}, "page_2.png": {BLUE}}
    for mode, pictures in (("photo", 1), ("exam", 2)):
        cli("solve", "--json", "out/mock.json", "--mode", mode, "--model", "student", "--base-url", server.url)
        assert [len(asked.images) for asked in server.take()] == [pictures] * 2


def test_a_block_that_holds_a_key_is_never_shown(cli):
    mineru(cli, [FIRST[0], (0, RED, "A. 1 B. 2 C. 3 D. 4\n【答案】B"), *SECOND, (1, RED, "【答案】7")])
    colours, printed = cut(cli)
    assert colours == {"2.png": {BLUE}} and "no_scan" in printed


def test_a_block_of_two_questions_makes_no_photo(cli):
    mineru(cli, [FIRST[0], (0, GREEN, f"{FIRST[1][2]}\n{SECOND[0][2]}"), (1, RED, "参考答案\n1. B\n2. 7")])
    colours, printed = cut(cli)
    assert colours == {"page_1.png": {GREEN}} and "no_scan" in printed


@pytest.mark.parametrize(
    ("name", "content"), [("mock_origin.pdf", "torn"), ("mock_content_list.json", '[{"type": "text"}]')]
)
def test_a_bad_layout_costs_only_the_pictures(cli, name, content):
    (mineru(cli, [*FIRST, (0, RED, "【答案】B")]) / name).write_text(content)
    colours, printed = cut(cli)
    assert not colours and name in printed and (cli.folder / "out/mock.json").exists()
