"""What `recloop.validate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from recloop.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Validation:
    """The simulated audience beside what really happened in the held-out part of a log."""

    table: pd.DataFrame
    """`level, metric, real, simulated, raw`. `raw` forecasts that popularity stays as it was."""
    lorenz: Mapping[str, Mapping[str, Floats]]
    """By level, the `real`, `simulated` and `raw` Lorenz curves."""
    data: Mapping[str, Any]
    notes: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """The table as plain values, with None for what is missing."""
        return self.table.astype(object).where(self.table.notna(), None).to_dict("records")

    def to_stored(self) -> dict[str, Any]:
        """As plain values, without the curves."""
        return {"table": self.rows(), "data": self.data, "notes": self.notes}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Validation":
        table = pd.DataFrame(stored["table"]).astype(
            dict.fromkeys(("real", "simulated", "raw"), float)
        )
        return cls(table, {}, stored["data"], stored["notes"])

    def plot(self) -> "Figure":
        from recloop.report.validation import lorenz_figure

        return lorenz_figure(self)

    def _repr_html_(self) -> str:
        from recloop.report.page import in_notebook
        from recloop.report.validation import validation_section

        return in_notebook([validation_section(self)])

    def __repr__(self) -> str:
        from recloop.report.terminal import as_plain_text
        from recloop.report.validation import render

        return as_plain_text(render(self))
