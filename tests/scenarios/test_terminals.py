"""What the commands write, whatever the terminal and whatever is in a user's files."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from samples import random_log

SHORT = ["--rounds=1", "--seeds=2", "--jobs=1"]
# Sets the window's title, and then clears the screen in both spellings.
HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b2Jz"


@pytest.mark.parametrize("command", [["inspect"], ["run", "--arm=popular", *SHORT, "--data"]])
def test_a_name_that_the_output_cannot_encode_is_written_as_codes(command):
    random_log(0).to_csv("оценки.csv", index=False)
    done = subprocess.run(
        [Path(sys.executable).with_name("recloop"), *command, "оценки.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "оценки.csv".encode("ascii", "backslashreplace") in done.stdout


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["inspect", "log.csv"], 0),
        (["audit", "--data=log.csv", "--lists=lists.csv", "--set=groups=['user.town']"], 0),
        (["run", "--data=log.csv", "--arm=popular", f"--out={HOSTILE}", *SHORT], 0),
        (["inspect", "log.csv", "--set=data.columns.user=nobody"], 2),
    ],
    ids=["inspect", "audit", "run", "error"],
)
def test_control_codes_in_labels_do_not_reach_the_terminal(cli, command, status):
    log = random_log(0).assign(**{HOSTILE: "x"})
    log.to_csv("log.csv", index=False)
    log[["user", "item"]].drop_duplicates().groupby("user").head(3).to_csv("lists.csv", index=False)
    towns = pd.DataFrame({"user": range(30), "town": [HOSTILE, "Oslo"] * 15})
    towns.to_csv("users.csv", index=False)
    found, *streams = cli(*command, "--set=data.users=users.csv")
    written = "".join(streams)
    assert found == status, written
    assert "]0;title" in written
    assert written.replace("\n", "").isprintable()
