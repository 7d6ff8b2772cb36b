"""Convert an export's JSONL to Parquet: to_parquet.py IN OUT. It is built into kgen."""

import json
import sys

import pyarrow
import pyarrow.parquet

ROW_GROUP_BYTES = 16 << 20
TEXT = pyarrow.string()
MESSAGES = pyarrow.list_(pyarrow.struct([("role", TEXT), ("content", TEXT)]))
TYPES = {str: TEXT, int: pyarrow.int64(), list: MESSAGES}

with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as target:
    types = {key: TYPES[type(value)] for key, value in json.loads(source.readline()).items()}
    if "features" in types:
        types["features"] = pyarrow.list_(TEXT)
    schema = pyarrow.schema(types)
    source.seek(0)
    with pyarrow.parquet.ParquetWriter(target, schema, compression="zstd") as writer:
        # Arrow's own JSON reader refuses a row of over a megabyte.
        while lines := source.readlines(ROW_GROUP_BYTES):
            writer.write_table(pyarrow.Table.from_pylist([json.loads(line) for line in lines], schema))
