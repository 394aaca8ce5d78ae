import json
import re

import openpyxl
import pytest
from siblings.sibling_data import read_json, read_lines, sheet_row, write_lines, write_picture

# The domain, level, task, key and reply of each question.
EXAM = [
    ("language", 1, "task1", "今天X气很X", "今天X气很X"),
    ("language", 1, "task1", "我X去公X玩", "我X去X园玩"),  # one found, one missed, one wrongly reported
    ("language", 2, "task2", [{"wrong": "在", "right": "再"}], '```json\n[{"wrong": "在", "right": "再"}]\n```'),
    ("language", 2, "task2", [["园", "圆"], ["以", "已"]], '{"园": "圆"}'),
    ("language", 3, "task3", "我们明天再见。", "答案：“我们明天再见。”"),
    ("language", 3, "task3", "月亮已经圆了", "月亮以经园了"),  # two edits in six characters
    ("chemistry", 1, "atoms", {"C": 2, "H": 6, "O": 1}, r"\boxed{O: 1, C: 2, H: 6}"),
    ("chemistry", 1, "atoms", "C6H6", r"\boxed{C: 6, H: 5}"),
    ("chemistry", 1, "atoms", "C6H6", "Six of carbon, and as many of hydrogen."),  # the verifier accepts it
    ("physics", 2, "choice", "B", r"\boxed{B}"),
    ("math", 3, "solve", r"\frac{1}{2}", r"Half of it: \boxed{0.5}"),
    ("culture", 2, "idiom", "Piece of cake", r"\boxed{\text{piece of cake!}}"),
    ("culture", 3, "idiom", "画蛇添足", r"\boxed{多此一举}"),  # the verifier rejects it
]
RIGHT = [1, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 0]


@pytest.fixture
def rows(tmp_path):
    write_picture(tmp_path / "pictures/a.png", 30)
    return [
        {
            "id": index,
            "question": f"<{index}>",
            "answer": key,
            "image": "a.png",
            "level": level,
            "task_type": task,
            "domain": domain,
            "note": "kept",
        }
        for index, (domain, level, task, key, _) in enumerate(EXAM)
    ]


def flags(tmp_path, rows, *more):
    (tmp_path / "symbols.json").write_text(json.dumps(rows), encoding="utf-8")
    return [
        "--benchmark",
        "symbolbench",
        "--input_json",
        "symbols.json",
        "--images_dir",
        "pictures",
        "--model",
        "m",
        *more,
    ]


def candidate(asked):
    if asked.model == "judge":
        return r"\boxed{0}" if "多此一举" in asked.text else r"\boxed{1}"
    return EXAM[int(re.search(r"<(\d+)>", asked.text)[1])][-1]


