"""Gives a brain new, random cortical folds.

The U-Net is never trained on such folds, so on them the perceptron learns how far to trust the U-Net.
"""

import numpy as np
from scipy import ndimage

from training.draw import Draw, Field, norm, ramp
from training.head.space import BRAIN_CENTRE, GRID, Material, X, Y, Z, blur, distance_to
from training.head.templates import Brain, Templates


def sulci(draw: Draw, x: Field, y: Field, z: Field, depth: Field) -> Field:
    """Returns a mask of random sulci, which lie where band-pass noise changes sign.

    The noise is read along rays from the brain's centre, so the sulci run inwards.
    """
    rays = [axis - centre for axis, centre in zip((x, y, z), BRAIN_CENTRE, strict=True)]
    stretch = 1 + draw.uniform(0.3, 0.9) * (70 / (norm(*rays) + 20) - 0.75)
    period = draw.uniform(4, 7)  # The period is in voxels of 2 mm.
    noise = draw.field(period, (128,) * 3)
    pattern = ndimage.map_coordinates(
        noise - blur(noise, period), [64 + ray * stretch / 2 for ray in rays], order=1
    )
    sides = pattern > 0
    deepest = draw.uniform(18, 32) * (1 + 0.3 * draw.field(18, depth.shape))
    return (sides != ndimage.minimum_filter(sides, 2)) & (depth < deepest)


def refolded(draw: Draw, templates: Templates, brain: Brain) -> Brain:
    """Returns the brain with new folds. It keeps its deep structures, and usually its cerebellum."""
    cavity = templates.cavity
    box = ndimage.find_objects(cavity.astype(np.uint8))[0]
    inside, depth = cavity[box], templates.depth[box].astype(np.float32)
    x, y, z = (np.broadcast_to(axis, GRID)[box] for axis in (X, Y, Z))

    def on_grid(values: Field) -> Field:
        grid = np.zeros(inside.shape, values.dtype)
        grid[inside] = values
        return grid

    hindbrain = (templates.cerebellum | (brain.material == Material.BRAINSTEM)) & draw.chance(0.8)
    core = (templates.core > 0.3) & (brain.material != Material.BRAINSTEM) | hindbrain
    cisterns = ndimage.binary_opening(on_grid(brain.material == Material.CSF), iterations=2) | on_grid(
        hindbrain & templates.cerebellum
    )
    fissure = (np.abs(x) < 0.5) & ~on_grid(templates.core > 0.1)
    clefts = (sulci(draw, x, y, z, np.minimum(depth, np.abs(x) + 10)) | fissure) & ~on_grid(
        templates.core > 0.02
    )
    width = draw.uniform(0.1, 1.3) + 0.35 * draw.field(14, inside.shape)
    pial_depth = np.minimum(
        distance_to(clefts) - width, distance_to(cisterns | ~inside) - draw.uniform(0.5, 2.5)
    )
    pial_depth = blur(pial_depth, 0.7)[inside]
    thickness = draw.uniform(2.1, 3.5) * (1 + 0.15 * draw.field(20, inside.shape)[inside])
    tone = 1 + ramp(pial_depth + 0.5) + ramp((pial_depth - thickness) / draw.uniform(1, 2.2) + 0.5)
    material = np.where(
        tone > 2.5, Material.WHITE, np.where(tone < 1.5, Material.CSF, Material.CORTEX)
    ).astype(np.uint8)
    parts = zip((brain.tone, brain.material, brain.pial_depth), (tone, material, pial_depth), strict=True)
    return Brain(*(np.where(core, kept, new) for kept, new in parts))
