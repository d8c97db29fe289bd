"""Outlines the brain's structures roughly, from their positions in MNI space.

A template's own intensities later give the structures their exact edges.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from training.draw import Field, norm
from training.head.space import GRID, ORIGIN, Mask, X, Y, Z, blur

SIDE = np.abs(X)


def tube(*path: tuple[float, float, float, float], width: float = 1) -> Field:
    """Returns the mask of a tube through the balls (x, y, z, radius), mirrored into both hemispheres.

    The tube is `width` times as wide along x as it is high.
    """
    inside = np.zeros(GRID, bool)
    box = tuple(
        slice(low - origin, high - origin)
        for (low, high), origin in zip(((-50, 50), (-60, 40), (-40, 40)), ORIGIN, strict=True)
    )
    side, y, z = SIDE[box[0]], Y[:, box[1]], Z[:, :, box[2]]
    for start, end in pairwise(path):
        for centre_x, centre_y, centre_z, radius in np.linspace(start, end, 16):
            inside[box] |= norm((side - centre_x) / width, y - centre_y, z - centre_z) < radius
    return inside


def thalamus() -> Field:
    return tube((7, -8, 7, 6), (10.5, -16, 7.5, 10.3), (14, -23, 6.5, 10.5), (17.5, -29, 4.5, 7))


def striatum() -> Field:
    caudate = tube(
        (9, 11, -6, 6), (12, 18, 1, 8), (13, 13, 11, 8), (15, 0, 19, 6), (17, -14, 23, 4), (19, -25, 22, 2.5)
    )
    return caudate | tube((17, 12, -6, 8.5), (22, 10, 0, 12), (25.5, 0, 3, 13), (29, -14, 3, 9), width=0.58)


def pallidum() -> Field:
    return tube((16, 2, -1, 4), (19, -4, -1, 6), (23, -10, -1, 4), width=0.8)


def hippocampus() -> Field:
    """Returns the mask of the hippocampus together with the amygdala."""
    return tube((23, -3, -19, 8), (27, -15, -18, 7), (29, -27, -11, 6), (25, -37, -1, 4))


def temporal_horns() -> Field:
    """Returns thin tubes along the ventricles' temporal horns, which are closed in both templates."""
    return tube((30, -40, 3, 1), (35, -29, -7, 1), (34, -16, -15, 1), (28, -7, -21, 1))


def brainstem() -> Field:
    front = np.interp(Z, [-72, -48, -42, -24, -18, -5], [-32, -26, -12, -10, -10, -10])
    back = np.interp(Z, [-72, -50, -40, -22, -14, -5], [-55, -47, -41, -39, -38, -35])
    half_width = np.interp(Z, [-72, -50, -42, -26, -18, -5], [9, 12, 17, 18, 15, 15])
    return (half_width > SIDE) & (Z < -5) & (front > Y) & (back < Y)


def cerebellum(t1: Field, cavity: Mask) -> Field:
    """Returns the mask of the cerebellum, which lies under the tentorium.

    Near the tentorium, a watershed finds the dark gap in the template.
    """
    height = np.maximum(2 - 0.58 * SIDE - 0.55 * np.maximum(-56 - Y, 0) * np.clip(1 - SIDE / 42, 0, 1), -26)
    under = np.minimum(height - 0.45 * np.maximum(Y + 48, 0) - Z, -27 - 0.2 * np.maximum(SIDE - 25, 0) - Y)
    markers = np.where(under > 5, 1, np.where(under < -5, 2, 0))
    return blur(watershed(-blur(t1, 0.7), markers, mask=cavity) == 1, 1.5) > 0.5 * blur(cavity, 1.5)


def ventricles(tone: Field, depth: Field) -> tuple[Field, Field]:
    """Returns one mask of the lateral ventricles, and one of the third and fourth ventricles."""
    around = (depth > 18) & (Z > -2) & (Z < 34) & (SIDE < 38) & (Y > -66) & (Y < 35)
    cistern = (np.interp(Y, [-45, -30, -10], [18, 12, 2]) > SIDE) & (
        np.interp(Y, [-45, -30, -10, 0], [22, 17, 12, -3]) > Z
    )
    parts = ndimage.label(ndimage.binary_opening(around & ~cistern & (tone < 1.6)))[0]
    bodies = np.unique(parts[(SIDE > 5) & (SIDE < 14) & (np.abs(Y) < 10) & (Z > 14) & (Z < 26)])
    third = (SIDE < 5) & (Y > -27) & (Y < 0) & (Z > -8) & (Z < 10)
    fourth = (SIDE < 12) & (Y > -53) & (Y < -36) & (Z > -44) & (Z < -20)
    return np.isin(parts, bodies[bodies > 0]), (third | fourth) & (tone < 1.5)
