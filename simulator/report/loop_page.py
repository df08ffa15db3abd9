"""What the report of a run, a sweep or a stress test says."""

import json
from math import isnan
from typing import Any

import numpy as np

from recloop.report.answer import has_a_choice, pick_sentences, size_sentences, verdict_sentences
from recloop.report.chart import chart
from recloop.report.headline import Headline, headlines
from recloop.report.page import in_notebook
from recloop.report.palette import arm_styles
from recloop.report.sections import Section, sections, stress_section
from recloop.report.sentences import (
    arm_sentence,
    caveats,
    describe_design,
    describe_logs,
    reading_notes,
)
from recloop.report.terminal import MOST_ROWS, headline_table, table_key
from recloop.report.validation import CLOSE, gini_miss, validation_section
from recloop.results.attachments import VALIDATION
from recloop.results.cases import a_few, describe, find_cases
from recloop.results.results import Results
from recloop.results.stress import as_set
from recloop.results.validation import Validation

_MOST_ROWS = 1000
_MOVERS = 8


def loop_content(whole: Results) -> dict[str, Any]:
    """All that `loop.html` needs, apart from the pictures."""
    results = as_set(whole)
    lines = headlines(results)
    shown = _some(results, lines, _MOST_ROWS)
    reach = np.nan_to_num([line.change[0] for line in shown])
    levels = sorted(set(results.outcomes["level"]), key=lambda own: own != results.experiment.level)
    return {
        "about": [
            *describe_logs(results),
            *reading_notes(results.experiment),
            *describe_design(results).splitlines(),
        ],
        "verdicts": verdict_sentences(lines),
        "sizes": size_sentences(results, lines),
        "advice": pick_sentences(results),
        "rows": [_row(line, min(reach.min(), 0), max(reach.max(), 0)) for line in shown],
        "cases": len(lines),
        "all_curves": len(find_cases(results.experiment.cells)),
        "styles": arm_styles(results.arms),
        "sentences": [
            (line.arm, arm_sentence(results, line)) for line in lines if not results.experiment.grid
        ],
        "chart": chart(results),
        "front": _front(results),
        "stress": stress_section(whole),
        "sections": list(sections(results)),
        "movers": {
            level: {case: own.to_dict("records") for case, own in table.groupby("case", sort=False)}
            for level in levels
            if len(table := results.movers(level, _MOVERS))
        },
        "suggested": max(shown, key=lambda line: np.nan_to_num(line.change[0])).case.label,
        **_fit(results),
        "caveats": caveats(results),
    }


def loop_in_notebook(whole: Results) -> str:
    """The short form."""
    results = as_set(whole)
    lines = headlines(results)
    shown = _some(results, lines, MOST_ROWS)
    headers, rows = headline_table(results, shown)
    about = "; ".join([*describe_logs(results), *describe_design(results).splitlines()])
    more = [f"These are {len(rows)} of {len(lines):,} rows."] if lines[len(rows) :] else []
    heading, labels = " ".join(verdict_sentences(lines)), headers.index("verdict") + 1
    picks = pick_sentences(results)
    parts = [
        Section(
            heading,
            [f"{about}.", *reading_notes(results.experiment)],
            headers,
            rows,
            labels,
            [table_key(results), *more],
        ),
        *sections(whole),
        *([Section(picks[0], picks[1:])] if picks else []),
        Section("", notes=caveats(results)),
    ]
    return in_notebook(parts)


def _some(results: Results, lines: list[Headline], room: int) -> list[Headline]:
    shown = {id(case) for case in a_few(results.cases, room)}
    return [line for line in lines if id(line.case) in shown]


def _row(line: Headline, lowest: float, highest: float) -> dict[str, Any]:
    """With its change as a bar, in percent of the width that all the bars take."""
    change, scale = 0 if isnan(line.change[0]) else line.change[0], 100 / (highest - lowest or 1)
    bar = {"zero": -lowest, "left": min(change, 0) - lowest, "width": abs(change)}
    return {
        "line": line,
        "at": describe(line.case.values),
        "half": line.change[2] - line.change[0],
        **{name: round(float(value * scale), 1) for name, value in bar.items()},
    }


def _front(results: Results) -> list[dict[str, Any]]:
    """The cases that no other beats, from the least biased up."""
    if not has_a_choice(results):
        return []
    table = results.trade_off()
    front = table[table["utility_front"] | table["engagement_front"]]
    return list(front.sort_values(["where", "value"])[:_MOST_ROWS].to_dict("records"))


def _fit(results: Results) -> dict[str, Any]:
    """The check of the audience, and by how much it misses, if it is not close."""
    stored = (
        json.loads(results.attachments[VALIDATION]()) if VALIDATION in results.attachments else {}
    )
    if "table" in stored:
        validation = Validation.from_stored(stored)
        miss = gini_miss(validation)
        return {"fit": validation_section(validation), "misfit": abs(miss) > CLOSE and miss}
    reason = stored.get("skipped", "The folder holds no check of the audience")
    how = "To check it, run this in the report's folder: recloop validate scenario.toml"
    return {"fit": Section("", [f"{reason}. {how}"]), "misfit": None}
