"""Results go to standard output, and messages to standard error."""

import json
import sys
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType

from recloop.report.control_codes import WithoutControlCodes, spell_control_codes


def show(results: RenderableType) -> None:
    # A pipe or a file gets lines long enough for any table.
    Console(width=None if sys.stdout.isatty() else 120).print(WithoutControlCodes(results))


def show_json(results: Any) -> None:
    print(json.dumps(results, indent=1, allow_nan=False))


def say_where(folder: Path | None) -> None:
    say(f"Tables and figures are in {folder}. Open {Path(folder or '', 'report.html')}")


def say(message: str) -> None:
    print(spell_control_codes(message), file=sys.stderr)
