"""Whatever the file, the outcome is a result or an `InputError`."""

import json
import random
from pathlib import Path

import pytest

import recloop
from recloop import InputError
from recloop.metrics.facts import facts
from recloop.popularity import PopularityOptions
from samples import quick

ODD = [
    "",
    " ",
    "0",
    "-1",
    "007",
    "1.0",
    "1e400",
    "NaN",
    "NA",
    "é",
    "a,b",
    '"',
    "#",
    "::",
    "|",
    "9" * 25,
    "Total",
    "user",
    "2024-01-31",
    "31/01/2024",
    "1,5",
    "true",
]
COLUMNS = {
    "user": lambda rng: rng.randrange(rng.choice([1, 3, 12])),
    "item": lambda rng: rng.randrange(rng.choice([1, 3, 15])),
    "rating": lambda rng: rng.randrange(-1, 6),
    "plays": lambda rng: rng.choice([0, 1, 10**6]),
    "time": lambda rng: 10**9 + rng.randrange(50),
    "type": lambda rng: rng.choice(["like", "reply|like", "impression", "RE", "MT"]),
    "clicked": lambda rng: rng.randrange(2),
    "creator": lambda rng: rng.choice([1, 1, 1, 1, "A"]),
    "language": lambda rng: "en",
}
OPTIONS = {
    "core": 2,
    "sample": 0.5,
    "min_rating": 1,
    "min_weight": 1,
    "people": True,
    "catalogue": "table",
    "types": ["like"],
    "time_format": "%d/%m/%Y",
    "columns": {"user": "2", "item": "1"},
    "kind": "user-to-user",
}


def write_table(rng, name, needed, mess):
    headers = [key for key in COLUMNS if key in needed or rng.random() < 0.3 * (key != "creator")]
    lines = [headers] if rng.random() > mess else []
    for row in range(rng.choice([0, 1, 2, 12, 60, 60, 60])):
        cells = [
            rng.choice(ODD) if rng.random() < mess / 5 else COLUMNS[key](rng) for key in headers
        ]
        if len(needed) == 1 or needed == ["item", "creator"]:
            cells[headers.index(needed[0])] = row
        lines.append(cells[: rng.randrange(9)] if rng.random() < mess / 5 else cells)
    separator = rng.choice([",", ",", ";", "\t", " ", "::"])
    text = "\n".join(separator.join(map(str, line)) for line in lines)
    Path(name).write_bytes(text.encode(rng.choice(["utf-8", "utf-16", "cp1252"])))
    return name


def generate(seed):
    rng = random.Random(seed)
    mess = rng.choice([0, 0, 0.05, 0.5])
    options = {key: value for key, value in OPTIONS.items() if rng.random() < 0.06}
    sides = {"users": ["user"], "items": ["item"], "creators": ["item", "creator"]}
    sides |= {"follows": ["user", "creator"], "ignored": ["user", "item"]}
    for role, needed in sides.items():
        if rng.random() < 0.15:
            options[role] = write_table(rng, role, needed, mess)
    return write_table(rng, "log", ["user", "item"], mess), options


def loaded(seeds):
    for seed in seeds:
        source, options = generate(seed)
        try:
            yield seed, recloop.load(source, **options), options.get("kind", "item-to-user")
        except InputError as error:
            assert len(str(error)) > 10, seed  # noqa: PT017


def test_a_generated_log_is_refused_or_read_and_can_be_stored():
    read = 0
    for seed, data, _ in loaded(range(300)):
        json.dumps(facts(data, PopularityOptions()), allow_nan=False)
        assert recloop.load(**data.to_tables(), **data.to_options()).checksum == data.checksum, seed
        read += 1
    assert 75 < read < 275


@pytest.mark.parametrize("arm", ["popular+cp", "als"])
def test_a_generated_log_that_is_read_also_runs(arm):
    finished = 0
    for seed, data, kind in loaded(range(30)):
        try:
            results = quick(data, [arm], rounds=2, seeds=1, kind=kind)
        except InputError:
            continue
        ginis = results.metrics.query("metric == 'gini'")["value"]
        assert 0 <= ginis.min() <= ginis.max() <= 1, seed
        finished += 1
    assert finished > 5
