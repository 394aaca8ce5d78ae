"""`released/` holds runs as each released commit stored them. Add to it; never write one again."""

import shutil
from pathlib import Path

import pytest
from exam import by_id

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize(
    ("commit", "samples", "scores"), [("9f3caa3", 4, [2.5, 6]), ("1050144", 8, [2.5, 2.5, 6, 2.5])]
)
def test_a_stored_run_opens_whole_and_buys_nothing(stage, server, tmp_path, commit, samples, scores):
    """If one byte of a fingerprint moves, this run is bought again."""
    shutil.copytree(RELEASED / commit, tmp_path, dirs_exist_ok=True)
    assert stage("status").out.splitlines()[1].split()[2:6] == [str(samples)] * 3 + ["0"]
    stage("run", "--repeats", 2, "--temperature", 0.5, "--verifiers", "v1", "v2", "--critics", "c1")
    assert not server.asked
    assert [entry["metrics"]["OES"] for entry in by_id(tmp_path).values()] == scores
