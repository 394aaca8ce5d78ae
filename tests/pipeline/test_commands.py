"""The commands from a cold start, and the configuration."""

import shutil
import subprocess
import sys

import pytest
from commands import ROOT, clean_environment

from livek12bench.evaluate.cli import COMMANDS

PAPER = ROOT / "data/chinese_k12/bio/smoke_test_paper.json"
EVERY_HELP = """
import contextlib, sys
from livek12bench.evaluate.cli import COMMANDS, main
for name in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
print("loaded:", *sorted({"litellm", "datasets", "numpy", "openpyxl", "torch", "pint"} & set(sys.modules)))
"""


def cold(command, folder):
    return subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True, check=False)


def test_each_command_has_help_with_an_example_and_imports_nothing_heavy(tmp_path):
    out = cold([sys.executable, "-c", EVERY_HELP], tmp_path).stdout
    assert all(f"example:\n  livek12bench {name} " in out for name in COMMANDS)
    assert out.splitlines()[-1] == "loaded:"


def test_a_script_reruns_itself_in_the_venv_and_heeds_constants(tmp_path):
    for folder in ("evaluate", "data", ".editable"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    bare_python = [sys.executable, "-S", "evaluate.py", "--json", "../data/chinese_k12/bio/smoke_test_paper.json"]
    assert "setup.sh" in cold(bare_python, tmp_path / "evaluate").stderr

    python = tmp_path / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    with (tmp_path / "evaluate" / "constants.py").open("a") as constants:
        constants.write('prediction_dir = "../elsewhere"\n')
    result = cold(bare_python, tmp_path / "evaluate")
    assert result.returncode == 2
    assert f"{tmp_path / 'elsewhere'} has no predictions" in result.stderr


def test_the_command_works_in_the_current_folder_and_a_script_in_the_checkout(cli, tmp_path):
    (tmp_path / "livek12bench.toml").unlink()
    assert f"{tmp_path / 'predictions'} has no runs" in cli("status").out
    assert f"{ROOT / 'predictions'} has no" in cli("evaluate", "--json", PAPER, "--run-id", "absent", status=2).err


@pytest.mark.parametrize(
    ("toml", "cure"),
    [
        ('verifers = ["a"]', "Did you mean `verifiers`?"),
        ("verifiers = [a]", "line 4"),
        ('[vllm_models]\nqwen2.5 = "http://localhost:1/v1"', '"quotes"'),
        ('[models.m]\nparams = {api_base = "http://localhost:1"}', "base_url"),
        ("version = 2", "Upgrade"),
    ],
)
def test_a_wrong_configuration_names_the_file_and_the_cure(cli, toml, cure):
    cli.configure(toml)
    error = cli("status", status=2).err
    assert "livek12bench.toml" in error
    assert cure in error
