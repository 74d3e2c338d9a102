"""Parquet files, a batch of rows at a time. They need pyarrow, which is an extra."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from lexspan.errors import LexspanError, require
from lexspan.formats.tables.cells import TypedRow, as_written
from lexspan.formats.tables.spool import Spool

ROWS_A_BATCH = 256
BYTES_A_GROUP = 32_000_000
"""The size at which a group of rows is written out."""


def is_parquet(data: bytes) -> bool:
    """PAR1 alone could be a term, such as the gene."""
    return data.startswith((b"PAR1\x15", b"PAR1\x00"))


def rows(file: Path | bytes, place: str) -> Iterator[TypedRow]:
    """The columns' names as line 1, and then each row's values."""
    with _opened(file, place) as table:
        yield 1, table.schema_arrow.names
        batches = table.iter_batches(ROWS_A_BATCH, use_threads=False)
        columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
        yield from enumerate((list(row) for batch in columns for row in zip(*batch, strict=True)), 2)


def column_types(file: Path | bytes, place: str) -> dict[str, Any]:
    """Each column's Arrow type, with which `write` can make the same column again."""
    with _opened(file, place) as table:
        return {column.name: column.type for column in table.schema_arrow}


@contextmanager
def _opened(file: Path | bytes, place: str) -> Iterator[Any]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with arrow.BufferReader(file) if isinstance(file, bytes) else arrow.OSFile(str(file)) as stream:
            yield parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise LexspanError(f"{place}: not a readable Parquet file ({error}). Export it again.") from error


def write(
    file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Any]], types: Mapping[str, Any]
) -> None:
    """Write rows. A column has the Arrow type in `types`, or else one that holds all its values."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    with Spool(rows) as spool:  # the last row may decide a column's type
        fitting = [arrow.null()] * len(header)
        for batch in spool.batches():
            for index, values in enumerate(zip(*batch, strict=True)):
                if header[index] not in types:
                    fitting[index] = _wider(arrow, fitting[index], _type_of(arrow, values))
        fitting = [arrow.string() if kind == arrow.null() else kind for kind in fitting]
        schema = arrow.schema(
            [(name, types.get(name, kind)) for name, kind in zip(header, fitting, strict=True)]
        )
        with parquet.ParquetWriter(file, schema) as writer:
            group, size = [], 0
            for batch in spool.batches():
                columns = zip(zip(*batch, strict=True), schema.types, strict=True)
                group.append(
                    arrow.record_batch([_array(arrow, *column) for column in columns], schema=schema)
                )
                size += group[-1].nbytes
                if size > BYTES_A_GROUP:
                    writer.write_table(arrow.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(arrow.Table.from_batches(group))


def _type_of(arrow: Any, values: Sequence[Any]) -> Any:
    """The type that holds these values. Text holds any."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {date, datetime}:
        return _type_of(arrow, [value for value in values if type(value) is datetime])
    if len(kinds) > 1 and kinds <= {int, float, Decimal}:
        return arrow.float64()
    if len(kinds) > 1 or kinds & {str, list, tuple, dict}:
        return arrow.string()
    try:
        return arrow.array(values).type
    except (arrow.ArrowException, OverflowError):
        return arrow.string()


def _wider(arrow: Any, one: Any, other: Any) -> Any:
    """The type that holds the values of two types."""
    if arrow.date32() in (one, other) and (moments := list(filter(arrow.types.is_timestamp, (one, other)))):
        return moments[0]
    try:
        schemas = [arrow.schema([("column", kind)]) for kind in (one, other)]
        return arrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except arrow.ArrowException:
        return arrow.string()


def _array(arrow: Any, values: Sequence[Any], kind: Any) -> Any:
    if kind == arrow.string():
        values = [value if value is None else as_written(value) for value in values]
    elif kind == arrow.float64():
        values = [value if value is None else float(value) for value in values]
    elif arrow.types.is_timestamp(kind):
        values = [datetime.combine(value, time.min) if type(value) is date else value for value in values]
    return arrow.array(values, kind)
