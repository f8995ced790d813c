"""Read Parquet files, a batch of rows at a time."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from .table import Row, Table


class Parquet(Table):
    """A table of a Parquet file's rows."""

    _progress = 0.0

    def rows(self) -> Iterator[Row]:
        position = 0
        with self.source.open() as file:
            try:
                parquet = ParquetFile(file, buffer_size=1024 * 1024, pre_buffer=False)
                for batch in parquet.iter_batches(1000, use_threads=False):
                    for fields in in_microseconds(batch).to_pylist():
                        position += 1
                        self._progress = position / parquet.metadata.num_rows
                        yield Row(position, fields)
            except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
                raise self.source.damaged(error) from None

    def progress(self) -> float:
        return self._progress


def in_microseconds(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Cast timestamps to microseconds, since a `datetime` cannot hold pandas' nanoseconds."""
    for at, field in enumerate(batch.schema):
        if pa.types.is_timestamp(field.type):
            column = batch.column(at).cast(pa.timestamp("us", field.type.tz), safe=False)
            batch = batch.set_column(at, field.name, column)
    return batch
