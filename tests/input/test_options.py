import json
import random

import pandas
import pytest
from exam import run_file, stored, write_paper
from loopback import Say

from livek12bench import InputError, load_questions
from livek12bench.evaluate.questions.damage import why_damaged
from livek12bench.evaluate.questions.local import read_paper

OPTIONS = ["2 m", "4 m", r"$\frac{1}{2}$ m", "No"]
WHOLE = "How far?\nA. 2 m\nB. 4 m\nC. $\\frac{1}{2}$ m\nD. No"


def read(folder, *records):
    return read_paper(write_paper(folder, [{"question": "How far?", **one} for one in records]), folder).questions


def columns(names):
    return dict(zip(names.split(), OPTIONS, strict=True))


@pytest.mark.parametrize(
    "fields",
    [
        {"options": OPTIONS},
        {"Choices": json.dumps(OPTIONS)},
        {"选项": "\n".join(OPTIONS)},
        {"options": columns("A B C D")},
        {"options": dict(reversed(columns("a b c d").items()))},
        {"options": [f"({letter}){text}" for letter, text in columns("A B C D").items()]},
        {"options": " ".join(f"{letter}．{text}" for letter, text in columns("A B C D").items())},
        {"options": " , ".join(f"{letter} ) {text}" for letter, text in columns("a b c d").items())},
        {"choices": {"text": OPTIONS, "label": list("ABCD")}},
        {"choices": [{"label": label, "text": text} for label, text in columns("1 2 3 4").items()]},
        {**columns("A B C D"), "E": None},
        columns("option_a option_b option_c option_d"),
        columns("选项A 选项B 选项C 选项D"),
        columns("choice1 choice2 choice3 choice4"),
        columns("option0 option1 option2 option3"),
    ],
)
def test_options_join_the_text_once(tmp_path, fields):
    (question,) = read(tmp_path, {**fields, "answer": "B"})
    assert (question.text, question.answer, question.kind) == (WHOLE, ("B",), "multiple_choice")
    (again,) = read(tmp_path, *load_questions(json_path=tmp_path / "paper.json"))
    assert (again.text, why_damaged(again)) == (WHOLE, None)


@pytest.mark.parametrize("suffix", ["csv", "excel", "parquet"])
def test_a_tables_options_stay_as_they_were_typed(tmp_path, suffix):
    path = tmp_path / f"paper.{suffix.replace('excel', 'xlsx')}"
    table = pandas.DataFrame([{"question": "How far?", **columns("A B C D"), "answer": "No"}])
    getattr(table, f"to_{suffix}")(path, index=False)
    assert [(one["question"], one["answer"]) for one in load_questions(json_path=path)] == [(WHOLE, ["D"])]


def test_what_has_no_options_or_prints_them_is_unchanged(tmp_path):
    printed = {"question": "Pick.  (A) 1  (B) 2", "options": [1, 2], "answer": "A"}
    others = [{"options": "[]"}, {"options": None}, {"choices": 4}, {"a": 1, "b": 2, "c": 3}, {"A": 1}]
    for question in read(tmp_path, printed, *({**one, "answer": "7"} for one in others)):
        assert (question.options_added, question.kind, why_damaged(question)) == (False, "unknown", None)


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ([0, 1, 3], ["A", "B", "D"]),
        (["4", "1", "2,3"], ["D", "A", "BC"]),
        (["4 m", "No", ["2 m", "4 m"]], ["B", "D", "AB"]),
        (["b", "(C)", "A、D", "B. 4 m", "4 m"], ["B", "C", "AD", "B", "B"]),
    ],
)
def test_keys_become_letters(tmp_path, typed, keys):
    questions = read(tmp_path, *({"options": OPTIONS, "answer": key} for key in typed))
    assert [question.answer for question in questions] == [(key,) for key in keys]


@pytest.mark.parametrize(
    ("options", "typed"), [(OPTIONS, [1, 2]), (OPTIONS, [2, 0, 4]), ([2, 3, 4, 5], [4]), (["B", "A", "O"], ["A"])]
)
def test_a_key_that_may_mean_two_options_is_refused(tmp_path, options, typed):
    with pytest.raises(InputError, match=r"question 1: its key .* may mean option [A-D] or [A-D]"):
        read(tmp_path, *({"options": options, "answer": key} for key in typed))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"options": OPTIONS, "answer": "E"}, 'its key "E" is none of its options'),
        ({"options": OPTIONS, "answer": 0}, 'its key "0" is none of its options'),
        ({"options": OPTIONS, "answer": "bad"}, "is none of its options"),
        ({"options": ["x", "", "z"], "answer": "C"}, "its options lack B"),
        ({"options": "|x|; 2", "answer": "A"}, "cannot be told apart"),
        ({"options": list(range(11)), "answer": "A"}, "after J"),
        ({"options": [["x"], ["y"]], "answer": "A"}, "not all text"),
    ],
)
def test_options_that_cannot_be_read_damage_their_question_alone(tmp_path, fields, reason):
    damaged, sound = read(tmp_path, fields, {"options": OPTIONS, "answer": "A"})
    assert reason in why_damaged(damaged) and not why_damaged(sound)


def test_a_key_is_right_or_refused_however_it_is_given(tmp_path):
    draw, outcomes = random.Random(5), []
    for _ in range(300):
        pool = draw.choice(["012345", "ABCDO", ["x", "y", "1", "A", "2"]])
        papers = [(draw.sample(list(pool), 4), draw.randrange(4)) for _ in range(draw.randint(1, 6))]
        form = draw.randrange(4)
        records = [{"options": one, "answer": ("ABCD"[n], one[n], n, n + 1)[form]} for one, n in papers]
        try:
            assert [question.answer for question in read(tmp_path, *records)] == [("ABCD"[n],) for _, n in papers]
            outcomes.append(True)
        except InputError:
            outcomes.append(False)
    assert 100 < sum(outcomes) < 300


@pytest.mark.parametrize("by_the_original", [False, True])
def test_a_reply_that_saw_no_options_is_no_answer_to_the_whole_question(cli, server, by_the_original):
    server.script = lambda asked: Say(r"\boxed{B}" if "B. 4 m" in asked.text else r"\boxed{A}")
    question = {"id": "q", "question": "How far?", "question_type": "MCQ", "answer": "B"}
    flags = ["--json", write_paper(cli.folder, [question]), "--model", "m", "--base-url", server.url]
    if by_the_original:
        run_file(cli.folder).parent.mkdir(parents=True)
        run_file(cli.folder).write_text(json.dumps({"0": {"prediction": r"\boxed{A}"}}))
    else:
        cli("solve", *flags)
    write_paper(cli.folder, [{**question, "options": OPTIONS}])
    cli("evaluate", *flags, status=1)
    assert "--overwrite" in cli("solve", *flags, status=2).err
    cli("solve", *flags, "--overwrite")
    cli("evaluate", *flags)
    assert stored(cli.folder)["0"]["metrics"]["correctness"]
