"""kgen.run_cuda and `kgen run`: arguments, the sandbox, the libraries, and counts that can be worked out by hand."""

import math

import numpy as np
import pytest

TWICE = """__global__ void twice(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
extern "C" void solve(float* x, int n) { twice<<<(n + 255) / 256, 256>>>(x); }
"""


def kernel(body, parameters="float* x", launch="1, 32", before=""):
    """The body starts on line 2, if nothing comes before it."""
    names = ", ".join(part.split()[-1] for part in parameters.split(","))
    return (
        f"{before}__global__ void k({parameters}) {{ int t = threadIdx.x;\n{body}\n}}\n"
        f"void solve({parameters}) {{ k<<<{launch}>>>({names}); }}\n"
    )


def passes(run):
    assert run.ok, f"{run.reason}: {run.detail}"
    return run


def test_views_and_other_byte_orders_are_copied_back(package):
    whole = np.ones(512, ">f4")
    passes(package.run_cuda(TWICE, whole[::2], np.int64(256)))
    assert whole.tolist() == [2, 1] * 256


def test_a_launch_may_be_spaced_as_formatters_leave_it(package):
    x = np.ones(256, np.float32)
    passes(package.run_cuda(TWICE.replace("<<<", " << < ").replace(">>>", " >> > "), x, 256))
    assert x.tolist() == [2] * 256


def test_an_array_that_is_passed_twice_is_one(package):
    x = np.zeros(32, np.float32)
    passes(package.run_cuda(kernel("a[t] = 1; b[t] += 2;", "float* a, float* b"), x, x))
    assert (x == 3).all()


def test_a_fault_leaves_the_arrays_as_they_were(package):
    x = np.ones(1000, np.float32)
    run = package.run_cuda(TWICE, x, 1000)
    assert run.detail.startswith("line 1: thread 232 of block 3 reads 4 bytes at offset 4000 of argument 1")
    assert (x == 1).all()


@pytest.mark.parametrize(
    ("arguments", "entry", "problem"),
    [((1,), "solve", "takes 2 arguments"), ((1, 1), "solve", "must be an array"), ((), "other", "`other`")],
)
def test_an_entry_that_does_not_fit_is_the_programs_fault(package, arguments, entry, problem):
    run = package.run_cuda(TWICE, *arguments, entry=entry)
    assert run.reason == "compile_error" and problem in run.detail


def test_what_is_no_array_or_number_is_the_callers_fault(package):
    with pytest.raises(package.UsageError, match="argument 1"):
        package.run_cuda(TWICE, [1.0], 1)
    with pytest.raises(package.UsageError, match="read-only"):
        package.run_cuda(TWICE, np.broadcast_to(np.float32(1), 256), 256)


def test_the_command_prints_results_and_faults(kgen, tmp_path):
    path = tmp_path / "twice.cu"
    path.write_bytes(b"\xef\xbb\xbf// \xc3\xa9\r\n" + TWICE.replace("\n", "\r\n").encode())
    assert "argument 1: 2 -5 2 -5" in kgen("run", path, "float32[256]=1,-2.5", 256).stdout
    assert kgen("run", path, "float32[]=1,2", 2, status=1).stdout.startswith("out_of_bounds: line 2: thread 2 ")
    assert "neither a number nor an array" in kgen("run", path, "float[4]", status=2).stderr
    path.write_text('__global__ void k() { printf("%d %.1f %s\\n", 7, 0.5f, "é"); }\nint main() { k<<<1, 1>>>(); }')
    assert kgen("run", path).stdout.startswith("7 0.5 é\nok: ")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("for (;;) {}", "timeout"),
        ("void* p; cudaMalloc(&p, 1ULL << 40);", "memory"),
        ("throw 1;", "crash"),
        ("exit(3);", "crash"),
        ("*(volatile int*)8 = 0;", "crash"),
        ("int missing(); missing();", "compile_error"),
        ("cudaGraph_t graph; cudaGraphCreate(&graph, 0);", "unsupported"),
    ],
)
def test_host_code_is_held_to_account(package, body, reason):
    run = package.run_cuda(f"void solve() {{\n{body}\n}}")
    assert (run.reason, run.detail[:8]) == (reason, "line 2: ")


