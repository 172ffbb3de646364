"""A Parquet table, as tab-separated text."""

from __future__ import annotations

import pyarrow as pa

from genetempo.data.files import check_size

# A number takes about this many bytes as text.
_BYTES_A_CELL = 8


def as_text(raw: bytes) -> str:
    from pyarrow import csv, parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(raw))
        check_size(_BYTES_A_CELL * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
        # pandas stores its index last, and gives one without a name a made-up one.
        stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if isinstance(name, str)]
        table = table.select([*index, *(name for name in table.column_names if name not in index)])
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        text = pa.BufferOutputStream()
        csv.write_csv(table.rename_columns(names), text, csv.WriteOptions(delimiter="\t"))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise ValueError(f"not a readable Parquet table ({error})") from error
    return str(text.getvalue(), "utf-8")
