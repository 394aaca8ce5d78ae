"""Time a report of 12 models x 2,114 questions x 8 KB, or take the README's picture. From the repository's root:

python -m tests.pages.measure_report [--picture docs/report.png]
"""

import argparse
import io
import itertools
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from evaluate.report.page import write_page
from evaluate.report.table import build_table

from . import invented


def varied_text():
    """Words and formulas drawn at random, which compress less well than real replies do."""
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(2, 9))) for _ in range(5000)]
    words += ["".join(chr(0x4E00 + draw.randrange(3000)) for _ in range(2)) for _ in range(1000)]
    words += [f"$\\frac{{{draw.randrange(99)}}}{{x^{draw.randrange(9)}}}$" for _ in range(300)] + ["\n"] * 200
    draw.shuffle(words)
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(words))))
    return lambda draw: (
        " ".join(draw.choices(words, cum_weights=weights, k=1300)).encode()[:8192].decode(errors="ignore")
    )


def measure(browser, path):
    table = build_table("invented_exam", [invented.run(2114, [f"demo-{n}" for n in range(12)], varied_text())])
    start, cpu = time.perf_counter(), time.process_time()
    write_page(path, [table])
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"writing {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {cpu:.1f} s of CPU")
    visits = [
        *[("the first view, with its scripts running", "", ".matrix")] * 5,
        ("a link to the last question", f"#q={table.items[-1].key}", ".reply .drawn"),
        ("a search of every reply", "#view=scripts&replies=1&search=zzz", "#question > p.card > a"),
    ]
    for name, fragment, selector in visits:
        with browser.new_context(offline=True) as context:
            page = context.new_page()
            session = context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto(path.as_uri() + fragment, wait_until="commit")
            page.wait_for_selector(selector, timeout=200_000)
            shown = page.evaluate("performance.now()")
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            print(f"{name}: {shown / 1000:.2f} s, {metrics['ProcessTime']:.2f} s of the tab's CPU")
    print("load average:", os.getloadavg()[0])


def photograph(browser, path, picture):
    page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True)
    page.goto(write_page(path, [build_table("invented_exam", [invented.run(240)])]).as_uri())
    bottom = page.locator(".plots").first.evaluate("plots => plots.getBoundingClientRect().bottom")
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1366, "height": bottom + 10})
    Image.open(io.BytesIO(shot)).quantize(256, dither=Image.Dither.NONE).save(picture, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path)
    picture = parser.parse_args().picture
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = os.environ.get("LIVEK12BENCH_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-lcd-text"])
        path = Path(folder) / "report.html"
        photograph(browser, path, picture) if picture else measure(browser, path)
