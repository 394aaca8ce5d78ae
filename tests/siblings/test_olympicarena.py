import base64
import io
import json
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from loopback import Say
from PIL import Image
from siblings.sibling_data import olympiad_problem as problem
from siblings.sibling_data import read_json, sheet_row, write_lines, write_olympiad, write_picture

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

SUM = {"input": ["1 2\n", "20 22\n"], "output": ["3\n", "42"]}
ADDS, PRINTS_3 = "print(sum(map(int, input().split())))", "print(3)"
# Each problem, and what the model boxes.
EXAM = [
    (problem("Math_1", "SET", ["{1, 2}"]), r"\{2, 1\}"),
    (problem("Math_2", "IN", ["(1,2)"]), "(1,2]"),  # wrong
    (problem("Math_3", "TUP", ["(3, 5)"], language="ZH"), "(3,5)"),
    (problem("Math_4", "EQ", ["y=2x+1"]), "2x-y+1=0"),
    (problem("Math_5", "MA", ["1", "-2"], type_sequence=["NV", "NV"]), "-2, 1"),
    (problem("Physics_1", "EX", [r"\frac{1}{2}gt^2"]), "0.5gt^2"),
    (problem("Physics_2", "MPV", ["2", "3"], unit=["m", None], type_sequence=["NV", "NV"]), "3, 2"),  # wrong
    (problem("Chemistry_1", "OT", ["It turns blue"], language="ZH"), "goes blue"),  # the verifier accepts it
    (problem("Biology_1", "MC", ["A", "C"]), "CA"),
    (problem("Biology_2", "TF", ["True"]), r"\text{true}"),
    (problem("Geography_1", "SC", ["B"], modality="multi-modal"), "(C)"),  # wrong
    (problem("Astronomy_1", "NV", [r"1.5\times10^{11}"], unit=["m"]), "1.496e11"),
    (problem("CS_1", "CODE", None, test_cases=SUM), None),  # two of its five samples pass
]


def candidate(asked):
    if asked.model == "judge":
        return r"\boxed{1}"
    name = re.search("<(.*?)>", asked.text)[1]
    if name.startswith("CS"):
        programs = {123: PRINTS_3, 124: ADDS, 125: "print(1 / 0)", 126: ADDS}
        return f"```python\n{programs[asked.body['seed']]}\n```" if asked.body["seed"] in programs else "No idea."
    return rf"So \boxed{{{next(box for row, box in EXAM if row['id'] == name)}}}, and not \boxed{{0}}."


def flags(dataset, *more):
    return ["--benchmark", "olympicarena", "--dataset", dataset, "--model", "m", *more]


