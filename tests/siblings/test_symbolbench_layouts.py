"""Invented questions, in the layouts of the files that SymbolBench's authors have published."""

import json
import re

import openpyxl
import pytest
from loopback import Say
from siblings.sibling_data import read_json, read_lines, sheet_row, write_picture


def run(cli, server, *flags, status=0):
    models = ["--model", "m", "--verifiers", "judge", "--base-url", server.url]
    return cli("run", "--benchmark", "symbolbench", *models, "--native", "out", *flags, status=status)


def marks(folder):
    return [line["correct"]["correct"] for line in read_lines(folder / "out/score.jsonl")]


def olympiad(number, key, **fields):
    row = {"id": f"OLYM_en_{number}", "question_en": f"<{number}> How fast?", "context": None, "subject": "Optics"}
    return row | {"answer": repr([key]), "error": None, "solution_en": "['Divide.']", "level": "level1", **fields}


def test_physics_keys_are_letters_values_or_descriptions_of_an_error(cli, server, tmp_path):
    diagram = {"question_zh": "<5> 对吗？", "question_en": "<5> Is it right?", "solution_zh": "电压表接反了", "task": 5}
    rows = [
        {"id": "MMMU_1", "question_en": "<0> See <image 1>.\n[A] 1 m\n[B] 2 m", "answer": "B", "image_1": "a.png"},
        olympiad(1, r"$\frac{mg}{2}$", question_en="<1> <image_2> or <image_1>?", image_1="a.png", image_2="a.png"),
        olympiad(2, "2.47", error="1e-1", context="A cart rolls."),
        olympiad(3, "2.47", error="1e-1"),
        olympiad(4, "2.47", error="1e-1"),
        {**diagram, "image_id": "Elec_error_CD_1", "answer": "CD", "level": 1},
        {**diagram, "image_id": "Elec_error_SP_1", "answer": "SP", "level": 1, "question_en": "<6> Is it right?"},
    ]
    replies = ["B", "0.5mg", "2.4", "2.3", r"2.4\text{ m/s}", None, "CD"]
    for name in ("a.png", "Elec_error_CD_1.png.jpg", "Elec_error_SP_1.jpg"):
        write_picture(tmp_path / "data/images_physics_new" / name, 30)
    (tmp_path / "data/symbol_physics.json").write_text(json.dumps(rows), encoding="utf-8")

    def candidate(asked):
        number = int(re.search(r"<(\d)>", asked.text)[1])
        if asked.model == "judge":
            return rf"\boxed{{{int(number != 6)}}}"
        return rf"\boxed{{{replies[number]}}}" if replies[number] else "The voltmeter is reversed."

    server.script = candidate
    run(cli, server, "--json", "data/symbol_physics.json")
    assert marks(tmp_path) == [1, 1, 1, 0, 1, 1, 0]
    asked = {(one.model, int(re.search(r"<(\d)>", one.text)[1])): one for one in server.take()}
    assert sorted(number for model, number in asked if model == "judge") == [4, 5, 6]
    assert "tolerance: 1e-1" in asked["judge", 4].text
    assert "电压表接反了" in asked["judge", 5].text
    assert "A cart rolls.\n<2>" in asked["m", 2].text
    assert ["multiple-choice" in asked["m", number].text for number in range(7)] == [True] + [False] * 6
    assert [len(asked["m", number].images) for number in range(7)] == [1, 2, 0, 0, 0, 1, 1]
    assert [part["type"][0] for part in asked["m", 1].parts] == list("titit")
    assert read_json(tmp_path / "out/metrics.json")["by_level"]["1"]["evaluated"] == 6
    assert read_lines(tmp_path / "out/predictions.jsonl")[2] == {**rows[2], "prediction": r"\boxed{2.4}"}

    chinese = ["--benchmark", "symbolbench", "--json", "data/symbol_physics.json", "--model", "zh", "--ids"]
    cli("solve", *chinese, "Elec_error_CD_1", "--prompt-lang", "zh", "--base-url", server.url)
    assert "对吗" in server.take()[0].text
    cli("evaluate", *chinese, "Elec_error_CD_1", "--verifiers", "judge", "--base-url", server.url)


