from __future__ import annotations

import enum

import warp

__all__ = ["Contact", "Shape", "EPSILON"]

EPSILON = 1.0e-6


class Shape(enum.IntEnum):
  """What a collider is."""

  SPHERE = 0
  """A ball."""
  BOX = 1


@warp.struct
class Contact:
  normal: warp.vec3
  depth: float
