import csv
import io

import pytest
from PIL import Image
from scipy import stats


def test_ties_ranks_and_holms_correction(exam):
    exam.paper("quiz", [1] * 40)
    for model, right in {"weak": 10, "best": 32, "next": 30}.items():
        exam.marks(model, "quiz", [1] * right + [0] * (40 - right))
    exam.metric("--paper", "quiz")
    rows = exam.sheet("quiz")
    assert [(model, row["rank"], row["tied_with"]) for model, row in rows.items()] == [
        ("best", 1, "next"),
        ("next", 1, "best"),
        ("weak", 3, None),
    ]
    pairs = {(p["first"], p["second"]): p for p in exam.table("quiz")["comparisons"] if p["figure"] == "accuracy"}
    assert pairs["best", "weak"]["difference"]["value"] == pytest.approx(55)
    assert pairs["best", "weak"]["corrected_p"] == pytest.approx(3 * stats.binomtest(22, 22).pvalue)
    assert pairs["best", "next"]["corrected_p"] == pytest.approx(0.5)


def test_the_panels_agreement_and_different_panels(exam):
    exam.paper("quiz", [3] * 4, question_type=["Open-ended"] * 4)
    exam.marks("ann", "quiz", [3, 1, 1, 0], votes={"kind": [1, 1, 1, 0], "x": [1, 0, 0, 0], "y": [1, 0, 0, 0]})
    exam.metric("--paper", "quiz")
    panel = exam.table("quiz")["panel"]
    assert (panel["replies"], panel["unanimous"]) == (4, 50)
    assert {judge["name"]: judge["leniency"] for judge in panel["verifiers"]} == {"kind": 50, "x": -25, "y": -25}

    exam.marks("bob", "quiz", [3, 0, 0, 0], votes={"z": [1, 0, 0, 0]})
    assert "different panels" in exam.metric("--paper", "quiz").err
    assert exam.table("quiz")["comparisons"][0]["caveats"] == ["They were marked by different panels."]


def test_different_prompts_are_named(exam, server):
    exam.paper("quiz", [5] * 2)
    flags = "--json", "data/quiz.json", "--base-url", server.url
    exam.cli("solve", *flags, "--model", "ann", "bob", "--ids", "q0", "--prompt-lang", "zh", "--temperature", "1")
    exam.cli("solve", *flags, "--model", "bob", "--ids", "q1", "--prompt-lang", "zh", "--temperature", "1")
    exam.cli("solve", *flags, "--model", "ann", "--ids", "q1")
    exam.cli("evaluate", *flags, "--strict-box")
    assert "different prompts" in exam.metric("--paper", "quiz").err
    rows = exam.sheet("quiz")
    assert "zh" in rows["bob"]["prompts"]
    assert "not all asked with the same settings and prompt" in rows["ann"]["note"]
    assert rows["bob"]["note"] is None
    assert "strict" in rows["bob"]["protocol"]


def test_a_key_is_suspect_when_most_models_agree_against_it(exam):
    exam.paper("quiz", [1] * 3)
    exam.marks("ann", "quiz", [0, 0, 0], answers=["B, D", "B", "C"])
    exam.marks("bob", "quiz", [0, 0, 1], answers=["DB", "C", "A"])
    exam.marks("cat", "quiz", [1, 0, 1], answers=["A", "D", "A"])
    exam.metric("--paper", "quiz")
    assert [(found["id"], found["models"]) for found in exam.table("quiz")["suspect_keys"]] == [("q0", ["ann", "bob"])]


def test_breakdowns(exam):
    (exam.folder / "data").mkdir()
    Image.new("RGB", (8, 8)).save(exam.folder / "data/figure.png")
    exam.paper(
        "quiz",
        [2, 3, 5],
        subject=["math", "math", "physics"],
        knowledge_points=["sets；limits", "sets", ""],
        images=[["figure.png"], [], []],
        long_reason=[False, True, True],
    )
    exam.marks("ann", "quiz", [2, 0, 5])
    exam.metric("--paper", "quiz")
    breakdowns = exam.table("quiz")["breakdowns"]
    assert {
        by: {name: group["ann"]["outcome_score"] for name, group in groups.items()} for by, groups in breakdowns.items()
    } == {
        "subject": {"math": 40, "physics": 100},
        "knowledge point": {"sets": 40, "limits": 100},
        "figures": {"with figures": 100, "without figures": 62.5},
        "subset": {"long_reason": 62.5},
    }
    assert breakdowns["subject"]["math"]["ann"]["accuracy"]["low"] == pytest.approx(9.45, abs=0.01)


