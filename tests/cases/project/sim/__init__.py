from .core.types import Shape as ShapeKind
from .core import geometry
