import re

import pytest
from loopback import Say
from siblings.sibling_data import LEVELS, SOLUTIONS, read_json, read_lines, sheet_row, write_lines, write_parquet

NATIVE = ["--benchmark", "polymath", "--native", "output", "--model", "qwq-32b"]


def write_dataset(folder, languages, size):
    for language in languages:
        for level in LEVELS:
            rows = [{"question": f"{language} {level} {index}?", "answer": f"${index}$"} for index in range(size)]
            write_parquet(folder / language / f"{level}.parquet", rows)
    return folder


def lines(language, right, thinking=("", "", "")):
    """Three problems, of which the first `right` are answered rightly."""
    return [
        {
            "idx": index,
            "question": f"Problem {index}",
            "answer": r"$\frac{5}{4}$",
            "thinking_pred": thinking[index],
            "answer_pred": SOLUTIONS[language] + (r" $\boxed{1.25}$" if index < right else r" $\boxed{125}$"),
        }
        for index in range(3)
    ]


def test_all_languages_and_levels_in_one_command(cli, server, tmp_path):
    def candidate(asked):
        language, level, index = re.match(r"(\w+) (\w+) (\d)", asked.text).groups()
        answer = SOLUTIONS[language] + rf" \boxed{{{9 if level == 'top' else index}}}"
        return (
            Say(answer, reasoning=SOLUTIONS["en"])
            if level == "low"
            else f"<think>{SOLUTIONS[language]}</think>{answer}"
        )

    server.script = candidate
    dataset = write_dataset(tmp_path / "polymath", SOLUTIONS, 1)
    cli("run", "--no-process", *NATIVE, "--dataset", dataset, "--base-url", server.url)
    requests = {asked.text.partition("\n\n")[2] for asked in server.asked}
    assert (len(server.asked), len(requests)) == (72, 18)
    assert all(r"\boxed{}" in request for request in requests)
    assert read_lines(tmp_path / "output/qwq-32b/medium/sw.jsonl") == [
        {
            "idx": 0,
            "question": "sw medium 0?",
            "answer": "$0$",
            "thinking_pred": SOLUTIONS["sw"],
            "answer_pred": SOLUTIONS["sw"] + r" \boxed{0}",
        }
    ]
    scores = read_json(tmp_path / "output/qwq-32b/score.json")
    assert {language: tuple(score.values())[4:] for language, score in scores.items()} == {
        language: (46.7, 100 if language == "en" else 75, 100)
        for language in SOLUTIONS  # (1 + 2 + 4) / 15
    }
    row = sheet_row(tmp_path, "polymath", "qwq-32b")
    assert (row["accuracy"], row["benchmark_weighted_acc"]) == (75, 46.7)
    assert "by language and level" in next(tmp_path.glob("metrics/*.html")).read_text(encoding="utf-8")


def test_another_tools_replies_need_no_dataset_and_no_model(cli, tmp_path):
    folder = tmp_path / "output/qwq-32b"
    thinking = (SOLUTIONS["en"], SOLUTIONS["ru"], "")
    for level, right in (("low", 3), ("middle", 2), ("high", 1)):
        write_lines(folder / level / "ru.jsonl", lines("ru", right, thinking))
    write_lines(folder / "score.json", [{"fr": {"middle": {"accuracy": 12.0}}}])
    before = {path: path.read_bytes() for path in folder.glob("*/*.jsonl")}
    cli("evaluate", *NATIVE)
    cli("metric", *NATIVE)
    scores = read_json(folder / "score.json")
    assert scores["ru"]["medium"] == {"accuracy": 66.7, "thinking_lang_cons": 66.7, "answer_lang_cons": 100}
    assert (scores["ru"]["top"], scores["ru"]["benchmark_weighted_acc"]) == ({}, None)
    assert {path: path.read_bytes() for path in folder.glob("*/*.jsonl")} == before

    top = lines("ru", 1)
    top[1]["answer_pred"] = "The answer is 1.25, without any box."
    top[2] |= {"thinking_pred": r"\boxed{1.25}", "answer_pred": r"\boxed{7} \boxed{1.25}"}
    write_lines(folder / "top/ru.jsonl", top)
    cli("evaluate", *NATIVE[:4], "--level", "top")
    cli("metric", *NATIVE, "--level", "top")
    scores = read_json(folder / "score.json")
    assert list(scores) == ["fr", "ru"]
    # (100 + 2 x 66.7 + 4 x 33.3 + 8 x 33.3) / 15 = 42.2; (3 x 66.7 + 100) / 4 = 75.0; (3 x 100 + 66.7) / 4 = 91.7
    assert list(scores["ru"].values())[4:] == [42.2, 75.0, 91.7]


