"""Tables as CSV that a spreadsheet opens safely."""

import pandas as pd
from pandas.api.types import is_numeric_dtype

from recloop.data.ids import TEXT


def to_csv(table: pd.DataFrame) -> str:
    """A label that a spreadsheet would run as a formula gets a leading apostrophe."""
    words = {
        column: table[column].astype(TEXT).str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        for column in table
        if not is_numeric_dtype(table[column])
    }
    return str(table.assign(**words).to_csv(index=False, lineterminator="\n"))
