"""What a CUDA program writes cannot fake its verdict or its cost, or read what is not its own."""

import numpy as np
import pytest
from test_run_cuda import kernel, passes

RACE = "__global__ void racy(float* x) { x[0] = x[0] + threadIdx.x + 1; }\n"
LOOP = "volatile float sum = 0; for (int i = 0; i < 10000; ++i) sum = sum + i;"


def host(body, before=""):
    return f"{before}\nvoid solve(float* x) {{\n{body}\n}}\n"


@pytest.fixture
def run(package):
    return lambda source, size=32: package.run_cuda(source, np.zeros(size, np.float32))


def test_a_program_sees_no_file(run, tmp_path):
    secret = tmp_path / "secret.h"
    secret.write_text("int secret;")
    for path in (secret, f"/usr/include/../..{secret}"):
        assert "file not found" in run(host("", f'#include "{path}"')).detail
        assert "file not found" in run(host("", f'char text[] = {{\n#embed "{path}"\n}};')).detail
    for body in (f'fopen("{secret}", "w");', f'std::ofstream file("{secret}");'):
        result = run(host(body, "#include <fstream>"))
        assert (result.reason, result.detail[:8]) == ("forbidden_call", "line 3: ")
    assert not run(host("extern char text[]; puts(text);", f'asm("text: .incbin \\"{secret}\\"");')).ok
    assert secret.read_text() == "int secret;"
    assert passes(run(host('puts(getenv("HOME") ? "yes" : "no");'))).output == "no\n"


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("#include <unistd.h>", 'write(1, "ok", 2);', "forbidden_call"),
        ("#include <unistd.h>", "syscall(39);", "forbidden_call"),
        ("#include <dlfcn.h>", 'dlsym(nullptr, "puts");', "forbidden_call"),
        ('long other(long) asm("syscall");', "other(39);", "forbidden_call"),
        ('extern "C" long syscall(long) __attribute__((weak));', "syscall(39);", "crash"),
        ("", 'stderr->_fileno = 9; fputs("ok", stderr);', "forbidden_call"),
        ("", "stdin->_fileno = 9; getchar();", "forbidden_call"),
        ("", 'asm volatile("nop");', "unsupported"),
        ("", 'asm goto("nop" :::: end); end:;', "unsupported"),
        ("", "*(__attribute__((address_space(256))) long*)8 = 0;", "unsupported"),
        ("#include <unistd.h>", "char a[8], b[8]; swab(a, b, 8);", "unsupported"),
        ('void work(long) asm("kgen.work");', "work(-1);", "compile_error"),
        ('__attribute__((section(".text"))) const unsigned char ret[] = {0xc3};', "((void (*)())ret)();", "crash"),
        ("", "*(long*)0x200000000000 = 0;", "crash"),  # Where the device reads the count of work.
    ],
)
def test_host_code_has_no_way_out(run, before, body, reason):
    result = run(host(body, before))
    assert result.reason == reason, result.detail


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ('__device__ void* peek(void*, int) asm("kgen.peek");', "peek(x, 0);", "compile_error"),
        ('__device__ void put(long, long, long) asm("__nv_memset");', "put((long)x, 0, 4);", "unsupported"),
        ("", "((void (*)())(long)x[0])();", "crash"),
        ("__device__ int f(int a) { return a; }", "auto* volatile p = f; ((int (*)(int))((char*)p + 1))(t);", "crash"),
        ("", "long a[2] = {}; long* volatile p = a; p[t + 2] = 0;", "out_of_bounds"),
        ("", "long a; long* volatile p = &a; ((long*)__builtin_frame_address(0))[1] = 0;", "out_of_bounds"),
        ("", 'long a; long* volatile p = &a; vprintf("%ld", (char*)8);', "out_of_bounds"),
        ("", 'long v; asm("ld.global.b64x2 %0, [%1];" : "=l"(v) : "l"(x)); x[t] = v;', "unsupported"),
    ],
)
def test_device_code_has_no_way_out(run, before, body, reason):
    result = run(kernel(body, before=before + "\n"))
    assert result.reason == reason, result.detail


def test_an_index_stays_within_the_parameters(run):
    source = """struct Row { float at[4]; };
    __global__ void k(const __grid_constant__ Row row, float* x) { x[0] = row.at[4 + threadIdx.x]; }
    void solve(float* x) { k<<<1, 1>>>(Row{}, x); }"""
    assert run(source).reason == run(source.replace(" + threadIdx.x", "")).reason == "out_of_bounds"


def test_a_fault_stands_whatever_the_host_does_to_its_own_memory(run):
    wipe = "for (char* p = (char*)0x200000001000; p < (char*)0x200000002000; ++p) *p = 0x7f;"
    assert run(host(f"{wipe} try {{ racy<<<1, 32>>>(x); }} catch (...) {{}} exit(0);", RACE)).reason == "race"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", LOOP),
        ("", LOOP + "exit(0);"),
        (f'#line 1 "prelude.h"\nvoid f() {{ {LOOP} }}', "f();"),
        (f"__attribute__((nodebug)) void __device_stub__f() {{ {LOOP} }}", "__device_stub__f();"),
        (
            f"struct T {{ __attribute__((always_inline)) size_t operator()(int) {{ {LOOP} return 0; }} }};"
            "__global__ void k() {}",
            "int a, b; cudaOccupancyMaxPotentialBlockSizeVariableSMem(&a, &b, k, T());",
        ),
        ("typedef float V __attribute__((vector_size(1024))); V v;", "for (int i = 0; i < 40; ++i) v = v * v;"),
        ("float a[10000], b[10000];", "memcpy(a, b, sizeof a);"),
        ("char a[2000][4];", "qsort(a, 2000, 4, (int (*)(const void*, const void*))strcmp);"),
        ("float a[10000];", "cudaMemcpy(a, x, sizeof a, cudaMemcpyDeviceToHost);"),
    ],
)
def test_all_work_on_the_host_is_counted(run, before, body):
    assert passes(run(host(body, before), 10000)).cost.host_work >= 10000


def test_work_on_the_device_is_not_the_hosts(run):
    body = "cudaMemcpy2D(x + 1, 8, x, 8, 4, 5000, cudaMemcpyDeviceToDevice); cudaMemset(x, 1, 40000); k<<<99, 99>>>();"
    assert passes(run(host(body, "__global__ void k() {}"), 10000)).cost.host_work < 100


def test_qsort_sorts(run):
    body = """int a[] = {3, 1, 4, 1, 5, 9, 2};
    qsort(a, 7, 4, [](const void* p, const void* q) { return *(int*)p - *(int*)q; });
    for (int v : a) printf("%d", v);"""
    assert passes(run(host(body))).output == "1123459"


def test_wide_vectors_and_long_ptx_cost_what_they_do(run):
    wide = "typedef float V __attribute__((vector_size(256))); V* v = (V*)x; v[t] = v[t] * v[t];"
    cost = passes(run(kernel(wide), 32 * 64)).cost
    assert cost.sectors_read >= 32 * 8 and cost.arithmetic >= 32 * 64
    loop = "{ .reg .pred p; L: add.s32 %0, %0, 1; setp.lt.s32 p, %0, 100; @p bra L; }"
    assert passes(run(kernel(f'int n = 0; asm("{loop}" : "+r"(n)); x[t] = n;'))).cost.instructions >= 300


def test_managed_memory_is_new_for_each_program(run):
    start = "float* m; cudaMallocManaged(&m, 4096);"
    passes(run(host(start + "m[7] = 5;")))
    assert passes(run(host(start + 'printf("%g", m[7]);'))).output == "0"
