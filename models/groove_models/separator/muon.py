"""The Muon optimiser (Jordan et al. 2024), which needs fewer steps than Adam.

torch's own works in bfloat16, and on a processor without that type it takes longer than the rest
of the step.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.05
_ROUNDS = 4
_POLYNOMIAL = (3.4445, -4.775, 2.0315)  # sends any singular value towards 1
_ADAM_SIZE = 0.2  # the usual size of Adam's steps, so that both can share a learning rate


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix *= 1 - rate * _WEIGHT_DECAY
            matrix -= rate * _ADAM_SIZE * max(matrix.shape) ** 0.5 * direction


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton–Schulz iteration, which is cheapest on the short side."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    first, third, fifth = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
    return matrix
