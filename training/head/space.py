"""Defines the grid of the synthetic heads, and their materials.

Coordinates are in mm in MNI space, where x points right, y forward and z up. A voxel's code is 16 times its
material plus its shade.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from training.draw import Field

ORIGIN = (-105, -139, -175)
GRID = (210, 250, 290)
X, Y, Z = (
    axis.astype(np.float32) + low for axis, low in zip(np.indices(GRID, sparse=True), ORIGIN, strict=True)
)
BRAIN_CENTRE = (0, -18, 5)
SHADES = 16
Mask = NDArray[np.bool_]


class Material(IntEnum):
    """The materials of a head. In the brain's materials, shades run from CSF through grey to white matter."""

    HEAD = 0  # This material has 32 shades, from air through bone and muscle to fat.
    CSF = 2
    CORTEX = 3
    WHITE = 4
    DEEP_GREY = 5
    VENTRICLE = 6
    CEREBELLUM = 7
    BRAINSTEM = 8
    LESION = 9
    VESSEL = 10
    DURA = 11
    MARROW = 12
    CORD = 13
    PLEXUS = 14
    SINUS = 15


CLASSES = ("outside", "CSF", "cortex", "white", "deep-grey", "ventricles", "cerebellum", "brainstem")
CLASS_OF_CODE = np.repeat([0, 0, 1, 2, 3, 4, 5, 6, 7, 3, 1, 0, 0, 0, 5, 0], SHADES)


def code_of(material: Material, shade: int = 0) -> int:
    return SHADES * material + shade


def blur(volume: Field, sigma: Any) -> Field:
    return ndimage.gaussian_filter(volume.astype(np.float32), sigma, truncate=3)


def distance_to(mask: Mask) -> Field:
    return ndimage.distance_transform_edt(~mask).astype(np.float32)


def largest(mask: Mask) -> Field:
    parts = ndimage.label(mask)[0]
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax()
