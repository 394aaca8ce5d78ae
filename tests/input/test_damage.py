import datetime
import json

import openpyxl
import pandas
import pytest
from exam import choice, ideal, number, run_file, stored, write_paper
from openpyxl.drawing.image import Image as Pasted
from PIL import Image

from livek12bench import InputError, load_questions
from livek12bench.evaluate.questions.damage import why_damaged
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.records import Question

SOUND_FLAGS = [
    *("points: it says 5", "missing_points: none", "gap: skips 3", "no_scan: no photo", "hard", "keyword: cell"),
    *("no_final_answer: for 3", "duplicate: it is the same as a 3", "missing_subject: none", "count: announces 4"),
    "unplaced_text: line 3: text that belongs to no question or answer",
]
DOUBTING_FLAGS = [
    *("key_conflict: A or B", "model_key: read", "missing_key", "numbering: lost", "merged_questions: two"),
    *("damaged_formula: line 3", "missing_figure: none", "missing_options: no C", "translation: a number is lost"),
    *("duplicate: it is the same as a 3, but their keys differ", "unplaced_text: it may need the passage at line 3"),
]


def reasons(path):
    return [why_damaged(question) for question in read_paper(path, path.parent).questions]


def accuracy(cli):
    return pandas.read_excel(cli.folder / "metrics/metrics.xlsx")[["accuracy", "sample_count"]].to_numpy().tolist()


@pytest.mark.parametrize("flag", DOUBTING_FLAGS)
def test_only_flags_that_doubt_the_text_figure_or_key_are_damage(flag):
    assert why_damaged(Question("q", "text", extra={"flags": SOUND_FLAGS})) is None
    for flags in ([*SOUND_FLAGS, flag], f"gap: skips 3\n{flag}", repr(["gap: skips 3", flag])):
        assert f"flagged {flag.partition(':')[0]} (" in why_damaged(Question("q", "text", extra={"flags": flags}))


@pytest.mark.parametrize(
    ("text", "garbled"),
    [
        ("Water at 25°C", lambda text: text.encode().decode("cp1252")),
        ("水温为 25°C 时", lambda text: text.replace("°", "Â°")),
        ("下列关于细胞的叙述", lambda text: text.encode().decode("gbk", "ignore")),
        ("下列关于细胞的叙述", lambda text: text.encode("gbk").decode("cp1252")),
        ("x ≤ √π, ¬∃y, ±½ × 10²³ Å·m⁻¹", lambda text: text.replace("≤", "\uf0a3")),
        ("Ampère, Schrödinger, créée à côté", lambda text: text.replace("è", "\ufffd")),
    ],
)
def test_garbled_text(text, garbled):
    assert why_damaged(Question("q", text, (text,))) is None
    assert "its text has garbled" in why_damaged(Question("q", garbled(text), ("A",)))
    assert "its key has garbled" in why_damaged(Question("q", "text", (garbled(text),)))


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        (Question("q", ""), "it is empty"),
        (Question("q", "text", ("2-Jan",)), "a spreadsheet turned its key"),
        (Question("q", "text", ("rac{1}{2}",)), "lost the backslash"),
        (Question("q", "text", images=("https://example.org/a.png",), extra={"flags": []}), "remote_figure"),
    ],
)
def test_what_a_datasets_user_cannot_mend(question, reason):
    assert reason in why_damaged(question)


def test_a_second_column_of_the_question_or_its_key(tmp_path):
    records = [{"答案": "B"}, {"passage": "A ball falls."}, {"题干": "A ball falls."}, {"答案": "A", "problem": "Why?"}]
    found = reasons(write_paper(tmp_path, [{"question": "Why?", "answer": "A", **one} for one in records]))
    assert "--field answer=COLUMN" in found[0] and "question=passage+" in found[1] and "题干" in found[2]
    assert found[3] is None
    chosen = read_paper(tmp_path / "paper.json", tmp_path, fields=["question=question", "answer=answer"])
    assert not any(map(why_damaged, chosen.questions))


def test_a_workbooks_faults_damage_only_their_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["a", "A", "1/2", datetime.date(2026, 1, 3)], ["b", "A", "x", "y"], ["c", "1"], ["c", "2"], ["d", "3"]]
    for row in [["Logo"], ["question", "answer", "A", "B"], *rows]:
        book.active.append(row)
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    for cell in ("E1", "E4"):
        book.active.add_image(Pasted(tmp_path / "a.png"), cell)
    book.save(tmp_path / "a.xlsx")
    dated, pictured, first, second, sound = reasons(tmp_path / "a.xlsx")
    assert "cell D3" in dated and "picture" in pictured and "several rows" in first and first == second and not sound


def test_a_csvs_option_is_a_date_only_among_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("question,A,B,answer\na,0.7,11/02/2023,A\nb,3月21日,6月22日,A\n", encoding="utf-8")
    dated, meant = reasons(tmp_path / "a.csv")
    assert "cell C2" in dated and not meant


def test_a_question_of_over_a_megabyte_is_refused(tmp_path, cli, server):
    records = [choice(1, question="题" * 340_000), choice(2, question="题" * 350_000)]
    with pytest.raises(InputError, match=r"question 2 has 1.0 MB of text, over the limit of 1 MB"):
        load_questions(json_path=write_paper(tmp_path, records))
    pandas.DataFrame(records).to_parquet(tmp_path / "en_2603.parquet")
    flags = ["--split", "en_2603", "--dataset", "en_2603.parquet", "--model", "m", "--base-url", server.url]
    assert "Question q2 of en_2603 has" in cli("solve", *flags, "--include-flagged", status=2).err
    assert not server.asked


def test_damaged_questions_are_not_paid_for_or_scored_unless_asked_for(cli, server):
    server.script = ideal
    flagged = choice(3, answer=["A"], flags=["key_conflict: the key says A, but the solution concludes D"])
    garbled = choice(4, question="[Q4] At 25Â°C, pick one.")
    write_paper(cli.folder, [choice(1, flags=SOUND_FLAGS), choice(2), flagged, garbled])
    flags = ["run", "--json", "paper.json", "--model", "m", "--base-url", server.url, "--no-process", "--no-html"]
    said = cli(*flags).err
    assert said.count("damaged questions (2 of 4) are left out") == 1
    assert "q3: it is flagged key_conflict" in said and "q4: its text has garbled characters" in said
    assert sorted(map(number, server.asked)) == [1, 2] and accuracy(cli) == [[100, 2]]

    cli(*flags, "--include-flagged")
    assert sorted(map(number, server.asked)) == [1, 2, 3, 4] and accuracy(cli) == [[75, 4]]
    cli("metric", "--paper", "paper", "--no-html")
    assert accuracy(cli) == [[100, 2]] and len(stored(cli.folder)) == 4
    assert "No question is left" in cli(*flags, "--ids", "q3", status=2).err


def test_the_originals_positions_count_damaged_questions(cli):
    write_paper(cli.folder, [choice(1, flags=["numbering: lost"]), choice(2), choice(3)])
    run_file(cli.folder).parent.mkdir(parents=True)
    run_file(cli.folder).write_text(json.dumps({n: {"prediction": rf"\boxed{{{'BC'[n]}}}"} for n in range(2)}))
    cli("evaluate", "--json", "paper.json", "--limit", "2")
    assert stored(cli.folder)["1"]["metrics"]["correctness"]
