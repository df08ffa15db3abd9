"""Arrow and polars tables as pandas DataFrames."""

from typing import Any

import pandas as pd
import pyarrow as pa


def is_frame(value: Any) -> bool:
    """Whether it is a table in memory: any that has the Arrow stream interface."""
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")


def to_pandas(table: Any) -> pd.DataFrame:
    table = pa.table(table)
    fields = [field.with_type(_plain_type(field.type)) for field in table.schema]
    plain = table.cast(pa.schema(fields, table.schema.metadata))
    return plain.to_pandas(types_mapper=pd.ArrowDtype)


def with_plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """A shallow copy whose Arrow columns pandas can work on."""
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        kind = getattr(dtype, "pyarrow_dtype", None)
        if kind is not None and _plain_type(kind) != kind:
            cells = pa.array(frame.iloc[:, place].array).cast(_plain_type(kind))
            frame.isetitem(place, pd.arrays.ArrowExtensionArray(cells))
    return frame


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """The type to store values in, since pandas cannot work on views and extension types."""
    if isinstance(kind, pa.BaseExtensionType):
        return _plain_type(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _plain_type(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain_type(kind.value_type))
    views = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return views.get(kind, kind)