def test_a_failed_call_never_becomes_a_score(cli, server, tmp_path):
    server.script = lambda asked: Say(status=500) if "ko top 1" in asked.text else r"\boxed{0}"
    dataset = write_dataset(tmp_path / "polymath", ["ko", "ja"], 2)
    common = [*NATIVE[:2], "--model", "qwq-32b", "--dataset", dataset, "--language", "ko"]
    cli("solve", *common, "--base-url", server.url, "--retries", 0, "--think-in", "english", status=1)
    assert all(asked.text.endswith("영어로 생각하고 답해 주세요.") for asked in server.asked)
    cli("evaluate", *common, status=1)
    assert "leaves out ko/top" in cli("metric", *NATIVE, "--language", "ko", status=1).err
    score = read_json(tmp_path / "output/qwq-32b/score.json")["ko"]
    assert read_lines(tmp_path / "output/qwq-32b/top/ko.jsonl")[1]["answer_pred"] is None
    assert (score["high"]["accuracy"], score["top"], score["benchmark_weighted_acc"]) == (50, {}, None)
    for rule, top, weighted in (("zero", 50, 50), ("exclude", 100, 76.7)):
        assert "leaves out" not in cli("metric", *NATIVE, "--language", "ko", "--missing", rule, "--no-html").err
        score = read_json(tmp_path / "output/qwq-32b/score.json")["ko"]
        assert (score["top"]["accuracy"], score["benchmark_weighted_acc"]) == (top, weighted)


def test_undecided_answers_are_verified_or_missing_unless_the_user_counts_them_as_wrong(cli, server, tmp_path):
    rows = lines("ko", 3)
    rows[0]["answer_pred"] = r"\boxed{\text{one and a quarter}}"
    write_lines(tmp_path / "output/qwq-32b/low/ko.jsonl", rows)
    server.script = lambda asked: r"\boxed{1}"
    judge = ["--verifiers", "judge", "--base-url", server.url]

    def result(*flags, status=0):
        cli("evaluate", *NATIVE, *flags, status=None)
        cli("metric", *NATIVE, status=status)
        row = sheet_row(tmp_path, "polymath", "qwq-32b")
        level = read_json(tmp_path / "output/qwq-32b/score.json")["ko"]["low"]
        return row["accuracy"], level.get("accuracy"), row.get("undecided") or 0, len(server.asked)

    assert result("--no-verify-undecided", *judge) == (66.7, 66.7, 1, 0)
    assert "no verify undecided" in (tmp_path / "predictions/qwq-32b/polymath.json").read_text(encoding="utf-8")
    assert result("--rules-only", status=None)[:2] == (None, None)
    assert result(*judge) == result("--verify-undecided", *judge) == (100, 100, 0, 1)


def test_a_zero_that_the_first_release_gave_an_undecided_answer_is_missing(cli, tmp_path):
    rows = lines("ko", 3)
    rows[0]["answer_pred"] = r"\boxed{\text{one and a quarter}}"
    write_lines(tmp_path / "output/qwq-32b/low/ko.jsonl", rows)
    cli("evaluate", *NATIVE, "--no-verify-undecided")
    cli("metric", *NATIVE)
    stored = tmp_path / "predictions/qwq-32b/polymath.json"
    text = stored.read_text(encoding="utf-8").replace(" + no verify undecided", "")
    stored.write_text(text.replace("counted as wrong by --no-verify-undecided", "not shown to equal the key"), "utf-8")
    cli("metric", *NATIVE, status=1)
    assert sheet_row(tmp_path, "polymath", "qwq-32b")["missing"] == 1
    assert read_json(tmp_path / "output/qwq-32b/score.json")["ko"]["low"] == {}