def test_languages_are_contrasted(exam):
    earned = {"zh_2603": [1, 1, 1, 1], "en_2603": [1, 1, 0], "zh_2605": [1, 0, 0, 0]}
    for name, points in earned.items():
        ids = [f"{name}_math_{index}" for index in range(len(points))]
        exam.paper(name, [1] * len(points), id=ids, set=[name[3:]] * len(points))
        exam.marks("ann", name, points)
    exam.metric("--papers", *earned)
    title = "en_2603+zh_2603+zh_2605"
    assert exam.sheet(title)["ann"]["accuracy"] == 63.6
    assert [
        (found["first"], found["second"], found["questions"], round(found["difference"]["value"], 1))
        for found in exam.table(title)["contrasts"]
    ] == [("zh", "en", [3, 3], -33.3)]


def test_a_question_counts_once_and_its_modes_are_contrasted(exam, server):
    exam.paper("quiz", [5] * 2)
    (exam.folder / "data/quiz").mkdir()
    for number in (1, 2):
        Image.new("RGB", (8, 8)).save(exam.folder / f"data/quiz/{number}.png")
    server.script = lambda asked: r"\boxed{B}" if asked.images else r"\boxed{A}"
    for mode in ("e2e", "photo"):
        flags = "--json", "data/quiz.json", "--base-url", server.url, "--mode", mode
        exam.cli("solve", *flags, "--model", "ann")
        exam.cli("evaluate", *flags)
    exam.metric("--papers", "quiz__photo", "quiz")
    row = exam.sheet("quiz+quiz__photo")["ann"]
    assert (row["accuracy"], row["sample_count"]) == (100, 2)
    [contrast] = exam.table("quiz+quiz__photo")["contrasts"]
    assert (contrast["first"], contrast["second"], contrast["difference"]["value"]) == ("e2e", "photo", -100)


def test_two_papers_may_use_the_same_ids(quiz):
    quiz.paper("test", [10, 10])
    quiz.marks("ann", "test", [10, 0])
    quiz.metric("--papers", "quiz", "test", status=1)
    rows = quiz.sheet("quiz+test")
    assert (rows["ann"]["outcome_score"], rows["ann"]["sample_count"], rows["bob"]["missing"]) == (67.5, 6, 2)
    assert list(quiz.sheet("quiz+test questions")) == ["quiz/q0", "quiz/q1", "q2", "q3", "test/q0", "test/q1"]