def test_mathematics_nests_its_questions_and_lists_options_without_letters(cli, server, tmp_path):
    def pair(number, key, condition="", **fields):
        return {"question_en": f"<{number}> Which?", "condition_en": condition, "answer_zh": key, **fields}

    ranges, angles = "A curve.\n| 选项 ['0.0 - 0.2', '0.2 - 0.4']", "| 选项 ['30°', '45°']"
    pairs = [
        [pair(0, "0.0 - 0.2", ranges)],
        [pair(1, "45°", angles), pair(2, "45°", angles)],
        [pair(3, "", solution_zh=r"所以 \boxed{\frac{1}{2}}")],
        [pair(4, ["7"])],
    ]
    rows = [{"id": f"{number}.jpg", "level": "2", "QA_pair": own} for number, own in enumerate(pairs)]
    for row in rows:
        write_picture(tmp_path / "math_data/output_images_mathvista" / row["id"], 30)
    write_picture(tmp_path / "math_data/output_images_multimath/0.jpg", 31)
    (tmp_path / "math_data/filter.json").write_text(json.dumps(rows), encoding="utf-8")
    replies = ["0.2 - 0.4", "45", "B", "0.5", "7", "1"]

    def candidate(asked):
        number = -1 if asked.model == "judge" else int(re.search(r"<(\d)>", asked.text)[1])
        return Say(status=500) if number == failing else rf"\boxed{{{replies[number]}}}"

    server.script, failing = candidate, 4
    run(cli, server, "--json", "math_data/filter.json", "--retries", 0, status=1)
    metrics = read_json(tmp_path / "out/metrics.json")
    assert [metrics[name] for name in ("accuracy", "accuracy_min", "accuracy_max")] == [None, 0.6, 0.8]
    assert read_lines(tmp_path / "out/predictions.jsonl")[4]["prediction"] is None
    failing = None
    run(cli, server, "--json", "math_data/filter.json")
    assert marks(tmp_path) == [0, 1, 1, 1, 1]
    assert [asked.model for asked in server.asked].count("judge") == 1
    assert any(f"{ranges}\n<0> Which?" in asked.text for asked in server.asked)

    elsewhere = ["--benchmark", "symbolbench", "--native", "out", "--model", "theirs"]
    cli("evaluate", *elsewhere, "--verifiers", "judge", "--base-url", server.url)
    cli("metric", *elsewhere)
    assert sheet_row(tmp_path, "symbolbench__out", "theirs")["accuracy"] == 80


def write_emoji(folder, header, pictures):
    book = openpyxl.Workbook()
    for line in [
        *header,
        ("1.jpg", "fruit", "Kiwi"),
        ("2.jpg", "fruit", "\xa0Pear"),
        ("3.jpg", "🍋", "Lemon"),
        ["4.jpg"],
    ]:
        book.active.append(line)
    for number in pictures:
        write_picture(folder / f"word/{number}.jpg", 30)
    book.save(folder / "word.xlsx")


@pytest.mark.parametrize("header", [[], [[None]], [["Column1", "Column2", "Column3"]]])
def test_culture_workbooks_have_no_header_and_lack_some_keys_and_pictures(cli, server, tmp_path, header):
    write_emoji(tmp_path, header, [1, 2, 4])
    server.script = lambda asked: r"\boxed{0}" if asked.model == "judge" else r"\boxed{pear}"
    run(cli, server, "--xlsx", "word.xlsx")
    assert marks(tmp_path) == [0, 1]
    sent = [asked for asked in server.asked if asked.model == "m"]
    assert [(len(one.images), "English word" in one.text, "fruit" in one.text) for one in sent] == [
        (1, True, False)
    ] * 2
    assert sheet_row(tmp_path, "symbolbench__word__culture", "m")["accuracy"] == 50


def test_the_pictures_of_another_subset_are_not_sent(cli, server, tmp_path):
    write_emoji(tmp_path, [], [1])
    assert "lacks 2 of the workbook's 3 pictures" in run(cli, server, "--xlsx", "word.xlsx", status=2).err
    write_picture(tmp_path / "idiom/1.jpg", 30)
    assert "Choose one with --images-dir" in run(cli, server, "--xlsx", "word.xlsx", status=2).err
    assert not server.asked
