"""Random values, fields and filters for a stack of scans, in which each scan gets its own values."""

import math
from typing import TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

Shape = tuple[int, int, int]
Value: TypeAlias = Tensor | float


def ramp(t: Tensor) -> Tensor:
    return t.clamp(0, 1)


def norm(*parts: Tensor) -> Tensor:
    return sum((part * part for part in parts[1:]), parts[0] * parts[0]).sqrt()


class Batch:
    """Draws random values of shape [scan, 1, 1, 1], and makes and filters volumes [scan, z, y, x]."""

    def __init__(self, count: int, shape: Shape, device: torch.device) -> None:
        self.count, self.shape, self.device = count, shape, device

    def empty(self) -> Tensor:
        return torch.empty(self.count, 1, 1, 1, device=self.device)

    def uniform(self, low: float, high: float) -> Tensor:
        return self.empty().uniform_(low, high)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, deviation: float) -> Tensor:
        return self.empty().normal_(0, deviation)

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1) < probability

    def either(self, probability: float, first: Value, second: Value) -> Tensor:
        return torch.where(self.chance(probability), first, second)

    def sign(self) -> Tensor:
        return self.either(0.5, 1.0, -1.0)

    def axes(self) -> list[Tensor]:
        """Returns the z, y and x coordinates of the grid's voxels, in voxels from its centre."""
        steps = [torch.arange(side, device=self.device) - (side - 1) / 2 for side in self.shape]
        return [steps[0].view(1, -1, 1, 1), steps[1].view(1, 1, -1, 1), steps[2].view(1, 1, 1, -1)]

    def white_noise(self) -> Tensor:
        return torch.randn(self.count, *self.shape, device=self.device)

    def field(self, period: float) -> Tensor:
        """Returns smooth noise of about unit variance, whose features are about `period` voxels wide."""
        period *= 0.75 + 0.6 * float(torch.rand(()))
        volumes = torch.randn(
            self.count, *(int(side / period) + 4 for side in self.shape), device=self.device
        )
        for side in self.shape:
            knots = torch.arange(volumes.shape[1], device=self.device)
            weights = (
                -((torch.arange(side, device=self.device) / period + 1 - knots[:, None]) ** 2) / 0.6
            ).exp()
            volumes = volumes.movedim(1, 3) @ (weights / weights.norm(dim=0))
        return volumes

    def blur(self, volumes: Tensor, sigma: Value, across: Value | None = None) -> Tensor:
        """Blurs with a Gaussian of `sigma` voxels. If `across` is given, it is the σ along y and x."""
        for side, width in zip(self.shape, (sigma, *[sigma if across is None else across] * 2), strict=True):
            steps = torch.arange(side, device=self.device)
            weights = (-0.5 * (((steps - steps[:, None])[None, None] / width) ** 2).clamp(max=60)).exp()
            rest = volumes.shape[2:]
            volumes = volumes.flatten(2).mT @ (weights / weights.sum(2, keepdim=True))[:, 0]
            volumes = volumes.unflatten(1, rest)
        return volumes

    def quantile(self, volumes: Tensor, where: Tensor, share: Value, fallback: float) -> Tensor:
        """Returns each scan's quantile over a sample of the mask `where`, or `fallback` if it is empty."""
        sample = where[:, ::2, ::3, ::3].flatten(1)
        values = torch.where(sample, volumes[:, ::2, ::3, ::3].flatten(1), math.inf).sort().values
        counts = sample.sum(1).view(-1, 1, 1, 1)
        found = values.gather(1, ((counts - 1).clamp(min=0) * share).long().view(-1, 1)).view(-1, 1, 1, 1)
        return torch.where(counts > 0, found, fallback)

    def rotations(self, tilt: Tensor) -> Tensor:
        """Returns rotation matrices [scan, 3, 3] that tilt z by `tilt` radians, and are otherwise random."""

        def turn(angle: Tensor, first: int, second: int) -> Tensor:
            matrix = torch.eye(3, device=self.device).repeat(self.count, 1, 1)
            matrix[:, first, first] = matrix[:, second, second] = angle.flatten().cos()
            matrix[:, first, second], matrix[:, second, first] = -angle.flatten().sin(), angle.flatten().sin()
            return matrix

        return (
            turn(self.uniform(0, math.tau), 1, 2) @ turn(tilt, 0, 1) @ turn(self.uniform(0, math.tau), 1, 2)
        )

    def resampled(self, sources: Tensor, matrix: Tensor, at: list[Tensor]) -> Tensor:
        """Samples `sources` [scan, channel, z, y, x] at `matrix` times `at`, in voxels from their centre."""
        coordinates = []
        for row, side in enumerate(sources.shape[2:]):
            scaled = (matrix[:, row] * (2 / side))[..., None, None, None]
            coordinates.append(scaled[:, 0] * at[0] + scaled[:, 1] * at[1] + scaled[:, 2] * at[2])
        grid = torch.stack(coordinates[::-1], -1)
        return functional.grid_sample(sources, grid, align_corners=False)
