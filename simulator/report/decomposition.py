"""Where the bias comes from, in words."""

from math import isnan
from typing import TYPE_CHECKING

from recloop.report.sentences import number
from recloop.results.decomposition import decompose

if TYPE_CHECKING:
    from recloop.results.results import Results

BASES = ("exposure", "total")


def decomposition_sentences(results: "Results") -> list[str]:
    lines = ["Where the change in exposure Gini comes from"]
    for arm, rows in decompose(results, "gini", "exposure").groupby("arm", sort=False):
        *parts, whole = rows.itertuples()
        words = [
            f"{part.part} {number(part.change, '+.3f')}"
            + ("" if isnan(part.low) else f" ({part.low:+.3f} to {part.high:+.3f})")
            for part in parts
        ]
        lines.append(f"{arm}, {number(whole.change, '+.3f')} from raw: {', '.join(words)}.")
    return lines