def test_text_stays_text_in_every_format(exam):
    model = "=1+1|a_&%$*[x]"
    exam.paper("quiz", [1] * 3, id=["=SUM(A1)", "#N/A", "bell\x07" + "😀" * 20_000])
    exam.marks(model, "quiz", [1, 0, 1])
    exam.metric("--paper", "quiz")
    workbook = exam.open()
    assert {cell.data_type for sheet in workbook for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert list(exam.sheet("quiz")) == [model]
    first, second, long = exam.sheet("quiz questions")
    assert (first, second, long[:9], long[-2:]) == ("=SUM(A1)", "#N/A", r"bell\x07😀", "😀…")
    assert len(long.encode("utf-16-le")) <= 2 * 32_767
    [row] = csv.DictReader(io.StringIO(exam.export("quiz.csv")))
    assert (row["model"], row["accuracy"], row["total_score"]) == ("'" + model, "66.7", "")
    assert r"| =1+1\|a\_\&%\$\*\[x\] | 1 | 66.7 (20.8-93.9) |" in exam.export("quiz.md")
    assert r"=1+1\textbar{}a\_\&\%\${*}{[}x{]} & 1 & 66.7 (20.8--93.9) &" in exam.export("quiz.tex")
    assert all("Scoring: reference" in exam.export(f"quiz.{suffix}") for suffix in ("md", "tex"))


def test_the_page_lies_beside_the_workbook(quiz):
    assert "board.html" in quiz.cli("metric", "--paper", "quiz", "--output", "out/board.xlsx").out
    assert "ann" in (quiz.folder / "out/board.html").read_text()


@pytest.mark.parametrize("names", [("zh_2603", "en_2603"), ("quiz", "quiz.en")])
def test_a_question_and_its_translation_are_one_cluster(exam, names):
    """Five wins of five are a tie. Counted twice, they would be significant."""
    for name in names:
        fields = {"id": [f"{name}_{n}" for n in range(20)]} if "2603" in name else {}
        exam.paper(name, [2] * 20, **fields, **({"translation": [{"version": 1}] * 20} if "." in name else {}))
        exam.marks("ann", name, [2] * 15 + [0] * 5)
        exam.marks("bob", name, [2] * 10 + [0] * 10)
    exam.metric("--papers", names[0])
    exam.metric("--papers", *names, "--name", "both")
    one, both = exam.sheet(names[0]), exam.sheet("both")
    for name in ("rank", "tied_with", "accuracy_low", "accuracy_high", "outcome_score_low", "outcome_score_high"):
        assert [row[name] for row in both.values()] == [row[name] for row in one.values()]
    assert (both["bob"]["sample_count"], both["bob"]["tied_with"]) == (40, "ann")
    assert "one cluster" in exam.table("both")["methods"] and len(exam.table("both")["contrasts"]) == 2


def test_any_field_breaks_the_scores_down(exam):
    exam.paper(
        "quiz", [1, 1, 2, 4], province=["北京", "北京", "上海", None], date=["2024-06-07", "2025", "2025", "2025"]
    )
    exam.marks("ann", "quiz", [1, 0, 2, 0])
    said = exam.metric("--paper", "quiz", "--group-by", "province", "year").out
    assert "OCS by province" in said and "ACC by year" in exam.export("quiz.md")
    found = exam.table("quiz")["breakdowns"]
    assert {
        by: {name: one["ann"]["outcome_score"] for name, one in found[by].items()} for by in ("province", "year")
    } == {
        "province": {"(none)": 0, "上海": 100, "北京": 50},
        "year": {"2024": 100, "2025": pytest.approx(200 / 7)},
    }
    assert "province" in exam.metric("--paper", "quiz", "--group-by", "provence", status=2).err


def test_the_table_for_a_paper_has_the_best_and_its_ties_in_bold(exam):
    exam.paper("quiz", [1] * 40, subject=["math"] * 25 + ["physics"] * 15)
    for model, (math, physics) in {"a_1": (24, 2), "b": (22, 14), "c": (5, 13)}.items():
        exam.marks(model, "quiz", [int(n < math) for n in range(25)] + [int(n < physics) for n in range(15)])
    exam.metric("--paper", "quiz", "--name", "main results", "--figure", "accuracy")
    header, _, *rows, _, caption = exam.export("main results.paper.md").splitlines()
    assert header == "| Model | Math (n = 25) | Physics (n = 15) | Overall (n = 40) |"
    assert rows == [
        "| b | **88.0** (70.0-95.8) | **93.3** (70.2-98.8) | **90.0** (76.9-96.0) |",
        "| a_1 | **96.0** (80.5-99.3) | 13.3 (3.7-37.9) | 65.0 (49.5-77.9) |",
        "| c | 20.0 (8.9-39.1) | **86.7** (62.1-96.3) | 45.0 (30.7-60.2) |",
    ]
    latex = exam.export("main results.paper.tex")
    assert "Accuracy (ACC) on 40 questions" in caption and r"\label{tab:main-results}" in latex
    assert latex.count(r"\textbf") == 5 and latex.count(r"\begin{table*}") == 1 and "(3.7--37.9)" in latex
    assert "needs critiques" in exam.metric("--paper", "quiz", "--figure", "total_score", status=2).err
    assert "one of total_score" in exam.metric("--paper", "quiz", "--figure", "best", status=2).err
