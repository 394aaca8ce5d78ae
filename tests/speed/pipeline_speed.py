"""Times the stages as whole processes, beside their baselines. docs/architecture.md has the figures.

python tests/speed/pipeline_speed.py [solve] [report] [scale] [memory] [ray] [--delay SECONDS]
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from workload import HERE, IN_FLIGHT, QUESTIONS, ROOT, Measure, measure, serving, write_paper

MODELS = 12


def stage(name: str, folder: Path, *flags: object) -> Measure:
    return measure(ROOT / "evaluate" / f"{name}.py", ["--json", "paper.json", "--pred-dir", "runs", *flags], folder)


def solve(folder: Path, url: str, *flags: object) -> Measure:
    shutil.rmtree(folder / "runs", ignore_errors=True)
    return stage("solve", folder, "--model", "m", "--base-url", url, "--max-workers", IN_FLIGHT, *flags)


def against_baselines(folder: Path, url: str, flags: argparse.Namespace) -> None:
    write_paper(folder / "paper.json", QUESTIONS)
    baseline = HERE / "baseline.py"
    rounds: dict[str, list[float]] = {"aiohttp": [], "litellm": [], "solve.py": []}
    for _ in range(flags.rounds):
        for name, times in rounds.items():
            is_ours = name == "solve.py"
            result = solve(folder, url) if is_ours else measure(baseline, [name, "paper.json", url, IN_FLIGHT], folder)
            print(f"{name:<30}{result}")
            times.append(result.seconds)
    raw, plain, ours = map(statistics.median, rounds.values())
    print(f"medians: solve.py takes {ours / plain:.2f} x the plain LiteLLM loop and {ours / raw:.2f} x raw aiohttp")


def through_to_the_workbook(folder: Path, url: str, count: int) -> None:
    write_paper(folder / "paper.json", count)
    print(f"{f'solve.py, {count}':<30}{solve(folder, url)}")
    print(f"{f'evaluate.py, {count}':<30}{stage('evaluate', folder)}")
    for number in range(1, MODELS):
        shutil.copytree(folder / "runs" / "m", folder / "runs" / f"m{number}")
    (folder / "metrics.xlsx").unlink(missing_ok=True)
    print(f"{f'metric.py, {MODELS} x {count}':<30}{stage('metric', folder, '--no-html', '--output', 'metrics.xlsx')}")


def with_figures(folder: Path, url: str, _: argparse.Namespace) -> None:
    write_paper(folder / "paper.json", QUESTIONS, with_figures=True)
    shutil.rmtree(folder / "runs", ignore_errors=True)
    print(f"{'solve.py, 500 KB figures':<30}{stage('solve', folder, '--model', 'm', '--base-url', url)}")


def on_ray(folder: Path, url: str, flags: argparse.Namespace) -> None:
    for count in (QUESTIONS // 10, QUESTIONS):
        write_paper(folder / "paper.json", count)
        print(f"{f'solve.py, {count}':<30}{solve(folder, url)}")
        print(f"{f'solve.py on Ray, {count}':<30}{solve(folder, url, '--ray-address', flags.ray_address)}")


BENCHMARKS = {
    "solve": against_baselines,
    "report": lambda folder, url, _: through_to_the_workbook(folder, url, QUESTIONS),
    "scale": lambda folder, url, _: through_to_the_workbook(folder, url, 10 * QUESTIONS),
    "memory": with_figures,
    "ray": on_ray,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)} (default: solve and report)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--endpoint", type=Path, default=HERE / "endpoint.py", help="the server's script")
    parser.add_argument("--delay", type=float, default=0.2, help="of every reply")
    parser.add_argument("--ray-address", default="auto")
    given = parser.parse_args()
    server = serving(given.endpoint, "--port", 0, "--delay", given.delay, "--reply-bytes", 8000)
    with server as address, tempfile.TemporaryDirectory() as scratch:
        for chosen in given.names or ["solve", "report"]:
            BENCHMARKS[chosen](Path(scratch), address, given)
