"""Every benchmark in one pass, printed as the tables of docs/performance.md.

python benchmarks/suite.py [--data FOLDER] [--lenskit PYTHON] [SECTION]...

FOLDER is laid out as for the tests; without it, synthetic worlds of the same sizes stand in.
PYTHON is the interpreter of an environment that has LensKit. `scale` runs only when it is named.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import recloop
from recloop.agents.registry import BUILT_IN

HERE = Path(__file__).absolute().parent
RECLOOP = Path(sys.executable).with_name("recloop")
ONE_THREAD = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
Settings = dict[str, Any]

# A process inherits its parent's peak memory, so each is started by a small go-between.
_GO_BETWEEN = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss // 1024, file=sys.stderr)
sys.exit(status != 0)"""


def world(users: int, items: int, events: int) -> Settings:
    return {"world.users": users, "world.items": items, "world.events": events}


def launch(*command: Any, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [sys.executable, "-S", "-c", _GO_BETWEEN, *map(str, command)]
    return subprocess.run(words, capture_output=True, text=True, **options)


def script(name: str, *arguments: Any, python: str = sys.executable) -> str:
    done = launch(python, HERE / name, *arguments, env=ONE_THREAD)
    return f"{name} failed: {done.stderr.splitlines()[-2:-1]}\n" if done.returncode else done.stdout


def assignments(settings: Settings) -> list[str]:
    return [f"{key}={value}" for key, value in settings.items()]


def case(arm: str, settings: Settings, rounds: int = 5) -> dict[str, Any]:
    """The first round, which has no retraining and loads the kernels, is left out of `round`."""
    settings = {"rounds": rounds, "dynamics": "fixed"} | settings
    found = json.loads(script("case.py", arm, *assignments(settings)))
    return found | {"round": median(found["rounds"][1:])}


def process(*command: Any) -> str:
    """Wall time, and the peak memory of the largest process."""
    started = time.perf_counter()
    with TemporaryDirectory() as folder:
        done = launch(*command, cwd=folder)
        seconds = time.perf_counter() - started
    return "failed" if done.returncode else f"{seconds:.2f} s, {done.stderr.split()[-1]} MB"


def table(headers: list[str], rows: Iterable[list[Any]]) -> None:
    for row in (headers, ["---"] * len(headers)):
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


class Suite:
    def __init__(self, folder: Path | None, lenskit: str | None, scratch: Path) -> None:
        self.folder, self.lenskit, self.scratch = folder, lenskit, scratch
        self.small: Settings = {}
        self.large = world(6040, 3706, 1_000_000)
        if folder:
            self.small, self.large = (
                {"data.source": folder / name, "data.creators": folder / f"directors/{name}.csv"}
                for name in ("ml-100k", "ml-1m")
            )

    def loaded(self, settings: Settings) -> Any:
        return recloop.load(set=settings)

    def round(self) -> None:
        """A round of als+cp beside hand-written loops: warm against warm, cold against cold."""
        events, pairs = self.loaded(self.large).events, self.scratch / "pairs.npy"
        np.save(pairs, np.column_stack([events.users, events.items]))
        settings = self.large | {"audience.adoption": 1}
        warm = case("als+cp", settings, 20)
        cold = case("als+cp", settings | {"models.als.warm_start": "false"}, 20)
        likes = [
            ("Warm start", warm, "implicit-warm", sys.executable, 20),
            ("Cold refit", cold, "implicit", sys.executable, 20),
            *([("Cold refit", cold, "lenskit", self.lenskit, 4)] if self.lenskit else []),
        ]

        def rows() -> Iterator[list[Any]]:
            for label, found, peer, python, rounds in likes:
                ours = found["round"]
                theirs = float(script("hand_loop.py", peer, pairs, rounds, python=python))
                times = f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"
                yield [label, peer, *times, found["MB"]]

        table(["Both sides", "Peer", "`als+cp`", "Hand-written", "As fast", "MB"], rows())

    def warm(self) -> None:
        """The bias of a warm start beside that of a cold refit."""
        settings = self.large | {"audience.adoption": 1}
        models = {
            name: {"type": "als", "warm_start": False, "start": start}
            for name, start in (("cold", 0), ("other", 1))
        }
        arms = ["als+cp", "cold+cp", "other+cp"]
        metrics = recloop.run(
            arms=arms, models=models, set=settings, dynamics="fixed", progress=False
        ).metrics
        for metric in ("gini", "tail_share"):
            found = metrics[metrics["metric"] == metric].query(
                "level == 'item' and basis == 'exposure'"
            )
            values = found.pivot_table("value", ["round", "seed"], "arm")[arms]
            gaps = values.sub(values.pop("cold+cp"), axis=0)
            means, singles = gaps.groupby("round").mean().abs().max(), gaps.abs().max()
            print(f"{metric}, largest gap from a cold refit, of warm and of another cold:")
            print(
                f"  mean of 5 seeds {means.round(4).tolist()}, "
                f"in one seed {singles.round(4).tolist()}"
            )

    def parts(self) -> None:
        """Every model, re-ranker and kind of audience, on the small and the large log."""
        cases: dict[str, tuple[str, Settings]] = {
            arm: (arm, {})
            for arm in (
                "organic",
                *BUILT_IN["models"],
                *(f"als+{name}" for name in BUILT_IN["rerankers"]),
            )
        }
        for setting in (
            "choice=logit",
            "choice=rank",
            "truth=neighbours",
            "drift=0.1",
            "repeats=true",
        ):
            key, value = setting.split("=")
            cases[f"als, {setting}"] = "als", {f"audience.{key}": value}

        def rows() -> Iterator[list[Any]]:
            for label, (arm, settings) in cases.items():
                small, large = (case(arm, log | settings, 3) for log in (self.small, self.large))
                yield [
                    f"`{label}`",
                    *(
                        f"{found[step]:.3f}"
                        for found in (small, large)
                        for step in ("first fit", "round")
                    ),
                    large["MB"],
                ]

        table(["Arm", "Small: first fit", "round", "Large: first fit", "round", "MB"], rows())

    def shapes(self) -> None:
        """Worlds and shapes that nothing was tuned on, with als+cp."""
        social = {"data.source": "social"}
        self._steps(
            {
                "The small log": self.small,
                "The large log": self.large,
                "The large log, k = 100": self.large | {"k": 100},
                "The large log, user-to-user": self.large | {"kind": "user-to-user"},
                "100,000 users x 200 items": world(100_000, 200, 1_000_000),
                "500 users x 100,000 items": world(500, 100_000, 1_000_000),
                "Very sparse: 50,000 x 50,000, 4 events each": world(50_000, 50_000, 200_000),
                "`social`, posts": social,
                "`social`, people": social | {"kind": "user-to-user"},
            }
        )

    def growth(self) -> None:
        """Ten times the users and events, and a long run."""
        people = {"data.source": "social", "kind": "user-to-user", "models.als.retrieve_above": 1e7}
        self._steps(
            {
                "`movies`, 6,000 users": world(6000, 3700, 1_000_000),
                "`movies`, 60,000 users": world(60_000, 3700, 10_000_000),
                "`social`, people, 10,000": people | {"world.users": 10_000},
                "`social`, people, 100,000": people | {"world.users": 100_000},
            }
        )
        found, start = case("als+cp", self.large, 200), len(self.loaded(self.large).events)
        early, late = median(found["rounds"][1:11]), median(found["rounds"][-10:])
        print(
            f"Round 200 takes {late / early:.2f}x as long as round 5, "
            f"on a log {found['events'] / start:.2f}x as long.\n"
        )

    def scale(self) -> None:
        """Platforms, with a tenth of users visiting each round, on two threads."""
        busy = {"audience.visiting": 0.1, "threads": 2}
        self._steps(
            {
                "1M users, 100,000 items, 50M events": busy | world(1_000_000, 100_000, 50_000_000),
                "`social`, people, 300,000": busy
                | {"data.source": "social", "kind": "user-to-user", "world.users": 300_000},
            }
        )

    def readers(self) -> None:
        """`inspect` on each format, of the small and the large log."""
        writers = {
            "log.csv": lambda log, path: log.to_csv(path, index=False),
            "log.csv.gz": lambda log, path: log.to_csv(path, index=False),
            "log.parquet": pd.DataFrame.to_parquet,
            "log.dat": lambda log, path: path.write_text(
                log.to_csv(index=False, header=False).replace(",", "::")
            ),
        }
        logs = [
            self.loaded(settings).to_frame().drop(columns="creator")
            for settings in (self.small, self.large)
        ]

        def rows() -> Iterator[list[Any]]:
            for name, write in writers.items():
                cells, path = [], self.scratch / name
                for log in logs:
                    write(log, path)
                    cells.append(process(RECLOOP, "inspect", path))
                yield [f"`{name}`", *cells]

        table(["`recloop inspect`", "Small", "Large"], rows())
        print(script("loading.py", "challenge"))

    def commands(self) -> None:
        """Whole commands on all cores, and the same from Python, which writes no folder."""
        arms, grid = ["als", "als+cp"], {"rerankers.cp.weight": [0.5, 0.9]}
        flags = [f"--arm={arm}" for arm in arms]
        studies = {
            "run": (flags, {"arms": arms}),
            "sweep": (
                ["--arm=als+cp", "--grid=rerankers.cp.weight=0.5,0.9"],
                {"arms": arms[1:], "grid": grid, "out": False},
            ),
            "evaluate": (flags, {"arms": arms}),
            "validate": ([], {}),
            "audit": ([], {}),
        }

        def rows() -> Iterator[list[Any]]:
            for name, (words, keywords) in studies.items():
                cells = []
                for log in (self.small, self.large):
                    settings, more = {"data.source": "movies"} | log, {}
                    source = str(settings.pop("data.source"))
                    if name == "audit":
                        more = {"lists": str(self.scratch / "lists.csv")}
                        self.loaded(log).to_frame().groupby("user").head(10)[
                            ["user", "item"]
                        ].to_csv(more["lists"], index=False)
                    options = [
                        f"--{key}={value}" for key, value in ({"data": source} | more).items()
                    ]
                    cells.append(
                        process(
                            RECLOOP,
                            name,
                            *words,
                            *options,
                            *(f"--set={text}" for text in assignments(settings)),
                        )
                    )
                    call = (
                        {"data": source, "set": json.loads(json.dumps(settings, default=str))}
                        | keywords
                        | more
                    )
                    cells.append(
                        process(
                            sys.executable,
                            "-c",
                            f"import recloop; repr(recloop.{name}(**{call!r}))",
                        )
                    )
                yield [f"`{name}`", *cells]

        table(["Study", "Small: command", "Python", "Large: command", "Python"], rows())
        subprocess.run(
            [RECLOOP, "run", "--out", self.scratch / "default"], capture_output=True, check=True
        )
        others = {
            "--help": [],
            "list": [],
            "init": [],
            "run": [],
            "report": [self.scratch / "default"],
        }
        table(
            ["Command", "Time"],
            ([f"`recloop {name}`", process(RECLOOP, name, *more)] for name, more in others.items()),
        )

    def peers(self) -> None:
        """Each part beside its fastest peer, and each shortcut beside the exact computation."""
        if self.folder is None:
            print("The peers are compared on MovieLens: give --data.")
            return
        small, large = self.folder / "ml-100k", self.folder / "ml-1m"
        for arguments in (
            ("rerankers.py", large),
            ("bpr.py", small),
            ("bpr.py", large),
            ("models.py", "svdpp", small),
            ("models.py", "xgboost", large),
            ("models.py", "quality", small),
            ("retrieval.py", large),
        ):
            print(script(*arguments), flush=True)

    def sweep(self) -> None:
        """200 runs, on two cores and on one."""
        print(script("sweep.py", self.small.get("data.source", "movies")))

    def _steps(self, cases: dict[str, Settings]) -> None:
        steps = ["load", "audience", "first fit", "round"]
        found = ((label, case("als+cp", settings, 4)) for label, settings in cases.items())
        table(
            ["Seconds", *steps, "MB"],
            (
                [label, *(f"{times[step]:.3g}" for step in steps), times["MB"]]
                for label, times in found
            ),
        )


SECTIONS = ["round", "warm", "parts", "shapes", "growth", "readers", "commands", "peers", "sweep"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=lambda text: Path(text).absolute())
    parser.add_argument("--lenskit")
    parser.add_argument("sections", nargs="*", default=SECTIONS)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        suite = Suite(options.data, options.lenskit, Path(scratch))
        case("als+cp", suite.small, 2)  # so that no timing includes compiling the common kernels
        for name in options.sections:
            print(f"## {name}: {getattr(suite, name).__doc__}\n", flush=True)
            getattr(suite, name)()
