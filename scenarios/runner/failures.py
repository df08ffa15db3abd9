"""Runs that did not finish, and how they are reported."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from traceback import format_exception
from typing import Any

from recloop.errors import InputError
from recloop.results.cases import Cell

_MOST_NAMED = 10


@dataclass(frozen=True)
class Failure:
    """Plain text, because an exception may not survive the way back from a worker."""

    reason: str
    traceback: str = ""
    mistake: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error), mistake=True)
        return cls(f"{type(error).__name__}: {error}", "".join(format_exception(error)))


class RunError(RuntimeError):
    """Some runs failed. All the others finished, and are in `results` if there are any."""

    results: Any = None
    tracebacks: str = ""


class RunInputError(RunError, InputError):
    """Every failure was a user's mistake that showed only once the run had begun."""


def run_error(failures: Mapping[str, Failure], cells: Sequence[Cell], results: Any) -> RunError:
    """Names each failed run by its arm, grid values and seed."""
    seeds: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    firsts = {cell.key: cell for cell in reversed(cells)}
    for cell in reversed(firsts.values()):
        if cell.key in failures:
            settings = [cell.arm, *(f"{key}={value}" for key, value in cell.point.items())]
            seeds[failures[cell.key].reason][", ".join(settings)].append(cell.seed)
    lines = [f"{len(failures):,} of {len(firsts):,} runs failed."]
    for reason, runs in seeds.items():
        named = [f"  {run}, seed {', '.join(map(str, sorted(own)))}" for run, own in runs.items()]
        more = [f"  and {len(named) - _MOST_NAMED:,} more"] if named[_MOST_NAMED:] else []
        lines += [reason, *named[:_MOST_NAMED], *more]
    mistake = all(failure.mistake for failure in failures.values())
    error = (RunInputError if mistake else RunError)("\n".join(lines))
    error.results = results
    error.tracebacks = "\n".join(
        dict.fromkeys(failure.traceback for failure in failures.values() if failure.traceback)
    )
    if error.tracebacks:
        error.add_note(error.tracebacks)
    return error
