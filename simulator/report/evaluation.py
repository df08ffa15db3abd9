"""A one-shot study in tables and plain words."""

import re
from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

import pandas as pd

from recloop.metrics.definitions import MARGIN
from recloop.report.sections import Section
from recloop.report.sentences import describe_data, listed, number, reading_notes
from recloop.results.evaluation import Evaluation

_SHOWN = (
    *("precision", "recall", "ndcg", "upd_distance", "arp", "aplt", "aclt"),
    *("pr_auc", "rce", "coverage", "gini"),
)
_NEAR = 0.02
_MOST_COLUMNS = 9


def row_labels(rows: pd.DataFrame, grid: Sequence[str]) -> list[str]:
    """Each row's arm, with its point of the grid."""
    ends = [key.rpartition(".")[2] for key in grid]
    names = dict(zip(ends if len(set(ends)) == len(ends) else grid, grid, strict=True))
    return [
        " ".join([row["arm"], *(f"{name}={row[key]}" for name, key in names.items())])
        for row in rows.to_dict("records")
    ]


def target_table(evaluation: Evaluation, target: str) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows, as text. Intervals, and published figures, stand under ours."""
    rows, papers = _overall(evaluation, evaluation.table, target), evaluation.published
    paper = _overall(evaluation, papers, target)["published"] if len(papers) else {}
    metrics = [metric for metric in _SHOWN if metric in rows.index.unique("metric")]
    if len(paper):
        metrics = [metric for metric in metrics if metric not in ("recall", "ndcg")]
    ginis = [(level, "gini") for level in rows.index.unique("level")]
    columns = [*((evaluation.experiment.level, metric) for metric in metrics[:-1]), *ginis]
    headers = ["arm", *metrics, "raw", *(["creator gini", "raw"] * (len(ginis) - 1))]
    lines: list[list[str]] = []
    halves = (rows.get("high", nan) - rows["value"]).dropna()
    for label in rows.index.unique("label"):
        ours, spread, theirs = [label], [""], [""]
        for level, metric in columns:
            cell, pattern = (label, level, metric), "z.2f" if metric == "rce" else ".3f"
            ours.append(number(rows["value"].get(cell, nan), pattern))
            spread.append(f"±{halves[cell]:{pattern}}" if cell in halves else "")
            theirs.append(f"[{paper[cell]:{pattern}}]" if cell in paper else "")
            if metric == "gini":
                ours.append(number(rows["raw"].get(cell, nan)))
                spread, theirs = [*spread, ""], [*theirs, ""]
        lines += filter(any, [ours, spread, theirs])
    return headers, lines


def findings(evaluation: Evaluation, target: str) -> list[str]:
    """For each level, which arms are more and which less concentrated than raw."""
    ginis = _overall(evaluation, evaluation.table, target).query("metric == 'gini'")
    sentences = []
    for level, rows in ginis.groupby("level", sort=False):
        gaps = (rows["value"] - rows["raw"]).droplevel(["level", "metric"])
        sides = {"above": gaps > MARGIN, "below": gaps < -MARGIN}
        sides[f"within {MARGIN} of"] = gaps.abs() <= MARGIN
        parts = [
            f"{side} raw for {listed(list(gaps.index[on]), 8)}"
            for side, on in sides.items()
            if on.any()
        ]
        sentences += [f"{str(level).capitalize()} Gini is {'; '.join(parts)}."] if parts else []
    return sentences


def closing_sentences(evaluation: Evaluation) -> list[str]:
    seeds = " or ".join(map(str, sorted(set(evaluation.table.get("seeds", [1])))))
    return [
        *_tuning_sentences(evaluation.tuning),
        *_agreement(evaluation),
        *evaluation.notes,
        *_uneven_seeds(evaluation),
        "raw is the Gini of as many events drawn in proportion to the training log. "
        + (
            f"Figures are means over {seeds} seeds, each with its own split, ± their 95% interval."
            if seeds != "1"
            else "This is one split and one fit, so there is no interval. Set seeds for one."
        ),
    ]


def _uneven_seeds(evaluation: Evaluation) -> list[str]:
    rows = evaluation.table
    if "seeds" not in rows or rows["seeds"].nunique() == 1:
        return []
    counts = dict(zip(row_labels(rows, evaluation.grid), rows["seeds"], strict=True))
    each = listed([f"{count} for {label}" for label, count in counts.items()], 20)
    return [f"The rows differ in their seeds: {each}. To compare them, use by-seed.csv."]


def evaluation_content(evaluation: Evaluation) -> dict[str, Any]:
    """All that `evaluation.html` needs, apart from the pictures."""
    return {
        "about": [
            describe_data(evaluation.experiment.data),
            *reading_notes(evaluation.experiment),
            *evaluation.design,
        ],
        "sections": list(_target_sections(evaluation)),
        "caveats": closing_sentences(evaluation),
    }


def overview(evaluation: Evaluation) -> Iterator[Section]:
    about = [*reading_notes(evaluation.experiment), *(f"{own}." for own in evaluation.design)]
    yield Section(describe_data(evaluation.experiment.data), about)
    yield from _target_sections(evaluation)
    yield Section("", notes=closing_sentences(evaluation))


def _target_sections(evaluation: Evaluation) -> Iterator[Section]:
    for target, figure in figure_names(evaluation).items():
        (headers, rows), lines = target_table(evaluation, target), findings(evaluation, target)
        cut = headers.index("coverage") if len(headers) > _MOST_COLUMNS else 0
        yield Section(target, lines, headers, rows, labels=1, figure=figure, break_at=cut)


def figure_names(evaluation: Evaluation) -> dict[str, str]:
    """By target. An engagement type is the user's text, and this becomes a file name."""
    return {
        target: f"ranks-{target if re.fullmatch(r'[a-z][a-z-]{0,30}', target) else place}"
        for place, target in enumerate(evaluation.targets, 1)
    }


def _overall(evaluation: Evaluation, table: pd.DataFrame, target: str) -> pd.DataFrame:
    rows = table[(table["target"] == target) & (table["group"] == "all")]
    labels = row_labels(rows, evaluation.grid)
    return rows.assign(label=labels).set_index(["label", "level", "metric"])


def _tuning_sentences(tuning: pd.DataFrame) -> Iterator[str]:
    several = "seed" in tuning and tuning["seed"].nunique() > 1
    for row in tuning[tuning["chosen"]].to_dict("records") if len(tuning) else []:
        model, metric, value, _ = (row.pop(name) for name in ("model", "metric", "value", "chosen"))
        seed = row.pop("seed", None)
        chosen = ", ".join(f"{key} = {each}" for key, each in row.items() if str(each) != "nan")
        split = f"seed {seed}'s" if several else "a"
        yield f"{model} was tuned on {split} validation split, to {metric} {value:.3f} at {chosen}."


def _agreement(evaluation: Evaluation) -> list[str]:
    """How many figures are near the paper's, and which are not. RCE has another scale."""
    if not len(evaluation.published):
        return []
    rows = evaluation.published.query("metric != 'rce'")
    gaps = rows["value"] - rows["published"]
    misses = [
        f"{label} {metric} {gap:+.3f}"
        for label, metric, gap in zip(
            row_labels(rows, evaluation.grid), rows["metric"], gaps, strict=True
        )
        if not abs(gap) <= _NEAR
    ]
    near = f"{len(rows) - len(misses)} of {len(rows)}"
    sentence = f"{near} figures on a scale of 0 to 1 are within {_NEAR} of the paper's."
    return [sentence + (f" The others: {listed(misses, 35)}." if misses else "")]
