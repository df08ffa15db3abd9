"""A stress test in words."""

from typing import TYPE_CHECKING

from recloop.report.headline import headlines
from recloop.results.cells import CONTROL
from recloop.results.stress import AS_SET, ASSUMPTION, flips, reversals

if TYPE_CHECKING:
    from recloop.results.results import Results


def stress_sentences(results: "Results") -> list[str]:
    """A heading, and then whether each arm's headline verdict and the order of the arms hold."""
    verdicts: dict[str, dict[str, str]] = {}
    for line in headlines(results):
        verdicts.setdefault(line.arm, {})[line.case.cells[0].point[ASSUMPTION]] = line.verdict
    others = [assumption for assumption in verdicts.pop(CONTROL, {}) if assumption != AS_SET]
    lines = [f"Stress test, changing one assumption at a time: {', '.join(others)}"]
    for arm, found in verdicts.items():
        verdict = found.get(AS_SET, "no verdict")
        changed = [
            f"{other} with {assumption}" for assumption, other in found.items() if other != verdict
        ]
        lines.append(
            f"{arm}: {verdict}, but {'; '.join(changed)}."
            if changed
            else f"{arm}: {verdict} holds in all."
        )
    order, turned = reversals(results)
    if len(order) > 1:
        lines.append(
            f"From least to most biased: {', '.join(order)}."
            + ("" if turned else " No assumption turns a pair round.")
        )
    for assumption, pairs in turned.items():
        lines.append(
            f"With {assumption}, "
            + " and ".join(f"{low} is above {high}" for low, high in pairs)
            + "."
        )
    holds = flips(results)["holds"]
    return [
        *lines,
        f"{holds.sum():,} of all {len(holds):,} verdicts against raw hold in all.",
    ]
