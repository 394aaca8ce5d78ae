"""The four stages on a parquet dataset with embedded pictures, read by the real `datasets`."""

import base64
import io
from collections import Counter

import datasets
import openpyxl
import pytest
from exam import choice, ideal, number, proof, stored
from PIL import Image

JUDGES = 'verifiers = ["openai/v1", "openai/v2", "openai/v3"]\ncritics = ["openai/c1"]\n'


def picture(shade, kind):
    content = io.BytesIO()
    Image.new("RGB", (12, 12), (shade, 0, 0)).save(content, kind)
    return content.getvalue()


def figure_of(n):
    return picture(20 * n, "JPEG" if n % 2 else "PNG")


@pytest.fixture
def hub(cli, server, tmp_path):
    for split in ("en_2603", "zh_2603"):
        rows = [
            (proof if n % 3 == 2 else choice)(n, id=f"{split}_{n}", subject=["math", "physics"][n % 2], solution="So.")
            | {"images": [{"bytes": figure_of(n), "path": None}]}
            for n in range(8)
        ]
        table = datasets.Dataset.from_list(rows).cast_column("images", datasets.List(datasets.Image()))
        table.to_parquet(tmp_path / "copy" / "data" / f"{split}-00000-of-00001.parquet")
    cli.configure(f'dataset = "copy"\n{JUDGES}')
    cli.environment |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-for-the-proxy"}
    server.script = ideal


def test_filters_mixed_across_stages_never_shift_a_reply(hub, cli, server, tmp_path):
    split = ["--split", "en_2603"]
    cli("solve", *split, "--model", "gpt-5", "--ids", "en_2603_5,en_2603_6")
    cli("solve", *split, "--model", "gpt-5", "--subject", "physics", "--limit", 3)
    cli("solve", *split, "--model", "gpt-5")
    assert sorted(map(number, server.asked)) == list(range(8))
    for asked in server.take():
        kind, _, content = asked.images[0].partition(";base64,")
        assert base64.b64decode(content) == figure_of(number(asked))
        assert kind == ["data:image/png", "data:image/jpeg"][number(asked) % 2]
        assert "So." not in asked.text

    cli("evaluate", *split, "--subject", "math")
    cli("evaluate-process", *split, "--subject", "math", "--models", "gpt-5", "--limit", 2)
    cli("evaluate", *split)
    cli("evaluate-process", *split)
    assert Counter(asked.model for asked in server.asked) == {"v1": 2, "v2": 2, "v3": 2, "c1": 8}
    physics = stored(tmp_path, "gpt-5", "en_2603__physics")
    assert {key: entry["id"][-1] for key, entry in physics.items()} == {"0": "1", "1": "3", "2": "5"}

    cli("metric", *split, "--subject", "physics", "--no-html")
    cli("metric", *split, "--no-html")
    cli("average-metrics", "--xlsx", "metrics/metrics.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "metrics" / "metrics.xlsx")
    for sheet, count in (("en_2603", 8), ("en_2603__physics", 4)):
        row = dict(zip(*workbook[sheet].values, strict=True))
        assert (row["accuracy"], row["total_score"], row["sample_count"]) == (100, 50, count)
    assert f"Cost in all: ${8 * (50 * 1.25e-6 + 100 * 1e-5):.4f} + unknown" in cli("status").out


def test_a_sweep_of_models_splits_and_subjects_is_one_command(hub, cli, server, tmp_path):
    flags = ["--split", "en_2603", "zh_2603", "--subject", "math", "physics", "--models", "gpt-5", "gpt-5-mini"]
    cli("run", *flags, "--limit", 1, "--no-process", "--no-html")
    assert Counter(asked.model for asked in server.asked) == {"gpt-5": 4, "gpt-5-mini": 4}
    assert len(list((tmp_path / "predictions").rglob("*[hs].json"))) == 8


def test_an_unknown_split_or_id_is_said_before_any_call(hub, cli, server):
    assert "zh_2603" in cli("solve", "--split", "en_2699", "--model", "gpt-5", status=2).err
    assert "nope" in cli("solve", "--split", "en_2603", "--ids", "nope", "--model", "gpt-5", status=2).err
    assert "Run solve first" in cli("evaluate", "--split", "en_2603", status=2).err
    assert not server.asked