@pytest.mark.parametrize(("sizes", "lost"), [({"ko": 3}, 1), ({"ko": 125, "ja": 125}, 124)])
def test_a_line_that_a_file_lacks_is_missing(cli, tmp_path, sizes, lost):
    for language, size in sizes.items():
        row = {"question": "One?", "answer": "1", "answer_pred": r"\boxed{1}"}
        rows = [{"idx": index, **row} for index in range(size) if (language, index) != ("ko", lost)]
        write_lines(tmp_path / f"output/qwq-32b/low/{language}.jsonl", rows)
    cli("evaluate", *NATIVE, status=1)
    assert "leaves out ko/low" in cli("metric", *NATIVE, status=1).err
    assert sheet_row(tmp_path, "polymath", "qwq-32b")["missing"] == 1


def test_commands_that_lost_their_backslash_in_the_published_files_are_restored(cli, server, tmp_path):
    matrix = "$\\begin{array}{c}\ne^t \\\\\ne^t\\end{array}$ where\ni) holds"
    published = {
        "$a = \frac{1}{2} \\cdot n \times n$": r"$a = \frac{1}{2} \cdot n \times n$",
        "$S\ne\\emptyset$, i \neq j": r"$S\ne\emptyset$, i \neq j",
        "$\ffrac{b}{a} + \f\\frac{b}{a}$": r"$\frac{b}{a} + \frac{b}{a}$",
        matrix: matrix,
        "$P \\ne A.$\ue020\nFind it.": "$P \\ne A.$\nFind it.",
    }
    write_lines(tmp_path / "PolyMath/data/en/top.jsonl", [{"question": text, "answer": "1"} for text in published])
    flags = ["--benchmark", "polymath", "--dataset", "PolyMath", "--language", "en", "--level", "top"]
    assert "warning" not in cli("solve", *flags, "--model", "m", "--base-url", server.url).err
    assert {asked.text.rpartition("\n\n")[0] for asked in server.asked} == set(published.values())


def test_replies_in_the_way_are_kept(cli, server, tmp_path):
    theirs = write_lines(tmp_path / "output/qwq-32b/low/ko.jsonl", lines("ko", 3)).read_bytes()
    dataset = write_dataset(tmp_path / "polymath", ["ko"], 3)
    cli("solve", *NATIVE, "--dataset", dataset, "--level", "low", "--base-url", server.url)
    assert (tmp_path / "output/qwq-32b/low/ko.jsonl.1.bak").read_bytes() == theirs


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda row: row.pop("answer_pred"), ["ko.jsonl, line 2", '"answer_pred" is missing']),
        (lambda row: row.pop("answer"), ["ko.jsonl, line 2", '"answer" is missing']),
        (lambda row: row.update(idx=0), ["ko.jsonl, line 2", "duplicate idx 0"]),
        (lambda row: row.update(idx="x"), ["ko.jsonl, line 2", '"idx" is x']),
    ],
)
def test_a_bad_line_is_named(cli, tmp_path, change, words):
    rows = lines("ko", 3)
    change(rows[1])
    write_lines(tmp_path / "output/qwq-32b/low/ko.jsonl", rows)
    error = cli("evaluate", *NATIVE, status=2).err
    assert all(word in error for word in words), error


def test_replies_to_other_problems_and_unknown_filters_are_refused(cli, tmp_path):
    write_lines(tmp_path / "output/qwq-32b/low/ko.jsonl", lines("ko", 3))
    dataset = write_dataset(tmp_path / "polymath", ["ko"], 3)
    assert "not problem 0 of ko/low" in cli("evaluate", *NATIVE, "--dataset", dataset, status=2).err
    assert "sw, te, th, vi" in cli("evaluate", *NATIVE, "--language", "xx", status=2).err
    assert "for ja" in cli("evaluate", *NATIVE, "--language", "ko,ja", status=2).err
