"""Logs in many layouts, with awkward text beside them, are read exactly or refused with a cause."""

import json
import random
import re
from datetime import UTC, datetime
from pathlib import Path

import recloop
from recloop import InputError
from recloop.data.io import delimited

AWKWARD = [
    *("plain words", "", "NA", "été", "#1 hit", "a, b", "a;b", "a|b", "a::b", "C:\\", "=1+1"),
    *('"Open ended', 'a 12" mix', 'ends in 7"', '"Whole"', '"', 'say "a", then "b"', '\\"'),
    *("two\nlines", 'two\n"lines", quoted', "gap\n\nbetween", "tab\there", "user,item"),
]
HEADERS = {
    "user": ["user", "userId", "Customer ID"],
    "item": ["item", "movie_id", "StockCode"],
    "rating": ["rating", "Stars"],
    "time": ["timestamp", "Date"],
    "note": ["note", "title"],
    "more": ["remarks"],
}
QUOTINGS = ("where needed", "always", "backslashes", "never")
CAUSES = r"quotation mark|values where the table has|not clear what column|no (user|item) column"


def make_rows(rng):
    forms = [rng.choice(["{}", "{:04}", "id-{}", "é {}"]) for _ in range(2)]
    texts = ["plain words", *rng.sample(AWKWARD, 3)]
    return [
        {
            "user": forms[0].format(rng.randrange(20, 40)),
            "item": forms[1].format(rng.randrange(20, 60)),
            "rating": rng.randrange(2, 11) / 2,
            "time": 1_500_000_000 + 3600 * row,
            "note": rng.choice(texts),
            "more": rng.choice(texts),
        }
        for row in range(rng.choice([4, 15, 80]))
    ]


def as_cell(text, separator, quoting):
    if quoting == "never":
        # Such programs drop what would break a line, and write any quotation mark as it is.
        return re.sub(rf"\n|{re.escape(separator)}", " ", text)
    if quoting == "backslashes":
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    needed = quoting == "always" or any(mark in text for mark in (separator, '"', "\n"))
    return '"' + text.replace('"', '""') + '"' if needed else text


def write_log(rng, rows):
    """Returns the options that a user would give, and the roles that the file holds."""
    roles = ["user", "item", *(role for role in list(HEADERS)[2:] if rng.random() < 0.7)]
    style = rng.choice(["header"] * 5 + ["bare", "by place", "json"])
    if style != "bare":
        rng.shuffle(roles)
    if rng.random() < 0.4:
        rows = [
            row | {"time": datetime.fromtimestamp(row["time"], UTC).isoformat()} for row in rows
        ]
    headers = [rng.choice(HEADERS[role]) for role in roles]
    table = [[row[role] for role in roles] for row in rows]
    if style == "json":
        lines = [json.dumps(dict(zip(headers, row, strict=True))) for row in table]
    else:
        separator = rng.choice([",", ",", ";", "\t", "\t", "|", "::"])
        quoting = "never" if separator == "::" else rng.choice(QUOTINGS)
        lines = [
            separator.join(as_cell(str(cell), separator, quoting) for cell in row)
            for row in [headers] * (style == "header") + table
        ]
        lines = ["An export", ""] * (style == "header" and rng.random() < 0.2) + lines
    text = "\n".join(lines) + rng.choice(["", "\n", "\n\n"])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    Path("log").write_text(text, encoding, newline=rng.choice(["\n", "\r\n"]))
    roles = {role: roles.index(role) + 1 for role in list(HEADERS)[:4] if role in roles}
    return {"columns": roles} if style == "by place" else {}, list(roles)


def test_a_log_in_any_layout_is_read_exactly_or_refused_with_its_cause(monkeypatch):
    seeds, refusals = range(300), {}
    for seed in seeds:
        rng = random.Random(seed)
        monkeypatch.setattr(delimited, "BLOCK", rng.choice([200, 2**20]))
        rows = make_rows(rng)
        options, roles = write_log(rng, rows)
        try:
            read = recloop.load("log", **options).to_frame()
        except InputError as error:
            refusals[seed] = str(error)
            continue
        expected = [[row[role] for role in roles] for row in rows]
        assert (list(read), sorted(read.values.tolist())) == (roles, sorted(expected)), seed
    assert not {seed: text for seed, text in refusals.items() if not re.search(CAUSES, text)}
    asked = [text for text in refusals.values() if "has no header" in text]
    assert len(asked) < 0.15 * len(seeds)
    assert len(refusals) - len(asked) < 0.05 * len(seeds)
