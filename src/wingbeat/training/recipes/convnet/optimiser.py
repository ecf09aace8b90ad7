"""Muon for the convolutions and AdamW for the rest.

Muon makes each update orthogonal, so that rare directions move as fast as common ones. In the
few hundred steps that a laptop allows, that learns much more than AdamW alone.
"""

import torch
from torch import Tensor, nn

_MUON_RATE = 0.02
_ADAM_RATE = 0.004
_MOMENTUM = 0.9
_DECAY = 0.1
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Optimiser:
    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
        hidden = [layer for layer in convolutions if layer.bias is None]
        self._momenta = {layer.weight: torch.zeros_like(layer.weight) for layer in hidden}
        others = [weight for weight in network.parameters() if weight not in self._momenta]
        self._adam = torch.optim.AdamW(others, _ADAM_RATE, weight_decay=_DECAY, foreach=True)
        self._dtype = dtype

    def step(self, rate_share: float) -> None:
        """Apply and clear the gradients, at a share of the full learning rates."""
        self._adam.param_groups[0]["lr"] = _ADAM_RATE * rate_share
        self._adam.step()
        self._adam.zero_grad()
        rate = _MUON_RATE * rate_share
        with torch.no_grad():
            for weight, momentum in self._momenta.items():
                assert weight.grad is not None
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                direction = weight.grad.lerp(momentum, _MOMENTUM).flatten(1).to(self._dtype)
                update = _orthogonalise(direction).view(weight.shape)
                weight.mul_(1 - rate * _DECAY).add_(update, alpha=-rate)
                weight.grad = None


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1."""
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix
