"""The error for a user's mistake, and the wording that helps to mend one."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a scenario, a data file or an argument. The message names the cause."""


def unknown(what: str, name: str, known: Iterable[str], prefix: str = "") -> InputError:
    """The error for a name that does not exist, with the nearest one that does.

    >>> print(unknown("model", "asl", ["als", "bpr"]))
    unknown model "asl". Did you mean "als"? Choices: als, bpr
    """
    choices = list(known)
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f' Did you mean "{prefix}{nearest[0]}"?' if nearest else ""
    return InputError(
        f'unknown {what} "{prefix}{name}".{hint} Choices: {", ".join(choices) or "none"}'
    )
