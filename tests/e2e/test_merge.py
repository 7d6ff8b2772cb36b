from batch_tools import TEXT_ONLY, manifest_of, records_of


def test_parts_merge_into_what_one_machine_writes(kgen, tmp_path):
    options = [*TEXT_ONLY, "--size", "small", "-c", "arithmetic"]
    parts = [tmp_path / str(number) for number in range(3)]
    for number, part in enumerate(parts):
        arguments = ["batch", "-n", 600, *options, "--shard", f"{number}/3", "--checkpoint", part]
        assert kgen(*arguments, "--status").stdout == "unfinished\n"
        kgen(*arguments)
        assert kgen(*arguments, "--status").stdout == "finished\n"

    assert "part 1/3 is missing" in kgen("merge", parts[0], parts[2], "-o", tmp_path / "all", status=1).stderr
    kgen("merge", *parts, "-o", tmp_path / "all")
    kgen("validate", tmp_path / "all")

    ends = [manifest_of(part)["next_index"] for part in parts]
    kgen("batch", "-n", max(ends), *options, "--checkpoint", tmp_path / "one")
    expected = [r for r in records_of(tmp_path / "one") if r["metadata"]["index"] < ends[r["metadata"]["index"] % 3]]
    assert records_of(tmp_path / "all") == expected and 300 < len(expected) < 600
