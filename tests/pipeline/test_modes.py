import base64

from exam import choice, run_file
from PIL import Image


def draw(folder, names):
    folder.mkdir()
    for shade, name in enumerate(names):
        Image.new("RGB", (40, 60), (9 * shade, 0, 0)).save(folder / name)


def test_photo_mode_sends_only_the_questions_picture(stage, server, tmp_path):
    stage.paper([choice(0), choice(1)])
    draw(tmp_path / "paper", ["1.png"])
    server.script = lambda asked: r"\boxed{B}"
    assert "2.png" in stage("solve", "--mode", "photo", status=2).err
    Image.new("RGB", (5, 5)).save(tmp_path / "paper" / "2.png")
    stage("run", "--mode", "photo", "--ids", "q1", "--no-process")
    (asked,) = server.asked
    assert base64.b64decode(asked.images[0].partition(",")[2]) == (tmp_path / "paper" / "2.png").read_bytes()
    assert "Pick one" not in asked.text
    assert run_file(tmp_path, run="paper__photo").exists()


def test_exam_mode_sends_the_whole_paper_and_the_printed_number(stage, server, tmp_path):
    stage.paper([choice(0, 题号="17")])
    draw(tmp_path / "paper", [f"page_{n}.png" for n in range(1, 13)])
    server.script = lambda asked: r"\boxed{A}"
    stage("solve", "--mode", "exam", "--prompt-lang", "zh")
    (asked,) = server.asked
    assert 1 < len(asked.images) <= 5
    assert "第 17 题" in asked.text
    assert "Pick one" not in asked.text


def test_a_missing_figure_names_its_question_before_any_call(stage, server):
    stage.paper([choice(0), choice(1, images=["gone.png"])])
    error = stage("solve", status=2).err
    assert "q1" in error
    assert "gone.png" in error
    assert not server.asked
