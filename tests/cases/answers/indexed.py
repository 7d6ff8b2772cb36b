"""An indexed array gets inputs, and so do the parameters after it."""
import warp as wp


@wp.kernel
def reference(x: wp.indexedarray2d[float], gain: float, y: wp.indexedarray[float]):
    i = wp.tid()
    total = float(0.0)
    for j in range(x.shape[1]):
        total += x[i, j] * float(j + 1)
    y[i] = gain * total


@wp.kernel
def right_backwards(x: wp.indexedarray2d[float], gain: float, y: wp.indexedarray[float]):
    i = wp.tid()
    total = float(0.0)
    for j in range(x.shape[1], 0, -1):
        total += gain * float(j) * x[i, j - 1]
    y[i] = total


@wp.kernel
def wrong_without_weights(x: wp.indexedarray2d[float], gain: float, y: wp.indexedarray[float]):
    i = wp.tid()
    total = float(0.0)
    for j in range(x.shape[1]):
        total += x[i, j]
    y[i] = gain * total
