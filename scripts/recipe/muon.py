"""The Muon optimiser. PyTorch's own always computes in bfloat16, which most CPUs have to emulate."""

import math

import torch

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.02
_ADAM_STEP_SIZE = 0.2  # The usual root mean square of Adam's updates, so that one learning rate suits both.


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """Five Newton-Schulz steps bring every singular value near 1."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if is_tall else matrix) / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide.T if is_tall else wide


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    def __init__(self, matrices: list[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": 0})

    def step(self) -> None:
        [group] = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("mean", torch.zeros_like(matrix.grad))
            mean.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(mean, _MOMENTUM))
            matrix.data.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            matrix.data.sub_(update, alpha=group["lr"] * _ADAM_STEP_SIZE * math.sqrt(max(matrix.shape)))
