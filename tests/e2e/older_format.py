"""Writes records as the older Python pipeline did: one file each, in a flat folder."""

import json


def write_older_folder(folder, records):
    folder.mkdir()
    for number, record in enumerate(records):
        metadata = {key: record["metadata"][key] for key in ("kernel_name", "category", "device")}
        pair = {"python_source": record["python_source"], "cpp_forward": record["cpp_forward"], "metadata": metadata}
        (folder / f"pair_{number:06}.json").write_text(json.dumps(pair, indent=2))
    return folder