@pytest.mark.parametrize(
    ("source", "feature"),
    [
        (kernel('asm volatile("wgmma.fence.sync.aligned;");'), "wgmma"),
        (kernel('asm volatile("bar.sync 1, 32;");', launch="1, 64"), "bar.sync"),
        (kernel("x[t] = tex1Dfetch<float>(cudaTextureObject_t(), t);"), "tex"),
        (kernel("cublasHandle_t handle;", before="#include <cublas_v2.h>\n"), "cublas_v2.h"),
        (kernel("child<<<1, 1>>>();", before="__global__ void child() {}\n"), "dynamic parallelism"),
        (kernel("__shared__ P s[4];", before="struct P { float a = 0; };\n"), "constructor"),
    ],
)
def test_what_cannot_run_is_named(package, source, feature):
    run = package.run_cuda(source, np.zeros(64, np.float32))
    assert run.reason == "unsupported" and feature in run.detail, run.detail


def test_functions_of_nvidias_library_agree_with_pythons(package):
    functions = {
        "lgammaf(v)": math.lgamma,
        "tgammaf(v)": math.gamma,
        "erfcxf(v)": lambda v: math.exp(v * v) * math.erfc(v),
        "norm3df(v, 1, 2)": lambda v: math.hypot(v, 1, 2),
        "remainderf(v, 0.75f)": lambda v: math.remainder(v, 0.75),
        "(sincosf(v, &s, x + 32 * 5 + t), s)": math.sin,
        "tgamma((double)v)": math.gamma,
        "__fmaf_rd(v, v, 1)": lambda v: v * v + 1,
    }
    body = "".join(f"x[32 * {row} + t] = {call};" for row, call in enumerate(functions))
    x = np.zeros((len(functions), 32), np.float32)
    passes(package.run_cuda(kernel("float s, v = (t + 1) / 8.0f;" + body), x))
    expected = [[function((t + 1) / 8) for t in range(32)] for function in functions.values()]
    np.testing.assert_allclose(x, expected, rtol=1e-5, atol=1e-6)


def test_loads_and_stores_take_any_hint(package):
    x = np.arange(128, dtype=np.float32)
    body = "float4 v = __ldcs((float4*)x + t); v.y = __ldca(x + 4 * t) + __ldlu(x + 4 * t); __stcs((float4*)x + t, v);"
    passes(package.run_cuda(kernel(body + "__nanosleep(1); __stwb(x + 4 * t, -1.0f);"), x))
    assert x[4:8].tolist() == [-1, 8, 6, 7]


def test_names_that_later_standards_took_are_free(package):
    before = "__device__ float lerp(float a, float b, float t) { return a + (b - a) * t; }\n"
    x = np.zeros(32, np.float32)
    passes(package.run_cuda(kernel("x[t] = lerp(0, 2, t);", before=before), x))
    assert x[3] == 6


def test_a_library_that_is_not_used_need_not_be_there(package):
    before = "#include <cublas_v2.h>\n#include <curand_kernel.h>\n#include <torch/extension.h>\n"
    x = np.zeros(32, np.float32)
    passes(package.run_cuda(kernel("x[t] = t;", before=before), x))
    assert package.run_cuda(kernel("x[t] = t", before=before), x).reason == "compile_error"
    assert package.run_cuda(kernel("", before="#include <cuda_math.h>\n"), x).reason == "compile_error"


def test_a_program_finds_the_macros_of_nvcc(package):
    before = "#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 12\n#define MINOR __CUDACC_VER_MINOR__\n#endif\n"
    passes(package.run_cuda(kernel("x[t] = MINOR;", before=before), np.zeros(32, np.float32)))