def test_five_domains_from_the_file_to_the_outputs_and_the_workbook(cli, server, tmp_path, rows):
    server.script = candidate
    cli(
        "run",
        "--no-process",
        *flags(tmp_path, rows),
        "--native",
        "out",
        "--base-url",
        server.url,
        "--verifiers",
        "judge",
    )
    assert [len(asked.images) for asked in server.asked if asked.model == "m"] == [1] * 13
    assert sum(asked.model == "judge" for asked in server.asked) == 2
    predictions, scores = (read_lines(tmp_path / "out" / name) for name in ("predictions.jsonl", "score.jsonl"))
    assert predictions[0] == {**rows[0], "prediction": EXAM[0][-1]}
    assert predictions[10] == {**rows[10], "prediction": "0.5", "model_output": EXAM[10][-1]}
    assert [line["correct"]["correct"] for line in scores] == RIGHT
    assert scores[7] == {**predictions[7], "correct": {"correct": 0, "reason": "H 5, not 6"}}
    metrics = read_json(tmp_path / "out/metrics.json")
    expected = {
        **{"total": 13, "evaluated": 13, "correct": 8, "accuracy": 8 / 13},
        "character_f1": 0.75,  # 3 found of 4, and of 4 reported
        "pair_f1": 0.8,  # precision 2/2, recall 2/3
        **{"exact_match": 0.5, "edit_distance": 1, "normalized_edit_distance": 1 / 6},
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert [(group["evaluated"], group["correct"]) for group in metrics["by_level"].values()] == [
        (5, 3),
        (4, 3),
        (4, 2),
    ]
    assert metrics["by_task_type"]["atoms"] == {"evaluated": 3, "correct": 2, "accuracy": 2 / 3}
    row = sheet_row(tmp_path, "symbolbench__symbols", "m")
    assert (row["accuracy"], row["character_f1"], row["pair_f1"]) == (61.5, 75, 80)


def test_another_tools_predictions_need_no_pictures_and_a_failed_one_is_not_evaluated(cli, tmp_path, rows):
    replies = {0: EXAM[0][-1], 7: EXAM[7][-1], 9: None}
    lines = [{**rows[index], "image": "gone.png", "prediction": reply} for index, reply in replies.items()]
    write_lines(tmp_path / "out/predictions.jsonl", lines)
    common = ["--benchmark", "symbolbench", "--native", "out", "--model", "theirs"]
    cli("evaluate", *common, status=1)
    cli("metric", *common, status=1)
    metrics = read_json(tmp_path / "out/metrics.json")
    assert [metrics[name] for name in ("total", "evaluated", "correct", "accuracy")] == [3, 2, 1, None]
    assert (metrics["accuracy_min"], metrics["accuracy_max"]) == pytest.approx((1 / 3, 2 / 3))
    assert (metrics["by_domain"]["language"]["accuracy"], "character_f1" in metrics) == (1, False)
    for rule, total in (("zero", 3), ("exclude", 2)):
        cli("metric", *common, "--missing", rule, "--no-html")
        metrics = read_json(tmp_path / "out/metrics.json")
        assert (metrics["total"], metrics["accuracy"]) == (total, 1 / total)
    assert read_lines(tmp_path / "out/predictions.jsonl") == lines


def test_always_verify_covers_every_domain_and_keeps_the_figures(cli, server, tmp_path, rows):
    server.script = candidate
    more = ["--native", "out", "--base-url", server.url, "--verifiers", "judge", "--always-verify"]
    cli("run", "--no-process", *flags(tmp_path, rows), *more)
    metrics = read_json(tmp_path / "out/metrics.json")
    assert (sum(asked.model == "judge" for asked in server.asked), metrics["correct"]) == (13, 12)
    assert metrics["character_f1"] == 0.75


def test_other_column_names_filters_chinese_prompts_and_several_models(cli, server, tmp_path, rows):
    own = [{"pic": "a.png", "solution": f"句子{level}", "Level": level} for level in (1, 3, 3)]
    common = [*flags(tmp_path, own, "n"), "--domain", "language", "--base-url", server.url, "--native", "out"]
    assert "The columns found are pic, solution, Level" in cli("solve", *common, status=2).err
    cli("solve", *common, "--field", "image=pic", "--field", "answer=solution", "--level", 3, "--prompt-lang", "zh")
    assert ["改正" in asked.text for asked in server.asked] == [True] * 4
    assert [len(read_lines(tmp_path / "out" / model / "predictions.jsonl")) for model in "mn"] == [2, 2]


def test_emoji_examples_come_from_the_subset_and_never_give_the_answer(cli, server, tmp_path):
    idioms = [("🐍🦶", "画蛇添足"), ("🖌🐍➕🦶", "画蛇添足"), ("🐔🐶", "鸡飞狗跳"), ("🐮🎹", "对牛弹琴")]
    book = openpyxl.Workbook()
    for title, pairs in (("English_word", [("🌧🏹", "rainbow")]), ("Chinese_idiom_4", idioms)):
        sheet = book.create_sheet(title)
        for line in [("id", "emoji", "answer"), *((number, *pair) for number, pair in enumerate(pairs))]:
            sheet.append(line)
    book.save(tmp_path / "emoji.xlsx")
    common = ["--benchmark", "symbolbench", "--xlsx", "emoji.xlsx", "--model", "m", "--base-url", server.url]
    assert "English_word" in cli("solve", *common, "--culture-subset", "other", status=2).err
    common += ["--culture-subset", "Chinese_idiom_4"]
    assert "only 2 others" in cli("solve", *common, "--shot", 3, status=2).err
    cli("solve", *common, "--shot", 2)
    assert len(server.asked) == 4
    for emoji, idiom in idioms:
        (text,) = [asked.text for asked in server.asked if asked.text.endswith(f"\n{emoji}")]
        assert (text.count("Answer: "), idiom in text, "rainbow" in text) == (2, False, False)
    assert "prompt changed" in cli("solve", *common, "--shot", 1, status=2).err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"answer": None}, ['"answer" is missing', "--field answer=COLUMN", "task_type"]),
        ({"id": 0}, ['duplicate id "0"']),
        ({"image": "symbols.json"}, ["is not a PNG"]),
        ({"image": "absent.png"}, ["absent.png"]),
        ({"domain": "music"}, ["music", "culture"]),
        ({"task_type": "task2"}, ["not a list of pairs"]),
    ],
)
def test_a_bad_row_is_named_before_any_call(cli, server, tmp_path, rows, change, words):
    rows[1] |= change
    error = cli("solve", *flags(tmp_path, rows), "--base-url", server.url, status=2).err
    assert all(word in error for word in ["symbols.json, question 2", *words]), error
    assert not server.asked
