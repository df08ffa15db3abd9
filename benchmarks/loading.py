"""Time and memory of reading large logs, which are generated in a temporary folder.

    python benchmarks/loading.py log [MILLIONS]        # a DataFrame, Parquet and CSV; 50 by default
    python benchmarks/loading.py challenge [MILLIONS]  # `recloop inspect`; 5 by default

Each reading has a process of its own. Linux only, since the peak of memory comes from /proc.
"""

import contextlib
import io
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

HEX = np.frombuffer(b"0123456789ABCDEF", np.uint8)


def random_log(rows):
    rng = np.random.default_rng(0)
    columns = {
        "user": rng.integers(rows // 50, size=rows, dtype=np.int32),
        "item": (rows // 500 * rng.random(rows, np.float32) ** 3).astype(np.int32),
        "rating": rng.integers(1, 6, rows).astype(np.float64),
        "time": rng.integers(10**9, 10**9 + 2 * rows, rows),
    }
    return pd.DataFrame(columns, copy=False)


def hashed(numbers, salt):
    """32 hexadecimal digits for each number."""
    halves = [pd.util.hash_array(numbers * 8 + salt + half) for half in (0, 4)]
    octets = np.stack(halves, axis=1).view(np.uint8)
    digits = HEX[np.stack([octets >> 4, octets & 15], axis=2)].reshape(len(numbers), 32)
    return pa.array(digits.view("S32").ravel()).cast(pa.string())


def challenge_block(rng, size, rows):
    """As in a small part of the real data, most tweets and people occur only once."""

    def choose(labels, keys):
        return pa.array(labels).take(keys % len(labels))

    def sometimes(values, kept):
        return pc.if_else(kept, pa.array(values).cast(pa.string()), "")

    def person(numbers):
        counts = [numbers * 7919 % 20_000, numbers * 104_729 % 900]
        return [hashed(numbers, 0), *counts, numbers % 30 == 0, 1_300_000_000 + numbers]

    tweets = rng.integers(2 * rows, size=size)
    words = rng.integers(100, 119_547, (1000, 70)).astype(str)
    texts = ["\t".join(["101", *row[: 20 + n % 50], "102"]) for n, row in enumerate(words)]
    tags = pc.binary_join_element_wise(hashed(tweets % 99_991, 2), hashed(tweets % 9973, 2), "\t")
    times, action = 1_580_947_200 + tweets % 604_800, rng.random(size)
    fields = [
        choose(texts, tweets),
        sometimes(tags, tweets % 5 == 0),
        hashed(tweets, 1),
        choose(["", "", "", "Photo", "Photo\tPhoto", "Video", ""], tweets),
        sometimes(hashed(tweets, 3), tweets % 7 == 0),
        sometimes(hashed(tweets % 997, 3), tweets % 7 == 0),
        choose(["TopLevel", "Retweet", "TopLevel", "Quote"], tweets),
        hashed(tweets % 11, 2),
        times,
        *person(tweets * 48_271 % (rows // 2 + 1)),
        *person(rng.integers(2 * rows, size=size)),
        rng.random(size) < 0.4,
        *(sometimes(times + 60, action < share) for share in (0.03, 0.11, 0.007, 0.5)),
    ]
    text = [pa.array(field).cast(pa.string()) for field in fields]
    return "\n".join(pc.binary_join_element_wise(*text, "\x01").to_pylist()) + "\n"


def gigabytes(name):
    return (
        int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e6 * 1.024
    )


def measure(form, source):
    import recloop
    from recloop.scenarios.cli.app import app

    source = random_log(int(source)) if form == "DataFrame" else source
    before = gigabytes("VmRSS") if form == "DataFrame" else 0
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    wall, cpu = time.perf_counter(), time.process_time()
    if form == "challenge":
        with contextlib.redirect_stdout(io.StringIO()) as page:
            app(["inspect", source], standalone_mode=False)
        found = page.getvalue().splitlines()[0]
    else:
        found = recloop.load(source)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    beyond = " beyond the DataFrame" if before else ""
    peak = gigabytes("VmHWM") - before
    print(f"{found}\n  {wall:.1f} s ({cpu:.1f} s of CPU), peak {peak:.2f} GB{beyond}", flush=True)


def main(what="log", millions=None):
    rows = int(float(millions or (50 if what == "log" else 5)) * 1e6)
    with TemporaryDirectory() as folder:
        if what == "log":
            sources = {"DataFrame": rows, "Parquet": f"{folder}/log.parquet"}
            sources["CSV"] = f"{folder}/log.csv"
            log = random_log(rows)
            log.to_parquet(sources["Parquet"])
            pyarrow.csv.write_csv(pa.Table.from_pandas(log), sources["CSV"])
            del log
        else:
            sources, rng = {"challenge": f"{folder}/training.tsv"}, np.random.default_rng(0)
            with Path(sources["challenge"]).open("w") as file:
                for start in range(0, rows, 250_000):
                    file.write(challenge_block(rng, min(250_000, rows - start), rows))
        for form, source in sources.items():
            subprocess.run([sys.executable, __file__, "measure", form, str(source)], check=True)


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["measure"] else main(*sys.argv[1:])