def test_what_nvcc_forgives_is_forgiven(package):
    body = '#pragma unroll\nunsigned lane; asm("mov.u32 %0, %laneid;" : "=r"(lane)); x[t] = lane + __tanhf(0);'
    body += "assert(t < INT_MAX);"
    x = np.zeros(32, np.float32)
    passes(package.run_cuda(kernel(body, before="#include <sm_60_atomic_functions.h>\n"), x))
    assert x.tolist() == list(range(32))
    assert package.run_cuda(kernel("__shared__ int s = 1;"), x).reason == "compile_error"


def test_a_thread_may_exit_in_ptx(package):
    x = np.zeros(32, np.float32)
    passes(package.run_cuda(kernel('if (t > 1) asm volatile("exit;"); __syncthreads(); x[t] = 1;'), x))
    assert x.sum() == 2


def test_a_thread_may_use_new(package):
    x = np.zeros(32, np.float32)
    body = "float* row = new float[t + 1]; row[t] = t; x[t] = row[t]; delete[] row;"
    passes(package.run_cuda(kernel(body), x))
    assert x.tolist() == list(range(32))
    assert package.run_cuda(kernel(body + "x[t] = row[0];"), x).reason == "use_after_free"


def test_a_volatile_warp_needs_syncwarp_between_reads_and_writes(package):
    def tail(step):
        body = "__shared__ float s[64]; volatile float* v = s; v[t] = x[t]; v[t + 32] = 0; __syncwarp();"
        return kernel(body + f"for (int d = 16; d; d /= 2) {{ {step} }} if (t == 0) x[0] = v[0];")

    for step in (
        "float sum = v[t] + v[t + d]; __syncwarp(); v[t] = sum; __syncwarp();",
        "if (t < d) v[t] += v[t + d]; __syncwarp();",
    ):
        x = np.ones(32, np.float32)
        passes(package.run_cuda(tail(step), x))
        assert x[0] == 32
    for step in ("v[t] += v[t + d];", "v[t] += v[t + d]; __syncwarp();"):
        run = package.run_cuda(tail(step), np.ones(32, np.float32))
        assert run.reason == "race" and "call __syncwarp()" in run.detail


def test_a_volatile_flag_after_a_fence_hands_a_value_over(package):
    body = """__shared__ float value; __shared__ volatile int ready; if (t == 0) ready = 0; __syncthreads();
    if (t == 63) { value = 5; __threadfence_block(); ready = 1; } else { while (!ready) {} x[t] = value; }"""
    x = np.zeros(63, np.float32)
    passes(package.run_cuda(kernel(body, launch="1, 64"), x))
    assert (x == 5).all()


def test_tensor_cores_in_ptx_multiply(package):
    body = r"""
    __shared__ __align__(16) short s[256];
    unsigned at = __cvta_generic_to_shared(s), l[4], r[2];
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(at + 16 * t), "l"(a + 8 * t));
    asm volatile("cp.async.wait_all;");
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(l[0]), "=r"(l[1]), "=r"(l[2]), "=r"(l[3]) : "r"(at + t % 16 * 32 + t / 16 * 16));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1]) : "r"(at + t % 16 * 32));
    float d[4] = {};
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(l[0]), "r"(l[1]), "r"(l[2]), "r"(l[3]), "r"(r[0]), "r"(r[1]));
    for (int i = 0; i < 4; ++i) c[(t / 4 + i / 2 * 8) * 8 + t % 4 * 2 + i % 2] = d[i];"""
    a = np.random.default_rng(0).integers(-9, 9, (16, 16)).astype(np.float16)
    c = np.zeros((16, 8), np.float32)
    passes(package.run_cuda(kernel(body, "short* a, float* c"), a, c))
    np.testing.assert_array_equal(c, a.astype(np.float32) @ a[:, :8])


def test_a_racing_read_that_only_decides_passes_if_the_order_does_not_matter(package):
    passes(package.run_cuda(kernel("if (x[0] == 0) x[0] = 1;"), np.zeros(32, np.float32)))
    for body in ("if (t > x[0]) x[0] = t;", "if (t == 0) x[0] = 1; else if (x[0] == 1) x[t] = 1;"):
        assert package.run_cuda(kernel(body), np.zeros(32, np.float32)).reason == "race"


