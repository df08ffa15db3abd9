"""A study's main table, for a paper."""

import re
from collections.abc import Sequence
from math import isnan

from recloop.report.audience_check import fit_warning
from recloop.report.evaluation import target_table
from recloop.report.headline import headlines
from recloop.report.sentences import (
    MARK,
    describe_data,
    describe_design,
    describe_logs,
    late_lists,
    number,
)
from recloop.results.evaluation import Evaluation
from recloop.results.results import Results
from recloop.results.stress import as_set

# A row that began with [ or * would be read as part of the line break before it.
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def escape(text: str) -> str:
    r"""
    >>> print(escape("50% of a_b"))
    50\% of a\_b
    """
    return text.translate(_ESCAPES)


def results_table(whole: Results) -> str:
    results = as_set(whole)
    warning = fit_warning(results)
    marked = [name + MARK * bool(warning) for name in ("Log Gini", "Engagement")]
    headers = ["Arm", "Gini", "Raw", "Change", "APLT", "UPD", *marked]
    rows = []
    for line in headlines(results):
        change, _, high = line.change
        spread = "" if isnan(high) else f" ± {high - change:.3f}"
        rows.append(
            [
                line.case.label,
                *map(number, (line.gini, line.raw)),
                number(change, "+.3f") + spread,
                *map(number, (line.aplt, line.upd, line.total_gini)),
                number(line.engagement_change, "+.1%"),
            ]
        )
    caption = (
        f"Popularity bias at {results.experiment.level} level on "
        f"{'; '.join([*describe_logs(results), *describe_design(results).splitlines()])}. "
        f"Gini, APLT and UPD describe {late_lists(results)}, and Log Gini the whole log. "
        "Change is from raw, with a 95% interval over seeds. "
        f"Engagement is against {results.scenario['baseline']}. {warning}"
    ).strip()
    return _table(caption, headers, rows)


def evaluation_tables(evaluation: Evaluation) -> str:
    about = "".join(f" {sentence}." for sentence in evaluation.design)
    if "seeds" in evaluation.table:
        about += " Under each mean over seeds is its 95% interval."
    if len(evaluation.published):
        about += " Published figures are in brackets."
    return "\n\n".join(
        _table(
            f"{describe_data(evaluation.experiment.data)}; {target}.{about}",
            *target_table(evaluation, target),
        )
        for target in evaluation.targets
    )


def _table(caption: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is words, and the others numbers."""
    body = [" & ".join([escape(label), *map(_number, numbers)]) for label, *numbers in rows]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{escape(caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}",
            r"\toprule",
            " & ".join(map(escape, headers)) + r" \\",
            r"\midrule",
            *(row + r" \\" for row in body),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _number(text: str) -> str:
    if not re.search(r"\d", text):
        return "--" if text else ""
    return "$" + escape(text).replace("±", r"\pm") + "$"
