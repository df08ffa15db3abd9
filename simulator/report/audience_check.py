"""What a study says of the check of its audience."""

import json

from recloop.report import validation as checks
from recloop.report.sections import Section
from recloop.report.sentences import MARK
from recloop.results.attachments import VALIDATION
from recloop.results.results import Results
from recloop.results.validation import Validation


def _check(results: Results) -> Validation | str:
    """The check of the audience, or why there is none."""
    stored = (
        json.loads(results.attachments[VALIDATION]()) if VALIDATION in results.attachments else {}
    )
    if "table" in stored:
        return Validation.from_stored(stored)
    return str(stored.get("skipped", "The folder holds no check of the audience"))


def fit_section(results: Results) -> Section:
    if isinstance(check := _check(results), Validation):
        return checks.overview(check)[0]
    how = "To check it, run this in the report's folder: recloop validate scenario.toml"
    return Section("", [f"{check}. {how}"])


def fit_warning(results: Results) -> str:
    """What to say before all else, if the audience failed its check."""
    if not isinstance(check := _check(results), Validation) or checks.is_close(check):
        return ""
    return (
        f"Take care: the simulated audience failed its check on this log. "
        f"{checks.gini_finding(check)} What is marked {MARK} rests on that audience."
    )