@pytest.fixture
def pictures(tmp_path):
    """A web server for figures, which lists the paths that it was asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path / "web")

        def log_request(self, *_):
            web.asked.append(self.path)

        def log_message(self, *_):
            pass

    for width in (31, 32, 33):
        write_picture(tmp_path / "web" / f"{width}.png", width)
    (tmp_path / "web" / "page.png").write_text("<html>Moved</html>")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.asked, web.url = [], f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=(0.02,), daemon=True).start()
        yield web
        web.shutdown()


@needs_sandbox
def test_from_the_dataset_to_the_submission_and_the_workbook(cli, server, tmp_path):
    server.script = candidate
    common = flags(write_olympiad(tmp_path / "arena", [row for row, _ in EXAM]), "--native", "out")
    cli("solve", *common, "--base-url", server.url)
    sent = {(one.body["temperature"], one.body["seed"], one.body["max_tokens"]) for one in server.take()}
    assert sent == {(0, 123, 32768), *((0.2, seed, 32768) for seed in range(123, 128))}
    submission = read_json(tmp_path / "out/m/val/m_val.json")
    assert len(submission) == 13
    assert submission["CS_1"] == [PRINTS_3, ADDS, "print(1 / 0)", ADDS, ""]
    assert [submission[name] for name in ("Math_1", "Biology_1", "Biology_2", "Geography_1")] == [
        "2, 1",
        "A,C",
        "True",
        "C",
    ]

    cli("evaluate", *common, "--base-url", server.url, "--verifiers", "judge")
    (asked,) = server.take()
    assert "It turns blue" in asked.text
    stored = (tmp_path / "predictions/m/olympicarena__val.json").read_text(encoding="utf-8")
    assert "test 2 of 2: the program printed '3' on line 1, where '42' is expected" in stored

    printed = cli("metric", *common).out
    row = sheet_row(tmp_path, "olympicarena__val", "m")
    # Nine of twelve are right, and the program passes 2 times in 5: 9.4 / 13, or 10 / 13 if any sample counts.
    assert [row[name] for name in ("accuracy", "accuracy_any_sample", "CS_pass@1", "CS_pass@5")] == [
        72.3,
        76.9,
        40,
        100,
    ]
    for line in (r"Math +5(\.0)? +80", r"CS +1(\.0)? +40(\.0)? +100", r"ZH +2(\.0)? +100", r"multi-modal +1(\.0)? +0"):
        assert re.search(line, printed), printed
    cli("solve", *common, "--base-url", server.url)
    assert not server.asked
    assert not list(tmp_path.glob("out/**/*.bak"))


@needs_sandbox
def test_another_tools_submission_is_marked_and_left_as_it_is(cli, tmp_path):
    rows = [EXAM[0][0], EXAM[8][0], problem("CS_1", "CODE", None, test_cases=[{"input": "1 2", "output": "3"}])]
    common = flags(write_olympiad(tmp_path / "arena", rows), "--native", "out")
    path = tmp_path / "out/m/val/m_val.json"
    answers = {"Math_1": r"\{1,2\}", "Biology_1": None, "CS_1": [ADDS, "print(4)"], "Math_99": "7"}
    write_lines(path, [answers])
    cli("evaluate", *common, status=1)
    cli("metric", *common, status=1)
    row = sheet_row(tmp_path, "olympicarena__val", "m")
    assert [row[name] for name in ("accuracy", "accuracy_min", "accuracy_max", "missing")] == [None, 50, 83.3, 1]
    assert row.get("accuracy_any_sample") is None
    assert read_json(path) == answers


def test_what_the_rules_cannot_decide_goes_to_the_verifiers_unless_it_is_counted_as_wrong(cli, server, tmp_path):
    replies = {
        "Math_1": "Only the statement in C holds, so I pick that one.",
        "Math_2": r"x is \boxed{4}, and t is \boxed{68}.",
        "Math_3": "Counting them gives 68 in all.",
        "Math_4": r"\boxed{68}",
    }
    rows = [
        problem("Math_1", "SC", ["C"]),
        problem("Math_2", "MPV", ["4", "68"], type_sequence=["NV", "NV"]),
        *(problem(name, "NV", ["68"]) for name in ("Math_3", "Math_4")),
    ]
    server.script = lambda asked: replies[re.search("<(.*?)>", asked.text)[1]]
    common = flags(write_olympiad(tmp_path / "arena", rows))
    cli("solve", *common, "--base-url", server.url)
    cli("evaluate", *common, "--rules-only", status=None)
    cli("metric", *common, status=None)
    row = sheet_row(tmp_path, "olympicarena__val", "m")
    assert (row.get("accuracy_any_sample"), row["accuracy_min"], row["accuracy_max"]) == (None, 25, 100)
    server.script = lambda asked: r"\boxed{1}"
    cli.python(
        "import livek12bench\n"
        "flags = dict(benchmark='olympicarena', dataset='arena', models=['m'])\n"
        "for verify in (False, True):\n"
        f"    livek12bench.evaluate(**flags, verifiers=['judge'], base_url={server.url!r}, verify_undecided=verify)\n"
        "    (accuracy,) = livek12bench.metric(**flags).table['accuracy']\n"
        "    assert accuracy == (100 if verify else 25), accuracy"
    )
    assert [asked.model for asked in server.asked].count("judge") == 3


def test_figures_go_where_they_are_named_and_are_downloaded_once(cli, server, pictures, tmp_path):
    def shown(name, prompt, *widths, **fields):
        links = [f"{pictures.url}/{width}.png" for width in widths]
        return problem(name, "SC", ["A"], prompt=prompt, figure_urls=links, modality="multi-modal", **fields)

    rows = [
        shown("Math_1", "a [figure2] b [图1] c [figure2]", 31, 32),
        shown("Math_2", "d", 31),
        shown("Math_3", "e", 33, language="ZH"),
    ]
    common = flags(write_olympiad(tmp_path / "arena", rows), "--base-url", server.url, "--max-workers", 1)
    cli("solve", *common, "--language", "en")

    def width(part):
        return Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))).width

    sent = [[part.get("text") or width(part) for part in asked.parts[1:]] for asked in server.take()]
    assert sent == [["a [figure2]", 32, " b [图1]", 31, " c [figure2]"], ["d", 31]]
    cli("solve", *common, "--label", "blind", "--text-only")
    assert [asked.parts[1]["text"] for asked in server.asked] == [row["prompt"] for row in rows]
    assert not any(asked.images for asked in server.asked)
    cli("solve", *common, "--label", "again", "--ids", "Math_1")
    assert sorted(pictures.asked) == ["/31.png", "/32.png"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"prompt": None}, ["line 2", '"prompt" is missing']),
        ({"answer": []}, ["line 2", '"answer" is missing']),
        ({"id": "Math_1"}, ["line 2", 'duplicate id "Math_1"', "line 1"]),
        ({"answer_type": "XY"}, ["line 2", "XY", "MPV"]),
        ({"subject": "CS", "test_cases": {"input": ["1"], "output": []}}, ["line 2", "as many outputs as inputs"]),
        ({"figure_urls": ["WEB/absent.png"]}, ["Math_2", "HTTP 404"]),
        ({"figure_urls": ["WEB/page.png"]}, ["Math_2", "not a whole picture"]),
        ({"figure_urls": ["file://HERE/web/31.png"]}, ["line 2", "http(s)"]),
        ({"figure_urls": ["../web/31.png"]}, ["line 2", "inside the local dataset"]),
    ],
)
def test_a_bad_row_is_named_before_any_call(cli, server, pictures, tmp_path, change, words):
    change = json.loads(json.dumps(change).replace("WEB", pictures.url).replace("HERE", str(tmp_path)))
    rows = [problem("Math_1", "SC", ["A"]), {**problem("Math_2", "SC", ["A"]), **change}]
    error = cli(
        "solve", *flags(write_lines(tmp_path / "arena/val.jsonl", rows)), "--base-url", server.url, status=2
    ).err
    assert all(word in error for word in words), error
    assert not server.asked


def test_the_test_split_gives_a_submission_and_no_score(cli, server, tmp_path):
    rows = [problem(name, "NV", None) for name in ("Math_1", "Math_2", "Physics_1")]
    common = flags(write_olympiad(tmp_path / "arena", rows, "test"), "--split", "test", "--native", "out")
    calls = ["--base-url", server.url, "--retries", 0]
    server.script = lambda asked: Say(status=500) if "Math_2" in asked.text else r"\boxed{4}"
    cli("solve", *common, *calls, "--subject", "Physics")
    cli("solve", *common, *calls, "--subject", "math", status=1)
    assert read_json(tmp_path / "out/m/test/m_test.json") == {"Math_1": "4", "Math_2": None, "Physics_1": "4"}
    server.script = lambda asked: "5"
    printed = cli("run", *common, *calls).out
    assert read_json(tmp_path / "out/m/test/m_test.json") == {"Math_1": "4", "Math_2": "5", "Physics_1": "4"}
    assert not re.search(r"\b0\.0\b", printed), printed


def test_without_a_sandbox_programs_run_only_when_the_user_says_so(cli, server, tmp_path):
    trace = tmp_path / "ran"
    server.script = lambda asked: f"```python\nopen({str(trace)!r}, 'w')\n{ADDS}\n```"
    common = flags(write_olympiad(tmp_path / "arena", [EXAM[-1][0]]))
    cli("solve", *common, "--base-url", server.url, "--repeats", 1)
    no_bubblewrap = {"PATH": str(tmp_path)}
    assert "--allow-unsandboxed" in cli("evaluate", *common, env=no_bubblewrap, status=2).err
    assert not trace.exists()
    assert "correctness" not in (tmp_path / "predictions/m/olympicarena__val.json").read_text()
    cli("evaluate", *common, "--allow-unsandboxed", env=no_bubblewrap)
    assert trace.exists()
    assert read_json(tmp_path / "predictions/m/olympicarena__val.json")["0"]["metrics"]["correctness"] is True
