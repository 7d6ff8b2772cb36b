import os
from typing import Any

import scipy.constants

import warp as wp

SCALE = 1.0
if os.environ.get("DOUBLE"):
    SCALE = 2.0
TABLE = [1.0]
TABLE.append(2.0)
COUNT = 1


def configure():
    global COUNT
    COUNT = 2


@wp.func
def factorial(n: int) -> int:
    return n * factorial(n - 1)  # refused: recursion


@wp.func_native("#define float double")  # refused: unsupported_feature
def reaches_outside(): ...


@wp.kernel
def assigned_twice(out: wp.array[float]):
    out[0] = SCALE  # refused: ambiguous_name


@wp.kernel
def changed_in_place(out: wp.array[float]):
    out[0] = wp.static(TABLE[-1])  # refused: ambiguous_name


@wp.kernel
def changed_by_a_function(out: wp.array[int]):
    out[0] = COUNT  # refused: ambiguous_name


@wp.kernel
def foreign(out: wp.array[float]):
    out[0] = scipy.constants.g  # refused: foreign_library


@wp.kernel
def calls_python(out: wp.array[float]):
    out[0] = wp.static(configure())  # refused: needs_interpreter


@wp.kernel
def recursive(out: wp.array[int]):
    out[0] = factorial(3)


@wp.func
def halved(x: float):
    return 0.5 * x


def add_gradient():
    @wp.func_grad(halved)
    def halved_gradient(x: float, upstream: float):
        wp.adjoint[x] += 0.5 * upstream


@wp.kernel
def custom_gradient(out: wp.array[float]):
    out[0] = halved(out[0])  # refused: ambiguous_name


@wp.kernel
def leaky_snippet():
    reaches_outside()


@wp.kernel
def generic(out: wp.array[Any]):  # refused: generic_kernel
    out[0] = out[1]


def make_kernel(gain):
    @wp.kernel
    def closure(out: wp.array[float]):
        out[0] = gain  # refused: run_time_closure

    return closure


@wp.kernel
def quote_in_string():
    wp.printf('"); system("true')  # refused: unsupported_feature


@wp.kernel
def unclosed(out: wp.array[float]):
    out[0] = (1.0 +  # refused: syntax_error
@wp.kernel
def broken_signature(out: wp.array[float] n: int):  # refused: syntax_error
    pass
