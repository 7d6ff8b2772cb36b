import json
import subprocess

from batch_tools import TEXT_ONLY, records_of


def test_json_is_the_very_line_of_a_batch(kgen, default_dataset):
    lines = (default_dataset / "data/train-00000.jsonl").read_text().splitlines(keepends=True)
    for line in (lines[7], lines[-1]):
        assert kgen("sample", "--json", "--index", json.loads(line)["metadata"]["index"]).stdout == line


def test_shows_each_stage_of_the_first_record(kgen, default_dataset):
    record = records_of(default_dataset)[0]
    text = kgen("sample").stdout
    for field in ("python_source", "cpp_forward", "llvm_ir"):
        assert f"== {field} ==" in text and record[field] in text
    assert f"Example 2, dim {record['examples'][1]['dim']}" in text
    assert f"  out  {record['examples'][0]['outputs'][0]['name']}" in text


def test_only_what_was_asked_for_is_there(kgen):
    record = json.loads(
        kgen("sample", "--json", "--emit", "cuda,ptx", "--arch", "gfx942,sm_90", "--verify", "none").stdout
    )
    assert list(record) == ["id", "python_source", "specification", "cuda_forward", "cuda_support", "ptx", "metadata"]
    assert ".target sm_90" in record["ptx"]
    assert [record["metadata"][key] for key in ("device", "target", "block_size")] == ["cuda", "sm_90", 256]


def test_writes_each_stage_and_an_object_that_links(kgen, tmp_path):
    kgen("sample", "--emit", "cpp,llvm,asm", "-o", tmp_path)
    record = json.loads((tmp_path / "record.json").read_text())
    assert (tmp_path / "kernel.py").read_text() == "import warp as wp\n\n" + record["python_source"]
    assert (tmp_path / "kernel.s").read_text() == record["asm"]

    entry = record["metadata"]["kernel_name"] + "_cpu_kernel_forward"
    (tmp_path / "main.c").write_text(f"void {entry}(void); void (*volatile entry)(void) = {entry}; int main() {{}}")
    subprocess.run(["clang-22", "main.c", "kernel.o", "-lm", "-o", "linked"], cwd=tmp_path, check=True)

    kgen("sample", *TEXT_ONLY, "--index", 1, "-o", tmp_path)
    assert not (tmp_path / "kernel.s").exists() and (tmp_path / "main.c").exists()


def test_does_not_overwrite_a_users_kernel(kgen, tmp_path):
    (tmp_path / "kernel.py").write_text("mine")
    assert "kernel.py is not from an earlier sample" in kgen("sample", *TEXT_ONLY, "-o", tmp_path, status=2).stderr
    assert (tmp_path / "kernel.py").read_text() == "mine"


def test_a_cooperative_kernel_says_what_its_block_needs(kgen):
    def metadata(index):
        options = ["-c", "cooperative", "--emit", "cpp,cuda", "--verify", "none", "--index", index]
        return json.loads(kgen("sample", "--json", *options).stdout)["metadata"]

    samples = [metadata(index) for index in range(10)]
    assert {sample["block_size"] for sample in samples} == {256}
    assert any(sample["shared_bytes"] > 0 for sample in samples)
