"""A round of `als+cp`, with all its metrics, beside a hand-written `implicit` loop.

python benchmarks/round.py [SOURCE] [CREATORS]
"""

import resource
import sys
import time

import numpy as np
import pandas as pd
from hand_loop import time_rounds
from threadpoolctl import threadpool_limits

import recloop
from recloop.data.dataset import Dataset
from recloop.scenarios.schema.arms import resolve_arms
from recloop.scenarios.schema.overrides import build_scenario
from recloop.scenarios.studies.replicate import start
from recloop.scenarios.studies.stage import Stage


def twenty_rounds(data: Dataset, warm: bool) -> pd.DataFrame:
    """Each round's seconds, and the bias of its lists."""
    settings = {"audience.adoption": 1, "models.als.warm_start": warm}
    scenario = build_scenario({"arms": ["als+cp"]}, settings)
    meter, rounds = start(Stage.prepare(scenario, data), scenario, resolve_arms(scenario)[0], 0)
    rows, started = [], time.perf_counter()
    for done in rounds:
        meter.record(done)
        listed = meter.ledgers[0].history[-1]["exposure"]
        rows.append(
            (time.perf_counter() - started, listed["gini"].value, listed["tail_share"].value)
        )
        started = time.perf_counter()
    return pd.DataFrame(rows, columns=["seconds", "gini", "tail_share"])


def main(source: str = "movies", creators: str | None = None) -> None:
    data = recloop.load(source, creators=creators)
    with threadpool_limits(1):
        warm, cold = twenty_rounds(data, warm=True), twenty_rounds(data, warm=False)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    peer = np.median(
        time_rounds("implicit", np.column_stack([data.events.users, data.events.items]), 5)
    )
    print(f"{data}\nhand-written implicit loop: {peer:.3f} s a round")
    for name, rounds in (("warm start", warm), ("cold refit", cold)):
        seconds = rounds["seconds"].median()
        print(f"als+cp, {name}: {seconds:.3f} s a round, {peer / seconds:.1f}x as fast")
    gap = (warm - cold).abs().max()
    print(f"largest gap in 20 rounds: Gini {gap['gini']:.4f}, tail share {gap['tail_share']:.4f}")
    print(f"peak memory: {megabytes:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
