"""Convert JSONL to Parquet: to_parquet.py IN OUT. With no arguments, only check that pyarrow is there.

This script is built into kgen, which runs it with `python -c`.
"""

import sys

# With -c the working directory comes first, where a user's own json.py would hide the real one.
sys.path[:] = [folder for folder in sys.path if folder]

ROW_GROUP_BYTES = 16 << 20


def main() -> None:
    import json

    import pyarrow
    from pyarrow import parquet

    if len(sys.argv) == 1:
        return
    with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as target:
        schema = pyarrow.Table.from_pylist([json.loads(source.readline())]).schema
        source.seek(0)
        with parquet.ParquetWriter(target, schema, compression="zstd") as writer:
            while lines := source.readlines(ROW_GROUP_BYTES):
                writer.write_table(pyarrow.Table.from_pylist([json.loads(line) for line in lines], schema))


if __name__ == "__main__":
    main()
