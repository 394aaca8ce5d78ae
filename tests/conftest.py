import os
import shutil

import pytest
from commands import ROOT, Commands
from loopback import Server

from livek12bench.evaluate.workers.pool import usable_cores

# Started first, so that no worker is left alone with one of them at the end.
SLOW_FILES = (
    "embedded",
    "cluster",
    "typeset",
    "review",
    "working",
    "providers",
    "report",
    "durability",
    "concurrency",
    "kills",
)


def pytest_collection_modifyitems(items):
    ranks = {f"test_{name}": rank for rank, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait on a server or a browser."""
    return usable_cores() + 1


@pytest.fixture
def cli(tmp_path):
    return Commands(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data, which is not part of the repository")
    return folder


@pytest.fixture(scope="module")  # Playwright runs an event loop in this thread for as long as it lives
def browser():
    """Playwright's handle on the system's headless Chromium."""
    path = os.environ.get("LIVEK12BENCH_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on PATH, or its path in LIVEK12BENCH_CHROMIUM")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)
