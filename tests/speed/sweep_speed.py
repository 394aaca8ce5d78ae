"""Times a sweep with default flags against `provider.py`. docs/architecture.md has the figures.

python tests/speed/sweep_speed.py [solve] [run] [flaky] [--beyond 429 queue] [--capacity 100] [--seeds 1 2 3]
"""

import argparse
import heapq
import itertools
import json
import tempfile
import urllib.request
from collections import defaultdict
from pathlib import Path

from workload import HERE, ROOT, measure, serving, write_paper

SOLVERS = ["--models", "m1", "m2", "m3"]
JUDGES = ["--verifiers", "v1", "v2", "v3", "--critics", "c1"]
# The script, its flags, the number of questions, and the server's flags.
WORKLOADS = {
    "solve": ("solve.py", SOLVERS, 300, []),
    "run": ("run.py", SOLVERS + JUDGES, 300, []),
    "flaky": ("solve.py", ["--model", "m1"], 60, ["--random-429s", 0.7]),
}


def ideal_seconds(delays, capacity):
    """On the same delays, for a client that knows each model's capacity, and takes no time to start or to report.

    It asks in the paper's order, and asks a reply's verifiers together, and then its critic, as soon as it can.
    """
    ordered = [delays[sample] for sample in sorted(delays, key=lambda sample: int(sample.split()[1]))]
    ready = [(0.0, position, 0) for position in range(len(ordered))]
    free_at, end = defaultdict(lambda: [0.0] * capacity), 0.0
    while ready:
        now, position, stage = heapq.heappop(ready)
        done = now
        for model, delay in ordered[position].items():
            if model[0] == "mvc"[stage]:
                ends = max(now, heapq.heappop(free_at[model])) + delay
                heapq.heappush(free_at[model], ends)
                done = max(done, ends)
        if stage < 2:
            heapq.heappush(ready, (done, position, stage + 1))
        end = max(end, done)
    return end


def time_workload(name, beyond, capacity, seed):
    server_flags = ["--beyond", beyond, "--capacity", capacity, "--seed", seed]
    script, flags, questions, own_flags = WORKLOADS[name]
    with serving(HERE / "provider.py", *server_flags, *own_flags) as url, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_paper(folder / "paper.json", questions, proofs_in_ten=4)
        (folder / "livek12bench.toml").write_text('prediction_dir = "runs"\nmetrics_path = "metrics.xlsx"\n')
        result = measure(ROOT / "evaluate" / script, ["--json", "paper.json", "--base-url", url, *flags], folder)
        with urllib.request.urlopen(f"{url}/stats") as response:
            stats = json.load(response)
    ideal = ideal_seconds(stats["delays"], capacity)
    return f"{result}  {result.seconds / ideal:.2f} x the ideal client's {ideal:.1f} s  {stats['counts']}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: solve and run)")
    parser.add_argument("--beyond", nargs="+", default=["429", "queue"])
    parser.add_argument("--capacity", type=int, default=100)
    parser.add_argument("--seeds", nargs="+", default=[1, 2, 3])
    given = parser.parse_args()
    for chosen in given.names or ["solve", "run"]:
        for beyond, seed in itertools.product(given.beyond, given.seeds):
            print(
                f"{chosen:<6}{beyond:<6}seed {seed} {time_workload(chosen, beyond, given.capacity, seed)}", flush=True
            )
