"""The rows of one parquet file."""

from pathlib import Path

from ..errors import InputError
from .rows import Row
from .tables import MAX_CELLS, too_many_cells
from .text import MAX_FILE_BYTES, MEGABYTE, check_file


def parquet_rows(path: Path) -> list[Row]:
    import pyarrow
    import pyarrow.parquet

    check_file(path, limit=None)
    rows: list[Row] = []
    too_large = InputError(
        f"{path} unpacks to more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB for a single file. "
        "Name its folder with --dataset, which reads it a few rows at a time."
    )
    try:
        with path.open("rb") as file:
            table = pyarrow.parquet.ParquetFile(file)
            facts = table.metadata
            if facts.num_rows * facts.num_columns > MAX_CELLS:
                raise too_many_cells(path)
            if sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups)) > MAX_FILE_BYTES:
                raise too_large
            unpacked = 0
            for batch in table.iter_batches(batch_size=32):
                unpacked += batch.nbytes  # a repeated value is stored once, so the stated size can be far too low
                if unpacked > MAX_FILE_BYTES:
                    raise too_large
                for fields in batch.to_pylist():
                    rows.append(Row(f"{path}, row {len(rows) + 1}", fields))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as parquet: {error}. Save or download it again.") from None
    return rows