def test_blocks_may_wait_for_later_ones(package):
    body = """__shared__ int mine; mine = blockIdx.x; x[blockIdx.x + 1] = mine; __threadfence(); __syncthreads();
    if (t == 0) { atomicAdd(x, 1); while (*(volatile int*)x < 4) {} x[5 + mine] = x[4 - mine]; }"""
    x = np.zeros(9, np.int32)
    passes(package.run_cuda(kernel(body, "int* x", "4, 32"), x))
    assert x[5:].tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("flags", "between", "second", "reason"),
    [
        ("0", "", "b", "race"),
        ("0", "cudaEventRecord(e, a);", "b", "race"),
        ("0", "cudaStreamSynchronize(b);", "b", "race"),
        ("cudaStreamNonBlocking", "", "0", "race"),
        ("0", "", "a", "ok"),
        ("0", "", "0", "ok"),
        ("0", "put<<<1, 32>>>(x + 64);", "b", "ok"),
        ("0", "cudaEventRecord(e, a); cudaStreamWaitEvent(b, e);", "b", "ok"),
        ("cudaStreamNonBlocking", "cudaEventRecord(e, a); cudaEventSynchronize(e);", "0", "ok"),
        ("cudaStreamNonBlocking", "cudaStreamSynchronize(a);", "b", "ok"),
        ("cudaStreamNonBlocking", "cudaDeviceSynchronize();", "b", "ok"),
    ],
)
@pytest.mark.parametrize("work", ["get<<<1, 32, 0, S>>>(x);", "cudaMemcpyAsync(x + 32, x, 128, cudaMemcpyDefault, S);"])
def test_streams_race_unless_something_orders_them(package, flags, between, second, reason, work):
    source = f"""__global__ void put(float* x) {{ x[threadIdx.x] = 1; }}
    __global__ void get(float* x) {{ x[32 + threadIdx.x] = x[threadIdx.x]; }}
    void solve(float* x) {{ cudaStream_t a, b; cudaEvent_t e; cudaEventCreate(&e);
      cudaStreamCreateWithFlags(&a, {flags}); cudaStreamCreateWithFlags(&b, {flags});
      put<<<1, 32, 0, a>>>(x); {between} {work.replace("S", second)} }}"""
    run = package.run_cuda(source, np.zeros(96, np.float32))
    assert run.reason == reason and ("line 1 writes on another stream" in run.detail) == (reason == "race")


def test_the_unset_read_that_matters_is_blamed(package):
    body = "__shared__ float s[64]; float spare = s[t];\nx[t] = s[t + 32];\nif (x[32] > 0) x[t] = spare;"
    run = package.run_cuda(kernel(body), np.zeros(33, np.float32))
    assert (run.reason, run.detail[:8]) == ("uninitialized", "line 3: ")


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("x[t] += 1;", {"sectors_read": 4, "sectors_written": 4, "divergent_branches": 0}),
        ("x[32 * t] = x[1];", {"sectors_read": 1, "sectors_written": 32}),
        ("((float4*)x)[t] = ((float4*)x)[t + 32];", {"sectors_read": 16, "sectors_written": 16}),
        ("__shared__ float s[1024]; s[32 * t] = 1; __syncwarp(); x[t] = s[0];", {"bank_conflicts": 31}),
        ("__shared__ float s[64]; s[2 * t] = 1;", {"bank_conflicts": 1, "shared_accesses": 1}),
        ("if (t % 2) atomicAdd(x, 1);", {"atomics": 16, "divergent_branches": 1, "launches": 1}),
        ("static __constant__ float c[32]; x[t] = c[0] + c[t % 4];", {"bank_conflicts": 3, "sectors_read": 0}),
    ],
)
def test_counts(package, body, counts):
    cost = passes(package.run_cuda(kernel(body), np.zeros(1024, np.float32))).cost
    assert {name: getattr(cost, name) for name in counts} == counts
