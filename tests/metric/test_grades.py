"""The exam grade and `step_score`, from runs that the real commands marked, in every output."""

import csv
import io
import shutil

import pytest
from commands import Commands
from exam import choice, examiner, number, proof, wants_steps, write_paper
from loopback import Say, Server

SCHEME = [
    {"points": 4, "criterion": "Starts."},
    {"points": 2, "criterion": "Goes on."},
    {"points": 6, "criterion": "Ends."},
]
WHOLE = {"paper": "Mock", "paper_questions": 5, "paper_total": 35}
QUESTIONS = [
    choice(0, **WHOLE),
    choice(1, **WHOLE, answer=["BC"], point_value=6, partial_points=2),
    proof(2, **WHOLE),
    proof(3, **WHOLE, optional_group="3-4", marking_scheme=SCHEME),
    proof(4, **WHOLE, optional_group="3-4", marking_scheme=SCHEME),
]


def sit(asked):
    """`m` earns 5, 2, 9, 9 and 9. `skips` leaves out the first elective. No verifier can mark the steps of `lost`."""
    if (asked.model, number(asked)) == ("skips", 3):
        return Say("", reasoning="This is hard.", finish="length", tokens=32768)
    if asked.model == "lost" and number(asked) == 2:
        return "Unmarkable."
    return "No verdict." if wants_steps(asked.text) and "Unmarkable" in asked.text else examiner(asked)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    cli = Commands(tmp_path_factory.mktemp("marked"))
    write_paper(cli.folder, QUESTIONS)
    with Server(sit) as server:
        flags = ("--json", "paper.json", "--base-url", server.url)
        cli("solve", *flags, "--models", "m", "lost", "skips")
        cli("evaluate", *flags, "--steps", "--verifiers", "v1", "v2", "v3", status=1)
    return cli.folder


@pytest.fixture
def mock(marked, exam):
    shutil.copytree(marked / "predictions", exam.folder / "predictions")
    exam.rewrite = lambda **changes: write_paper(exam.folder, [one | changes.get(one["id"], {}) for one in QUESTIONS])
    exam.score = lambda *flags, **options: exam.metric("--json", "paper.json", *flags, **options)
    exam.rewrite()
    return exam


def figures(exam, model="m", *names):
    return tuple(exam.sheet("paper")[model][name] for name in names or ("exam_grade", "exam_total", "step_score"))


def test_a_whole_paper_is_graded_by_its_own_rules_in_every_output(mock):
    result = mock.score()
    assert figures(mock) == (25, 35, 72.3)  # 34 of 47, with both electives
    assert figures(mock, "m", "outcome_score", "model_written_schemes") == (87.2, 1)
    low, high = figures(mock, "m", "step_score_low", "step_score_high")
    assert low < 72.3 < high
    assert figures(mock, "skips") == (25, 35, 53.2)
    assert figures(mock, "lost", "exam_grade", "step_score", "step_score_min", "step_score_max") == (
        None,
        None,
        53.2,
        78.7,
    )
    assert "No exam grade for lost on Mock: step marks are missing for q2" in result.out
    assert all("25 of 35" in text for text in (result.out, mock.export("paper.md"), mock.export("paper.tex")))
    table = mock.table("paper")
    assert "model-written: v1 drafted" in table["methods"] and "median" in table["methods"]
    assert {
        model: own["sittings"][0]["passed_over"] for model, own in table["papers"][0]["grades"].items() if own["points"]
    } == {"m": ["q4"], "skips": ["q3"]}
    rows = [row for row in csv.DictReader(io.StringIO(mock.export("paper.steps.csv"))) if row["model"] == "m"]
    assert [(row["id"], row["step"], row["points"]) for row in rows[:3]] == [
        ("q2", "1", "4"),
        ("q2", "2", "2"),
        ("q2", "3", "3"),
    ]
    assert rows[2]["votes"] == "v1 3; v2 0; v3 6" and 'v2: "line 3 of the reply" earns 0.' in rows[2]["evidence"]
    assert [rows[0]["scheme"], rows[3]["scheme"]] == ["model-written (v1)", "the paper's"]

    mock.score("--missing", "zero", "--figure", "step_score")
    assert figures(mock, "lost") == (16, 35, 53.2) and mock.table("paper")["ranked_by"] == "step_score"
    mock.here("average-metrics")
    assert mock.sheet(mock.open().sheetnames[0])["m"]["exam_grade"] == 25


