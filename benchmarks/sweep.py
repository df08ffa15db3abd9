"""A sweep of 200 runs of `als+cp` as a whole command: on two cores, on one, and repeated.

python benchmarks/sweep.py [SOURCE] [WEIGHTS]    5 seeds for each of 40 weights, unless fewer
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

SEEDS = 5


def measure(source: str, weights: int, jobs: int, out: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and its workers together."""
    values = ",".join(f"{(step + 1) / weights:g}" for step in range(weights))
    flags = {"data": source, "arm": "als+cp", "grid": f"rerankers.cp.weight={values}"}
    flags |= {"rounds": "20", "seeds": str(SEEDS), "jobs": str(jobs), "out": str(out)}
    flags["set"] = "dynamics=fixed"
    program = Path(sys.executable).with_name("recloop")
    started, peak = time.perf_counter(), 0
    command = psutil.Popen(
        [program, "sweep", *(f"--{flag}={value}" for flag, value in flags.items())],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while command.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [command, *command.children()]))
        time.sleep(0.1)
    if command.returncode:
        sys.exit(f"the sweep failed: {' '.join(map(str, command.args))}")
    return time.perf_counter() - started, peak / 1e6


def main(source: str = "movies", weights: str = "40") -> None:
    count = int(weights)
    with TemporaryDirectory() as scratch:
        one, two, small = (Path(scratch, name) for name in ("one", "two", "small"))
        measure(source, 1, 1, Path(scratch, "warm"))  # so that no timing includes compiling
        trials = {
            "a tenth of the runs, 2 jobs": measure(source, max(count // 10, 2), 2, small),
            "2 jobs": measure(source, count, 2, two),
            "repeated": measure(source, count, 2, two),
            "1 job": measure(source, count, 1, one),
        }
        first, second = (pd.read_parquet(folder / "metrics.parquet") for folder in (one, two))
    print(f"{count * SEEDS} runs of als+cp, and {SEEDS} of the control, on {source}")
    for name, (seconds, megabytes) in trials.items():
        print(f"{name:28}{seconds:7.1f} s{megabytes:7.0f} MB")
    speed_up = trials["1 job"][0] / trials["2 jobs"][0]
    print(f"2 jobs are {speed_up:.2f}x as fast as 1; identical metrics: {first.equals(second)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
