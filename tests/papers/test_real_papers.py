import json

from livek12bench.analyze.output import read_sidecar

HOLDS = {
    "keys": lambda question, value: question["答案"] == value,
    "points": lambda question, value: question["分值"] == value,
    "parts": lambda question, value: len(question["答案"]) == value,
    "in_question": lambda question, value: value in question["题目"],
}


def test_the_real_papers_match_their_truth(cli, shared):
    cli("analyze", "--ocr-dir", shared / "ocr", "--save-dir", "out", "--rules-only")
    for name, truth in json.loads((shared / "ocr_truth.json").read_text(encoding="utf-8")).items():
        questions = json.loads((cli.folder / "out" / f"{name}.json").read_text(encoding="utf-8"))
        by_number = {question["题号"]: question for question in questions}
        assert list(by_number) == [str(number + 1) for number in range(truth["questions"])]
        if truth["total_points"]:
            assert sum(question["分值"] for question in questions) == truth["total_points"]
        for number, key in (truth["choice_keys"] or {}).items():
            assert by_number[number]["答案"] == [key], (name, number)
        for number in truth.get("must_flag", {}):
            assert any("key" in flag.partition(":")[0] for flag in by_number[number]["flags"]), (name, number)
        assert sum(bool(question["flags"]) for question in questions) < len(questions) / 3
        for question in questions:
            assert not any(word in question["题目"] for word in ("【", "故选", "答案", "页 (", "答题卡"))
            assert question["题目"].count("![") == question["题目"].count("![](#")
            assert question["答案"] or question["解答"]


def test_the_known_faults_give_their_expected_results(cli, shared):
    folder = shared / "paper_faults"
    cli("analyze", "--ocr-dir", folder, "--save-dir", "out", "--rules-only")
    written = {path: read_sidecar(path).source for path in (cli.folder / "out").glob("*.json")}
    for case in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        name, expect = case["input"], case["expect"]
        paths = [path for path, source in written.items() if name in source]
        [path] = paths
        questions = {question["题号"]: question for question in json.loads(path.read_text(encoding="utf-8"))}
        assert len(questions) == expect.get("count", len(questions)), name
        for matter, holds in HOLDS.items():
            assert all(holds(questions[number], value) for number, value in expect.get(matter, {}).items()), name
        assert all(questions[number]["flags"] for number in expect.get("flagged", ())), name
        for question in questions.values():
            assert not any(word in question["题目"] for word in expect.get("not_in_question", ())), name
            assert not any(word in key for word in expect.get("not_in_keys", ()) for key in question["答案"]), name
            assert question["subject"], name
        if expect.get("photos_or_flag"):
            assert (path.with_suffix("") / "2.png").exists(), name
