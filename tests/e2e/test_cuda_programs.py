"""kgen.run_cuda on the programs in tests/cases/cuda: NumPy's results, each fault's reason and line, and the costs."""

import functools
import re

import pytest
from cuda_programs import CASES, problem, read_programs

RIGHT = {program.name: program for program in read_programs(CASES / "right")}
FAULTY = {program.name: program for program in read_programs(CASES / "faulty")}
LADDERS = [
    ("transpose_naive", "transpose_tiled", "transpose_padded"),
    ("matmul_naive", "matmul_tiled", "matmul_register_blocked"),
    ("sum_atomics", "sum_tree", "sum_shuffles"),
]


@pytest.fixture(scope="module")
def run(package):
    """Runs a program once, by name. Gives the result, and the arguments as it left them."""

    @functools.cache
    def run(name):
        program = (RIGHT | FAULTY)[name]
        arguments = program.fresh_arguments()
        return package.run_cuda(program.source, *arguments, entry=program.entry), arguments

    return run


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_gives_numpys_results(run, name):
    assert not RIGHT[name].faults
    assert problem(RIGHT[name], *run(name)) is None


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_program_gets_its_reason_and_line(run, name):
    assert FAULTY[name].faults
    assert problem(FAULTY[name], *run(name)) is None


@pytest.mark.parametrize(("name", "thread", "block"), [("read_before_the_start", 0, 0), ("float4_tail", 25, 0)])
def test_the_detail_names_the_only_thread_at_fault(run, name, thread, block):
    detail = run(name)[0].detail
    assert re.search(rf"thread \(?{thread}\b", detail) and re.search(rf"block \(?{block}\b", detail), detail


@pytest.mark.parametrize("ladder", LADDERS, ids=lambda ladder: ladder[0].split("_")[0])
def test_the_estimate_falls_along_a_ladder(run, ladder):
    slow, better, best = (run(name)[0].cost.estimate for name in ladder)
    assert slow > better > best > 0


def test_sectors_and_conflicts_are_those_of_the_programming_guide(run):
    """A sector is 32 bytes. A warp that reads a column of 32 by 32 floats needs 32 turns at one bank, not 1."""
    naive, tiled, padded = (run(name)[0].cost for name in LADDERS[0])
    floats = 256 * 256
    assert [it.sectors_read for it in (naive, tiled, padded)] == [floats // 8] * 3
    assert [it.sectors_written for it in (naive, tiled, padded)] == [floats, floats // 8, floats // 8]
    assert [it.bank_conflicts for it in (naive, tiled, padded)] == [0, floats // 32 * 31, 0]


def test_launches_atomics_divergence_and_host_work_are_counted(run):
    def cost(name):
        return run(name)[0].cost

    assert [cost(name).launches for name in ("vector_add", "softmax_three_kernels", "bitonic_sort")] == [1, 3, 1 + 36]
    assert [cost(name).atomics for name in ("vector_add", "sum_atomics", "sum_tree")] == [0, 65536, 256]
    assert cost("sum_atomics").divergent_branches == 0 < cost("vector_add").divergent_branches
    assert cost("matmul_naive").arithmetic > 10 * cost("vector_add").arithmetic > 0
    assert cost("top_k_on_the_host").host_work > cost("vector_add").host_work + 300


@pytest.mark.parametrize(
    ("source", "feature"),
    [
        ("#include <cublas_v2.h>\nvoid solve() { cublasHandle_t handle; cublasCreate(&handle); }", "cublas"),
        ("void solve() { cudaGraph_t graph; cudaGraphCreate(&graph, 0); }", "cudaGraphCreate"),
        ("__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }\nvoid solve() { b<<<1, 1>>>(); }", "dynamic"),
    ],
    ids=["cublas", "graphs", "dynamic parallelism"],
)
def test_what_cannot_run_is_named(package, source, feature):
    result = package.run_cuda(source)
    assert result.reason == "unsupported" and feature in result.detail, result
