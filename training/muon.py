"""The Muon optimiser (Jordan and others, 2024), which is momentum with orthogonalised steps."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.93
WEIGHT_DECAY = 0.04


def orthogonalised(matrices: Tensor) -> Tensor:
    """Brings the singular values of a stack of matrices near 1, by five Newton-Schulz iterations."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon:
    """Optimises convolution kernels with Muon. Kernels of the same shape are stepped together."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        self.groups: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for kernel in kernels:
            self.groups[tuple(kernel.shape)].append(kernel)
        self.momenta = {shape: torch.zeros_like(torch.stack(group)) for shape, group in self.groups.items()}

    def step(self, rate: float) -> None:
        with torch.no_grad():
            for shape, kernels in self.groups.items():
                gradients = torch.stack([kernel.grad for kernel in kernels])
                nesterov = gradients.lerp(self.momenta[shape].lerp_(gradients, 1 - MOMENTUM), MOMENTUM)
                steps = orthogonalised(nesterov.flatten(2)).reshape(gradients.shape)
                for kernel, step in zip(kernels, steps, strict=True):
                    kernel.mul_(1 - WEIGHT_DECAY * rate).sub_(step, alpha=rate)
