import json

import openpyxl
import pytest
from commands import Result

from livek12bench.evaluate.cli import run_command


class Exam:
    """Papers and marked predictions in the original release's format, and the outputs that `metric` makes of them."""

    def __init__(self, cli, capsys):
        self.cli, self.folder, self._output = cli, cli.folder, capsys
        self.workbook = self.folder / "metrics/metrics.xlsx"

    def paper(self, name, points, **fields):
        """Each field is a list with a value per question. Ids are q0, q1, ... unless given."""
        questions = [
            {"id": f"q{index}", "question": f"{name} {index}", "answer": ["A"], "question_type": "Multiple Choice"}
            | {"point_value": value, "subject": "math"}
            | {field: values[index] for field, values in fields.items()}
            for index, value in enumerate(points)
        ]
        self._write(f"data/{name}.json", questions)

    def marks(self, model, name, earned, *, tokens=None, errors=None, votes=None, answers=None):
        """None in `earned` is a reply that is not yet marked."""
        questions = json.loads((self.folder / f"data/{name}.json").read_text())
        entries = {}
        for index, points in enumerate(earned):
            metrics = {}
            if points is not None:
                metrics = {"outcome_score": points, "correctness": points == questions[index]["point_value"]}
            if errors and (count := errors[index]) is not None:
                critique = rf"\boxed{{{count}}} \boxed{{0}} \boxed{{0}} \boxed{{{int(count > 0)}}}"
                metrics |= {"error_num": count, "CIE": False, "LAE": False, "DRE": count > 0, "process_eval": critique}
            metrics |= {f"cot_{judge}": rf"\boxed{{{said[index]}}}" for judge, said in (votes or {}).items()}
            metadata = {"usage": {"completion_tokens": tokens[index]}, "total_time": "2.0"} if tokens else {}
            answer = answers[index] if answers else f"{model} {index}"
            entries[str(index)] = {"prediction": rf"\boxed{{{answer}}}", "metadata": metadata, "metrics": metrics}
        self._write(f"predictions/{model}/{name}.json", entries)

    def metric(self, *flags, status=0):
        return self.here("metric", "--no-html", *flags, status=status)

    def here(self, command, *flags, status=0):
        """Run a command that calls no model in this process, which is several times cheaper than `cli`."""
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            patch.delenv("LIVEK12BENCH_CONFIG", raising=False)
            patch.setenv("XDG_CACHE_HOME", self.cli.environment["XDG_CACHE_HOME"])
            try:
                ended = run_command(command, [str(flag) for flag in flags])
            except SystemExit as stop:
                ended = stop.code
        result = Result(ended, *self._output.readouterr())
        assert result.status == status, result.text
        return result

    def open(self):
        return openpyxl.load_workbook(self.workbook)

    def sheet(self, title):
        header, *rows = self.open()[title].values
        return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}

    def export(self, name):
        return (self.folder / "metrics/metrics_tables" / name).read_text(encoding="utf-8-sig")

    def table(self, title):
        return json.loads(self.export(f"{title}.json"))

    def stored(self, model, name):
        return json.loads((self.folder / f"predictions/{model}/{name}.json").read_text())

    def _write(self, name, value):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(json.dumps(value))


@pytest.fixture
def exam(cli, capsys):
    return Exam(cli, capsys)


@pytest.fixture
def quiz(exam):
    """Twenty points. `ann` earns 17 and `bob` 5, and both fail q1."""
    exam.paper("quiz", [2, 3, 5, 10])
    exam.marks("ann", "quiz", [2, 0, 5, 10], tokens=[1000, 1000, 13000, 1000], errors=[0, 2, 0, 1])
    exam.marks("bob", "quiz", [0, 0, 5, 0], tokens=[3000, 1000, 1000, 3000], errors=[1, 1, 0, 3])
    return exam
