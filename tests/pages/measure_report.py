"""Measure `metric`, `status` and the report on 12 models x 2,114 questions, or take the README's picture.

From the repository's root: python -m tests.pages.measure_report [--kilobytes 60] [--picture docs/report.png]
"""

import argparse
import io
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from livek12bench.evaluate.report.pages import write_page
from livek12bench.evaluate.report.table import build_table
from livek12bench.evaluate.store import fingerprints, metrics
from livek12bench.evaluate.store.predictions import write_predictions
from livek12bench.evaluate.store.sample import reply_fields

from . import invented

QUESTIONS, MODELS = 2114, 12
COMMAND = [sys.executable, "-c", "import sys; from livek12bench.evaluate.cli import main; sys.exit(main(sys.argv[1:]))"]


def varied_text(size):
    """Words and formulas drawn at random, which compress less well than real replies do."""
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(2, 9))) for _ in range(5000)]
    words += ["".join(chr(0x4E00 + draw.randrange(3000)) for _ in range(2)) for _ in range(1000)]
    words += [f"$\\frac{{{draw.randrange(99)}}}{{x^{draw.randrange(9)}}}$" for _ in range(300)] + ["\n"] * 200
    draw.shuffle(words)
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(words))))
    lines = [" ".join(draw.choices(words, cum_weights=weights, k=160)) for _ in range(20_000)]
    return lambda draw: "\n".join(draw.choices(lines, k=size * 1024 // len(lines[0].encode())))


def store(folder, kilobytes):
    """Each reply is 2 KB, and the rest is its thinking."""
    thinking, working, draw = varied_text(kilobytes - 2), varied_text(2), random.Random(2)
    run = invented.run(QUESTIONS, [f"demo-{n}" for n in range(MODELS)], working)
    paper = [
        {"id": one.id, "question": one.text, "answer": one.answer, "question_type": one.kind, "subject": one.subject}
        | {"point_value": one.points, "solution": one.solution}
        for one in run.questions
    ]
    (folder / "exam.json").write_text(json.dumps(paper))
    (folder / "livek12bench.toml").write_text('prediction_dir = "predictions"\nmetrics_path = "metrics.xlsx"\n')

    def entry(script):
        question, text = script.question, script.reply.text
        marks = metrics.with_mark({}, script.mark, question, text, "rules first", "")
        fields = reply_fields(script.reply, script.model, fingerprints.of_request(question, (), "", {}))
        marks = metrics.with_critique(marks, script.critique, question, text)
        return {"id": question.id, **fields, "reasoning": thinking(draw), "metrics": marks}

    for model, scripts in run.scripts.items():
        write_predictions(folder / "predictions" / model / "exam.json", enumerate(map(entry, scripts)))


def measure(browser, folder, kilobytes):
    if not (folder / "exam.json").exists():  # in a process of its own, since a child inherits our peak of memory
        subprocess.run([sys.executable, "-m", __spec__.name, "--store", folder, f"--kilobytes={kilobytes}"], check=True)
    for command in (["status"], ["metric", "--json", "exam.json", "--public", "site"]):
        start, root = time.perf_counter(), {**os.environ, "PYTHONPATH": str(Path.cwd())}
        with subprocess.Popen([*COMMAND, *command], cwd=folder, env=root, stdout=subprocess.DEVNULL) as process:
            _, status, used = os.wait4(process.pid, 0)
        times = f"{time.perf_counter() - start:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU"
        print(f"{command[0]} (status {status}): {times}, {used.ru_maxrss / 1000:.0f} MB of memory")
    for name in ("metrics.html", "metrics_texts/*", "site/index.html"):
        print(f"{name}: {sum(path.stat().st_size for path in folder.glob(name)) / 1e6:.1f} MB")
    visits = [
        *[("the first view, with its scripts running", "", ".matrix")] * 3,
        ("a link to the last question", "#q=physics_2113", ".reply .drawn"),
        ("a search of the questions", "#view=scripts&search=zzz", "#question > p.card > a"),
        ("a search of every reply", "#view=scripts&replies=1&search=zzz", "#question > p.card > a"),
    ]
    for name, fragment, selector in visits:
        with browser.new_context(offline=True) as context:
            page = context.new_page()
            session = context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto((folder / "metrics.html").as_uri() + fragment, wait_until="commit")
            page.wait_for_selector(selector, timeout=0)
            shown = page.evaluate("performance.now()")
            spent = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
            print(f"{name}: {shown / 1000:.2f} s, {spent['ProcessTime']:.2f} s of the tab's CPU", flush=True)
    print("load average:", os.getloadavg()[0])


def photograph(browser, path, picture):
    page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True)
    page.goto(write_page(path, build_table("invented_exam", [invented.run(240)])).as_uri())
    bottom = page.locator("#gaps").evaluate("gaps => gaps.parentNode.getBoundingClientRect().bottom")
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1366, "height": bottom + 10})
    Image.open(io.BytesIO(shot)).quantize(256, dither=Image.Dither.NONE).save(picture, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kilobytes", type=int, default=60, help="of each reply and its thinking")
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--folder", type=Path, help="keep the predictions here, for the next measurement")
    parser.add_argument("--store", type=Path, help="only write the predictions, here")
    flags = parser.parse_args()
    if flags.store:
        sys.exit(store(flags.store, flags.kilobytes))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = os.environ.get("LIVEK12BENCH_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-lcd-text"])
        if flags.picture:
            photograph(browser, Path(folder) / "report.html", flags.picture)
        else:
            measure(browser, flags.folder or Path(folder), flags.kilobytes)
