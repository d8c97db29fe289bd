"""What a network is trained for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Job:
    classes: tuple[str, ...]
    knots: tuple[float, ...]  # the ends of the input's four ramps, in normalised intensity
    steps: int
    steps_per_anatomy: int
    anatomy: Callable[[np.random.Generator], NDArray[np.uint8]]
    """Draws one specimen. This is slow, and runs on the CPU's other cores."""
    scans: Callable[[Tensor], tuple[Tensor, Tensor]]
    """Poses and images a stack of specimens: images [scan, z, y, x] and targets [scan, class, z, y, x]. A
    voxel's targets are its classes' probabilities times its weight in the loss."""
    upright_share: float = 0
    """Of the steps, those whose scans are only mirrored along the first axis. The others' are shuffled."""
    prepare: Callable[[], object] = object
    """Runs once, before the processes that draw specimens start."""
