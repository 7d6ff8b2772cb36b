import subprocess
import sys


def test_kgen_imports_none_of_the_libraries():
    program = "import sys, kgen, kgen.adapters.trl, kgen.adapters.verl; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "kgen" in loaded and not loaded & {"trl", "torch", "verl", "openenv", "inspect_ai", "datasets", "pyarrow"}
