"""The wheel, built from the source archive as `python -m build` and pip build it."""

import os
import subprocess
import sys
import tarfile
import zipfile

from commands import ROOT


def build(target, source, output):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", output]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (built,) = output.iterdir()
    return built


def test_the_wheel_holds_every_source_file_and_works_outside_the_checkout(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    site = tmp_path / "site"
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(site)

    files = [path for folder in ("evaluate", "analyze") for path in (ROOT / folder).rglob("*.*")]
    shipped = [path.relative_to(ROOT) for path in files if path.suffix in (".py", ".js", ".css", ".html", ".json")]
    assert len(shipped) > 100
    assert [name for name in shipped if not (site / "livek12bench" / name).is_file()] == []
    assert (site / "livek12bench/data/chinese_k12/bio/smoke_test_paper.json").is_file()

    program = r"import livek12bench as b; print(b.evaluate.__file__, b.mark({'answer': '1/2'}, r'\boxed{0.5}').correct)"
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == f"{site / 'livek12bench/evaluate/__init__.py'} True"
