"""Draws the random values and computes the signed distances from which specimens are built."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = Any  # A field is a number, or a float32 array that broadcasts to the specimen's grid.
Shape = tuple[int, ...]


class Draw:
    """Draws random values as Python floats, so that arithmetic with them keeps arrays in single precision."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.rng.random())

    def normal(self, deviation: float) -> float:
        return float(self.rng.normal(0, deviation))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def integer(self, low: int, high: int) -> int:
        """Returns a random integer from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def index(self, *probabilities: float) -> int:
        return int(self.rng.choice(len(probabilities), p=probabilities))

    def field(self, period: float, shape: Shape) -> NDArray[np.float32]:
        """Returns smooth noise of unit variance, whose features are about `period` voxels wide."""
        values = self.rng.standard_normal([int(side / period) + 4 for side in shape], dtype=np.float32)
        for side in shape:
            places = np.arange(side) / period + 1 + self.rng.random()
            weights = np.exp(-np.minimum((places - np.arange(len(values))[:, None]) ** 2 / 0.6, 30))
            values = np.tensordot(
                values, (weights / np.linalg.norm(weights, axis=0)).astype(np.float32), (0, 0)
            )
        return values


def ramp(t: Field) -> Field:
    return np.clip(t, 0, 1)


def norm(*parts: Field) -> Field:
    return np.sqrt(sum(part * part for part in parts))


def smooth_union(a: Field, b: Field, radius: float) -> Field:
    return np.minimum(a, b) - np.maximum(radius - np.abs(a - b), 0) ** 2 / (4 * radius)


def smooth_intersection(a: Field, b: Field, radius: float) -> Field:
    return -smooth_union(-a, -b, radius)


def oval(x: Field, y: Field, a: Field, b: Field, power: float = 2) -> Field:
    """Returns the approximate signed distance to a superellipse with the semi-axes a and b."""
    radius = (
        norm(x / a, y / b) if power == 2 else (np.abs(x / a) ** power + np.abs(y / b) ** power) ** (1 / power)
    )
    return (radius - 1) * np.minimum(a, b)
