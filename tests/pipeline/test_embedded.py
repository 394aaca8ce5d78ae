"""The real embedded model, which is downloaded on first use."""

import importlib.util

import openpyxl
import pytest
from exam import choice, proof, stored
from PIL import Image, ImageDraw, ImageFont

MODEL = "local/HuggingFaceTB/SmolVLM-256M-Instruct"
pytestmark = pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs the `local` extra")


def test_it_solves_verifies_and_criticises_with_no_key(stage, cli, tmp_path):
    picture = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(picture).text((50, 150), "TIGER", fill="black", font=ImageFont.load_default(90))
    picture.save(tmp_path / "figure.png")
    stage.paper([choice(0, question="What word is in the picture?", images=["figure.png"]), proof(1)])
    judges = ["--verifiers", MODEL, "--critics", MODEL]
    result = cli("run", "--json", "paper.json", "--model", MODEL, "--max-tokens", 12, *judges, "--no-html")
    seen, proved = stored(tmp_path, MODEL).values()
    assert "tiger" in seen["prediction"].lower()
    assert seen["metadata"]["cost"] == 0
    assert proved["metrics"]["votes"][0]["right"] in (0, 1, 2)
    assert proved["metrics"]["error_num"] in (0, 1, 2, 3)
    assert "not for publication" in result.out
    assert openpyxl.load_workbook(tmp_path / "metrics" / "metrics.xlsx")["paper"]["A2"].value == MODEL
