import json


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
            assert not any(word in question["题目"] for word in ("【", "故选", "答案", "![", "页 (", "答题卡"))
            assert question["答案"] or question["解答"]
