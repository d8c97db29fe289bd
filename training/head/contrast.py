"""Draws the brightness of each material and shade in one scan, with white matter at 1."""

import math

import numpy as np
from numpy.typing import NDArray

from training.draw import Draw
from training.head.space import SHADES, Material


def draw_contrast(draw: Draw, t1: bool) -> NDArray[np.float32]:
    """Returns the brightness of each voxel code, for a T1 scan or else for a FLAIR, T2 or CT scan.

    The other contrasts teach the U-Net to find the tissues in any scan, so that the order of their
    intensities can then reveal that a scan is not T1-weighted.
    """
    u, kind = draw.uniform, 0 if t1 else 1 + draw.index(0.4, 0.4, 0.2)
    grey = (u(0.48, 0.9), u(1.03, 1.45), u(1.05, 1.9), u(1, 1.2))[kind]
    csf = (grey * u(0.05, 0.62), u(0.1, 0.6), grey * u(1.15, 2.2), u(0.2, 0.98))[kind]

    def shades(dark: float, middle: float, bright: float) -> NDArray[np.float64]:
        return np.interp(np.arange(SHADES), [0, (SHADES - 1) / 2, SHADES - 1], [dark, middle, bright])

    table = np.tile(shades(csf, grey, 1), (len(Material) + 1, 1))
    bone, muscle, fat = u(0, 0.2), min(grey, 0.9) * u(0.5, 1.25), math.exp(u(-0.4, 1.2))
    steps = [
        0,
        bone,
        bone + u(0, 0.5) * muscle,
        muscle,
        muscle + u(0.25, 0.6) * (fat - muscle),
        fat,
        1.1 * fat,
    ]
    table[:2] = np.interp(np.arange(2 * SHADES), [0, 1, 4, 9, 15, 27, 31], steps).reshape(2, SHADES)
    table[Material.DEEP_GREY] = shades(csf, grey + (1 - grey) * u(-0.1, 0.35), 1 - (1 - grey) * u(0, 0.3))
    table[Material.CEREBELLUM] *= u(0.93, 1.1)
    table[Material.BRAINSTEM] *= u(0.92, 1.08)
    table[Material.WHITE] += u(0, 0.5) * (1 - table[Material.WHITE])
    table[Material.LESION] = u(0.75 * grey, 0.95) if t1 else u(1.3, 2)
    table[Material.MARROW] = np.linspace(0.5, 1.3, SHADES) * u(0.15, 0.8) * max(fat, 1)
    enhanced = draw.chance(0.2)  # In some scans gadolinium brightens the vessels and the dura.
    for material in (Material.VESSEL, Material.DURA, Material.PLEXUS, Material.SINUS):
        plain = u(min(csf, 0.6), grey * (1.3 if material == Material.SINUS else 1.1))
        table[material] = u(0.8, 2) if enhanced else plain
    if kind == 3:
        table[:2] = np.where(np.arange(2 * SHADES) > 0, u(0.8, 1.1), 0).reshape(2, SHADES)
        table[Material.HEAD, 1:4] = table[Material.MARROW] = u(1.7, 4)
    return table.ravel().astype(np.float32)
