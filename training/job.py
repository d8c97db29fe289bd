"""Describes what one U-Net is trained to label, and where its training scans come from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Job:
    classes: tuple[str, ...]
    knots: tuple[float, ...]  # The input's four ramps run between these normalised intensities.
    steps: int
    steps_per_anatomy: int
    anatomy: Callable[[np.random.Generator], NDArray[np.uint8]]
    """This function draws one specimen. It is slow, so it runs in worker processes."""
    scans: Callable[[Tensor], tuple[Tensor, Tensor]]
    """This function poses and images a stack of specimens. It returns images [scan, z, y, x] and targets
    [scan, class, z, y, x]. A voxel's targets are its class probabilities times its weight in the loss.
    """
    upright_share: float = 0
    """In this fraction of the steps, scans are mirrored along the first axis at most. In the other steps, all
    their axes are permuted and mirrored at random.
    """
    prepare: Callable[[], object] = object
    """This function runs once, before the processes that draw specimens start."""
