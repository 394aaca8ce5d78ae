"""`released/` holds runs as each format version stored them. Add to it; never write one again."""

import shutil
from pathlib import Path

import pytest
from exam import by_id

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("version", sorted(folder.name for folder in RELEASED.iterdir()))
def test_a_stored_run_opens_whole_and_buys_nothing(stage, server, tmp_path, version):
    shutil.copytree(RELEASED / version, tmp_path, dirs_exist_ok=True)
    assert stage("status").out.splitlines()[1].split()[2:6] == ["4", "4", "4", "0"]
    stage("run", "--repeats", 2, "--temperature", 0.5, "--verifiers", "v1", "v2", "--critics", "c1")
    assert not server.asked
    assert [entry["metrics"]["OES"] for entry in by_id(tmp_path).values()] == [2.5, 6]
