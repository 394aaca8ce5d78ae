import base64
import io

import openpyxl
from PIL import Image


def test_a_workbook_and_its_pictures_reach_the_model_in_every_mode(cli, server):
    book = openpyxl.Workbook()
    for row in [["期中考试"], ["题型", "分值", "题目", "答案", "图像"], ["选择题", "5分", "7. 如图", "B", "图\\a.bmp"]]:
        book.active.append(row)
    book.save(cli.folder / "期中.xlsx")
    flags = ["solve", "--json", "期中.xlsx", "--model", "m", "--base-url", server.url]
    assert "a.bmp does not exist" in cli(*flags, status=2).err
    assert not server.asked

    pictures = {"e2e": ("图/a.bmp", 10), "photo": ("期中/1.png", 20), "exam": ("期中/page_1.png", 30)}
    for mode, (name, width) in pictures.items():
        (cli.folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (width, 8)).save(cli.folder / name)
        cli(*flags, "--mode", mode)
        (url,) = server.asked[-1].images
        assert Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))).width == width
        assert ("如图" in server.asked[-1].text) == (mode == "e2e")
    assert "question 7" in server.asked[-1].text