@pytest.mark.parametrize(
    ("changes", "flags", "why"),
    [
        ({}, ["--limit", 4], "1 of its questions are not selected"),
        ({"q0": {"paper_questions": 6}}, [], "it has 6 questions"),
        ({"q0": {"points_assumed": True}}, [], "prints no points for q0"),
        ({"q0": {"paper_total": 40}}, [], "add up to 35 points, and it prints a total of 40"),
        ({"q2": {"flags": ["damaged_key: line 3"]}}, [], "damaged questions are left out (q2)"),
        ({"q0": {"answer": []}}, [], "no key for q0"),
        ({"q0": {"optional_group": "3-4"}}, [], "not worth the same"),
    ],
)
def test_a_paper_that_is_not_whole_has_no_grade_and_says_why(mock, changes, flags, why):
    mock.rewrite(**changes)
    assert why in mock.score("--models", "m", *flags).out
    grade, total, step_score = figures(mock)
    assert grade is total is None and step_score > 0


def test_a_damaged_elective_gives_way_and_a_module_counts_whole(mock):
    mock.rewrite(q3={"flags": ["damaged_key: line 3"]})
    mock.score("--models", "m")
    assert figures(mock)[:2] == (25, 35)
    both = {"optional_group": "g", "optional_count": 2}
    mock.rewrite(q2=both, q3=both, q4=both)
    mock.score("--models", "skips")
    assert figures(mock, "skips")[:2] == (25, 35) and figures(mock)[:2] == (25, 35)


def test_step_marks_go_stale_with_their_scheme(mock):
    (draft,) = mock.folder.glob("predictions/marking_schemes/q2.*.json")
    draft.write_text(draft.read_text(encoding="utf-8").replace("the area", "the volume"), encoding="utf-8")
    mock.rewrite(q3={"marking_scheme": SCHEME[::-1]})
    assert "step marks are missing for q2, q3" in mock.score("--models", "m").out
    assert figures(mock, "m", "exam_grade", "step_score", "outcome_score") == (None, None, 87.2)


def test_a_correction_changes_one_step_and_leaves_the_final_answers_mark(mock):
    def override(*rows, status=0):
        (mock.folder / "fix.csv").write_text("\n".join(["model,id,step,points,note", *rows]))
        return mock.score("--overrides", "fix.csv", status=status)

    for _ in range(2):
        override("m,q2,3,6,The area is right.", "m,q2,1,3,")
    assert len(mock.stored("m", "paper")["2"]["metrics"]["corrections"]) == 2
    assert figures(mock, "m", "exam_grade", "outcome_score", "overridden") == (27, 87.2, 1)
    assert "corrected the points of 2 steps" in mock.table("paper")["methods"]
    for row, words in (
        ("m,q2,2,3,", "from 0 to 2"),
        ("m,q2,4,1,", "from 1 to 3"),
        ("m,q2,0,1,", "from 1 to 3"),
        ("m,q0,1,1,", "whole reply"),
    ):
        assert words in override(row, status=2).err

    exported = mock.export("paper.steps.csv")
    (mock.folder / "steps.csv").write_text(exported.replace("m,q3,2,2,", "m,q3,2,0,"), encoding="utf-8")
    mock.score("--overrides", "steps.csv")
    assert figures(mock, "m", "exam_grade", "overridden") == (25, 2)
    override("m,q2,1,withdraw,", "m,q3,,withdraw,", "lost,q2,,5,")
    assert (figures(mock)[0], figures(mock, "lost")[0]) == (28, 21)
    assert "in place of the panel's marks for steps (1): q3" in override("m,q3,,1,").err and figures(mock)[0] == 20


def test_several_papers_with_repeats_add_up_and_choices_need_no_steps(cli, server, tmp_path):
    write_paper(tmp_path, [choice(0), choice(1, answer=["BC"], point_value=6, partial_credit="proportional")], "one")
    write_paper(tmp_path, [choice(2), choice(3)], "two")
    server.script = lambda asked: r"\boxed{A}" if asked.body["seed"] == 1 else examiner(asked)
    program = f"""
import livek12bench
result = livek12bench.run(
    json=["one.json", "two.json"], models="m", base_url="{server.url}", repeats=2, seed=0, no_process=True, no_html=True
)
print(result.table.loc["m", ["exam_grade", "exam_total"]].tolist(), "step_score" in result.table)
print(result.grades[["paper", "exam_grade", "exam_total"]].values.tolist())
"""
    assert cli.python(program).out.splitlines()[-2:] == [
        "[11.5, 21.0] False",
        "[['one', 6.5, 11.0], ['two', 5.0, 10.0]]",
    ]
    (export,) = tmp_path.glob("metrics/metrics_tables/one+two.md")
    assert "| one | 6.5 of 11 |\n| two | 5 of 10 |\n| in all | 11.5 of 21 |" in export.read_text(encoding="utf-8")
