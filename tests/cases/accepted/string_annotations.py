import warp as wp

Nothing = None
Samples = wp.array[float]


@wp.struct
class Span:
    low: "float"
    samples: "Samples"


@wp.func
def clear(samples: "Samples", index: "int") -> "None":
    samples[index] = 0.0


@wp.func
def ends(span: "Span") -> "tuple[float, float]":
    return span.low, span.samples[0]


@wp.func
def total(pair: "tuple[float, float]") -> "float":
    return pair[0] + pair[1]


@wp.kernel
def quoted(out: "wp.array[float]", span: """Span""", other: " Samples") -> "None":
    clear(other, 0)
    low, high = ends(span)
    out[0] = total((low, high))


@wp.kernel
def named_result(out: r"Samples") -> Nothing:
    out[0] = 1.0
