try:
    import warp as wp
except ImportError:
    wp = None
from warp import vec3

EPSILON = 1.0e-6
MARGIN = 10 * EPSILON  # of a metre


@wp.func
def length(v: vec3):
    return wp.sqrt(wp.dot(v, v) + EPSILON)


@wp.func
def direction(v: vec3):
    return v / length(v)
