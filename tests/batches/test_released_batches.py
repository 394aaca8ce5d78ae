"""`released/` holds a solver's, a verifier's and a critic's batch from commit 1050144. Never write it again."""

import shutil
from pathlib import Path

from exam import by_id


def test_released_batches_are_found_by_their_digests_and_not_bought_again(solve, providers, tmp_path):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path, dirs_exist_ok=True)
    flags = ("--repeats", 2, "--seed", 7, "--verifiers", "gpt-5-mini", "--critics", "gpt-5-nano", "--no-html")
    solve("--models", "gpt-5", *flags, command="run")
    assert not providers[0].bought
    assert [entry["metrics"]["OES"] for entry in by_id(tmp_path, "gpt-5").values()] == [2.5, 2.5, 6, 2.5]
    assert not list((tmp_path / "predictions/.batches").iterdir())
