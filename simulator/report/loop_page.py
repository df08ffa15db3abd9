"""What the report of a run, a sweep or a stress test says, and its short form."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import numpy as np

from recloop.report.answer import size_sentences, verdict_sentences
from recloop.report.audience_check import fit_section, fit_warning
from recloop.report.chart import chart
from recloop.report.costs import cost_notes, cost_section, has_a_choice, pick_sentences
from recloop.report.headline import Headline, headlines
from recloop.report.palette import arm_styles
from recloop.report.sections import Section, sections, stress_section
from recloop.report.sentences import (
    MARK,
    arm_sentence,
    caveats,
    describe_design,
    describe_logs,
    late_lists,
    number,
    reading_notes,
)
from recloop.results.cases import a_few, describe, find_cases
from recloop.results.results import Results
from recloop.results.stress import as_set, is_stress_test

_ROWS_IN_REPORT = 1000
_ROWS_IN_OVERVIEW = 60
_COSTS_IN_OVERVIEW = 20
_MOVERS = 8


def loop_content(whole: Results) -> dict[str, Any]:
    """All that `loop.html` needs, apart from the pictures."""
    results = as_set(whole)
    lines = headlines(results)
    shown, warning = _some(results, lines, _ROWS_IN_REPORT), fit_warning(results)
    mark = MARK * bool(warning)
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
            (line.arm, arm_sentence(results, line, mark))
            for line in lines
            if not results.experiment.grid
        ],
        "chart": chart(results),
        "front": _front(results),
        "costs": cost_section(results, _ROWS_IN_REPORT, mark),
        "stress": is_stress_test(whole) and stress_section(whole),
        "sections": list(sections(results)),
        "movers": {
            level: {case: own.to_dict("records") for case, own in table.groupby("case", sort=False)}
            for level in levels
            if len(table := results.movers(level, _MOVERS))
        },
        "suggested": max(shown, key=lambda line: np.nan_to_num(line.change[0])).case.label,
        "fit": fit_section(results),
        "warning": warning,
        "mark": mark,
        "late_lists": late_lists(results),
        "caveats": [*cost_notes(results), *caveats(results)],
    }


def overview(whole: Results) -> Iterator[Section]:
    """The short form, for a terminal or a notebook."""
    results = as_set(whole)
    lines = headlines(results)
    if warning := fit_warning(results):
        yield Section(warning)
    mark = MARK * bool(warning)
    yield _main_table(results, lines, mark)
    if not any(line.case.values for line in lines):
        yield Section("", [f"{line.arm} {arm_sentence(results, line, mark)}" for line in lines])
    yield from sections(whole)
    if costs := cost_section(results, _COSTS_IN_OVERVIEW, mark):
        yield costs
    if picks := pick_sentences(results):
        yield Section(picks[0], [pick + mark for pick in picks[1:]])
    yield Section("", notes=[*cost_notes(results), *caveats(results)])


def _main_table(results: Results, lines: list[Headline], mark: str) -> Section:
    shown, varied = _some(results, lines, _ROWS_IN_OVERVIEW), any(own.case.values for own in lines)
    labels = ["arm", *["at"] * varied, "verdict"]
    rows = [
        [
            line.arm,
            *[describe(line.case.values)] * varied,
            line.verdict,
            *map(number, (line.gini, line.raw, line.aplt, line.tail_share, line.upd)),
            number(line.total_gini),
            number(line.engagement_change, "+.1%"),
        ]
        for line in shown
    ]
    key = (
        "gini, aplt and tail (the shares outside the head and on the tail) and upd describe "
        f"{late_lists(results)}. total is the whole log's Gini. engaged is the change in "
        f"engagement against {results.scenario['baseline']}."
    )
    if len(shown) < len(lines):
        key += f" These are {len(shown)} of {len(lines):,} rows; the summary has all."
    about = [*reading_notes(results.experiment), *describe_design(results).splitlines()]
    headers = [*labels, "gini", "raw", "aplt", "tail", "upd", f"total{mark}", f"engaged{mark}"]
    return Section("\n".join(describe_logs(results)), about, headers, rows, len(labels), [key])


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
    front = table[table["utility_front"] | table["cost_front"]]
    return list(front.sort_values(["where", "value"])[:_ROWS_IN_REPORT].to_dict("records"))
