import json

import pytest
from commands import ROOT

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.values import normal_kind
from livek12bench.evaluate.util.dataset_loader import load_questions


@pytest.fixture
def load(tmp_path):
    def run(*records, **options):
        (tmp_path / "试卷.json").write_text(json.dumps(records), encoding="utf-8")
        return load_questions(json_path=tmp_path / "试卷.json", paper_dir=tmp_path / "data", **options)

    return run


def test_the_smoke_paper_loads():
    first, second = load_questions(json_path=ROOT / "data/chinese_k12/bio/smoke_test_paper.json")
    assert (first["id"], first["question_type"], first["answer"]) == ("smoke_test_paper_0000", "multiple_choice", ["B"])
    assert (second["subject"], second["question_type_raw"], second["point_value"]) == ("biology", "填空题", 4)


def test_english_chinese_and_loosely_typed_keys_agree(load):
    clean = {"subject": "math", "question_type": "MCQ", "point_value": 5, "question": "a\nb", "answer": ["2"]}
    chinese = {"学科": "数学", "题型": "MCQ", "分值": "5分", "题目": "a\r\nb", "答案": 2, "解答": None, "图像": None}
    loose = {"Subject": "Maths", "Question Type": "MCQ", "pointValue": "５", " QUESTION": "a\nb ", "Answer": "2"}
    expected = {**clean, "question_type": "multiple_choice", "question_type_raw": "MCQ", "id": "试卷_0000", "set": ""}
    expected |= {"solution": "", "knowledge_points": "", "images": [], "subset": []}
    assert load(clean) == load(chinese) == load(loose) == load(expected) == [expected]


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("multiple_choice", ["选择题", "多选题", "单项选择题", "Multiple Choice", "mcq"]),
        ("fill_in_blank", ["填空题", "Fill in the Blank", "fill-in-the-blanks"]),
        ("open_ended", ["解答题", "非选择题", "Open-ended", "Free Response"]),
        ("proving", ["证明题", "Proof"]),
        ("unknown", ["", "作图题", "选择填空题"]),
    ],
)
def test_types(kind, words):
    assert {normal_kind(word) for word in [kind, *words]} == {kind}


@pytest.mark.parametrize(
    ("typed", "points"),
    [
        ("（本题满分12分）", 12),
        ("2,5", 2.5),
        ("3 points", 3),
        ("5E+00", 5),
        (0, 0),
        ("n/a", None),
        (float("nan"), None),
    ],
)
def test_points(load, typed, points):
    assert load({"question": "q", "answer": "a", "分值": typed})[0]["point_value"] == points


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        (0, ["0"]),
        ([1.0, None, "b"], ["1", "b"]),
        ("[1, 2]", ["[1, 2]"]),
        ("a; b", ["a; b"]),
        ("['A' 'C']", ["A", "C"]),
        (json.dumps(["\\frac{1}{2}", "甲\n\t𝑥"]), ["\\frac{1}{2}", "甲\n\t𝑥"]),
        (r'["\frac{1}{2}", "2\times3", "$a \ne 1$", "\xi"]', [r"\frac{1}{2}", r"2\times3", r"$a \ne 1$", r"\xi"]),
    ],
)
def test_answers(load, typed, answer):
    assert load({"question": "q", "answer": typed})[0]["answer"] == answer


@pytest.mark.parametrize(
    "fault",
    [
        {"分值": "3+2"},
        {"分值": -1},
        {"分值": True},
        {"分值": "1,000"},
        {"答案": [[1, 2]]},
        {"答案": {"1": "a"}},
        {"id": [1]},
    ],
)
def test_an_unreadable_value_names_its_question_and_field(load, fault):
    with pytest.raises(InputError, match=f'试卷.json, question 2: "{next(iter(fault))}" is'):
        load({"question": "a"}, {"question": "b", **fault})


def test_repeated_ids_and_empty_questions_are_refused(load):
    with pytest.raises(InputError, match=r'question 2 has the id "1", and so has .*question 1'):
        load({"id": 1, "question": "a"}, {"id": "1", "question": "b"})
    with pytest.raises(InputError, match="question 1: the question is empty"):
        load({"question": " ", "answer": "A"})


def test_a_file_without_keys_gets_a_warning(load, capsys):
    load({"question": "q", "key": "A"})
    assert "--field answer=COLUMN" in capsys.readouterr().err


def test_other_fields_pass_through_and_subsets_become_a_list(load):
    (found,) = load({"question": "q", "answer": "a", "subset": "Long Reason；mine", "source": {"page": 3}})
    assert (found["subset"], found["source"]) == (["long_reason", "mine"], {"page": 3})


def test_subject_labels_then_filters_and_limit_comes_last(load):
    records = [
        {"id": n, "question": "q", "answer": "a", "subject": s} for n, s in enumerate(["物理", "math", None, ""])
    ]
    assert [q["id"] for q in load(*records, subject="Physics")] == ["0", "2", "3"]
    assert [q["id"] for q in load(*records, subject="physics", ids="3, 2", limit=1)] == ["2"]
    for options, cause in [
        ({"ids": ["9"]}, "No question has the id 9"),
        ({"ids": [1], "subject": "physics"}, r"leaves out what --ids names: 1 \(math\)"),
        ({"limit": 0}, "selects nothing"),
        ({"split": "en_2603"}, "one source"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(*records, **options)
    with pytest.raises(InputError, match="one of these: math, physics"):
        load(*records[:2], subject="art")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        (["图/fig.png", "only.png"], ["图/fig.png", "data/only.png"]),
        (".\\图\\FIG.PNG", ["图/fig.png"]),
        ("图\fig.png", ["图/fig.png"]),
        ('"C:\\Users\\li\\图\\fig.png"', ["图/fig.png"]),
        ("图/fig.png；only.png", ["图/fig.png", "data/only.png"]),
        ("absent/fig.png", ["absent/fig.png"]),
        ("无", []),
    ],
)
def test_picture_paths(load, tmp_path, typed, found):
    for name in ("图/fig.png", "data/图/fig.png", "data/only.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert load({"question": "q", "answer": "a", "images": typed})[0]["images"] == [str(tmp_path / n) for n in found]


def test_real_papers_load_without_a_warning(shared, capsys):
    files = [*shared.glob("gaokao/*_[cbo]*[ekn].json"), shared / "figures/paper.json"]
    assert sum(len(load_questions(json_path=file)) for file in files) == 565 + 24
    assert not capsys.readouterr().err
