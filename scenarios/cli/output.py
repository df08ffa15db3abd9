"""Results go to standard output, and messages to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console, RenderableType

from recloop.errors import InputError
from recloop.report.terminal import WithoutControlCodes, render, spell_control_codes
from recloop.results.folder import REPORT
from recloop.scenarios.config.overrides import parse_assignments, parse_grid
from recloop.scenarios.runner.failures import RunError


def show(results: RenderableType) -> None:
    # A pipe or a file gets lines long enough for any table.
    Console(width=None if sys.stdout.isatty() else 120).print(WithoutControlCodes(results))


def show_json(results: Any) -> None:
    print(json.dumps(results, indent=1, allow_nan=False))


@contextmanager
def showing_study(flags: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Callable[[Any], None]]]:
    """A study's arguments from its flags, and a way to show its results, even if it fails."""
    flags |= {"set": parse_assignments(flags.pop("changes") or []), "out": flags["out"] or True}
    flags |= {
        key: parse_grid(flags[key] or [], f"--{key}") for key in ("grid", "tune") if key in flags
    }
    if "stress" in flags:
        flags["stress"] = flags["stress"] or None  # leaves the scenario's own value

    def show_results(results: Any) -> None:
        show(render(results.overview()))
        say(f"Tables and figures are in {results.folder}. Open {results.folder / REPORT}")

    try:
        yield flags, show_results
    except KeyboardInterrupt as stop:
        say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
        raise typer.Exit(130) from None
    except RunError as error:
        if error.results:
            show_results(error.results)
        say(f"{error.tracebacks}\nerror: {error}".lstrip())
        say("Repeat the command to try these again." if error.results else "No run finished.")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def say(message: str) -> None:
    print(spell_control_codes(message), file=sys.stderr)
