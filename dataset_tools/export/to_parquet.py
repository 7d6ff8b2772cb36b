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
    import pyarrow.json
    import pyarrow.parquet

    if len(sys.argv) == 1:
        return
    text = pyarrow.string()
    messages = pyarrow.list_(pyarrow.struct([("role", text), ("content", text)]))
    with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as target:
        first = json.loads(source.readline())
        schema = pyarrow.schema([(key, text if isinstance(value, str) else messages) for key, value in first.items()])
        parsing = pyarrow.json.ParseOptions(explicit_schema=schema)
        source.seek(0)
        with pyarrow.parquet.ParquetWriter(target, schema, compression="zstd") as writer:
            while lines := source.read(ROW_GROUP_BYTES) + source.readline():
                reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines))
                writer.write_table(pyarrow.json.read_json(pyarrow.BufferReader(lines), reading, parsing))


if __name__ == "__main__":
    main()
