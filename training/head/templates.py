"""Prepares one head with two brains, from the Colin27 and ICBM152 2009a templates, which NOTICE credits."""

import pickle
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import ndimage

from training.draw import Field
from training.head import structures
from training.head.space import GRID, Mask, Material, X, Y, Z, blur, distance_to, largest

COLIN = Path("/usr/share/mricron/templates")  # Debian's package mricron-data installs Colin27 here.
CACHE = Path("build/training/head-templates.pickle")
PADDING = ((15, 14), (14, 19), (104, 5))  # The padding leaves room for a neck and a thicker scalp.


@dataclass(frozen=True)
class Brain:
    """One template's brain. Each array has one entry for each voxel of the intracranial cavity."""

    tone: Field  # A tone of 1 is CSF, 2 is grey matter and 3 is white matter.
    material: Field
    pial_depth: Field  # A voxel lies this many mm below the brain's pial surface.


@dataclass(frozen=True)
class Templates:
    head: Field  # These are the intensities of Colin27's whole head.
    thin_skulled_head: Field
    cavity: Mask
    # A voxel lies this many mm inside the intracranial cavity. The depth is negative outside it.
    depth: Field
    # Each array below has one entry for each voxel of the cavity.
    brains: tuple[Brain, ...]
    core: Field  # The value is 1 in the deep structures, which have no sulci, and fades to 0 around them.
    cerebellum: Mask
    tentorium: Mask
    to_lateral: Field  # A voxel lies this many mm from the lateral ventricles.
    away_from_lateral: Field  # This is the gradient of the distance to the lateral ventricles.
    to_horns: Field
    to_third: Field  # A voxel lies this many mm from the third or the fourth ventricle.


def read(path: object, crop: tuple[slice, ...] = ()) -> Field:
    import nibabel

    return np.pad(np.asarray(nibabel.Nifti1Image.from_filename(str(path)).dataobj, np.float32)[crop], PADDING)


def registered(moving: Field, fixed: Field) -> Field:
    """Warps `moving` onto `fixed` by Thirion's demons at 2 mm, so that both brains can share one head."""
    small, goal = (blur(volume, 1)[::2, ::2, ::2] for volume in (moving, fixed))
    grid, shift = np.indices(goal.shape, np.float32), np.zeros((3, *goal.shape), np.float32)
    for _ in range(25):
        moved = ndimage.map_coordinates(small, grid + shift, order=1)
        slope, error = np.array(np.gradient(moved)), goal - moved
        shift = blur(shift + 2 * error * slope / ((slope**2).sum(0) + error**2 + 1e-3), (0, 1.7, 1.7, 1.7))
    fine = [2 * ndimage.zoom(part, 2, order=1) for part in shift]
    return ndimage.map_coordinates(moving, np.indices(GRID, np.float32) + fine, order=1)


def colin(head: Field) -> tuple[Field, Field]:
    """Returns the tones of Colin27's brain, from 1 for CSF to 3 for white matter, and its cavity's mask."""
    stripped = read(COLIN / "ch2bet.nii.gz")
    brain = largest(ndimage.binary_opening((stripped > 62) & (stripped < 126), iterations=2))
    brain = ndimage.binary_dilation(brain, iterations=2) & (stripped > 55)
    brain |= (np.hypot(X, Y + 45) < 9) & (Z < -55) & (head > 70)
    cavity = (blur(distance_to(distance_to(brain) > 10) > 8.8, 1.5) > 0.5) & (Z > -72)
    white = ndimage.binary_erosion(brain & (head > 98))
    level = np.maximum(blur(head * white, 14) / (blur(white, 14) + 1e-9), 100)
    tone = np.interp((1.5 * head - 0.5 * blur(head, 1.2)) * 112 / level, [30, 84, 112], [1, 2, 3])
    return np.where(ndimage.binary_dilation(brain), tone, 1).astype(np.float32), cavity


def icbm152() -> Field:
    """Returns the tones of the ICBM152 brain, sharpened because that template is an average of many scans."""
    folder, crop = files("nilearn") / "datasets/data", np.s_[8:189, 9:226, 1:182]
    maps = (
        read(folder / f"mni_icbm152_{name}_tal_nlin_sym_09a_converted.nii.gz", crop)
        for name in ("t1", "gm", "wm")
    )
    t1, grey, white = (volume / volume.max() for volume in maps)
    tone = (np.interp(255 * t1, [80, 166, 222], [1, 2, 3]) + 1 + grey + 2 * white) / 2
    return np.clip(tone + 0.8 * (tone - blur(tone, 1.5)), 1, 3).astype(np.float32)


class Atlas:
    """The masks of the brain structures that both templates share."""

    def __init__(self, head: Field, tone: Field, average: Field, cavity: Mask, depth: Field) -> None:
        self.cavity = cavity
        self.thalamus, self.pallidum = structures.thalamus(), structures.pallidum()
        self.striatum = structures.striatum() & ~self.pallidum & (blur(np.minimum(average, tone), 0.7) < 2.68)
        self.hippocampus = structures.hippocampus()
        self.stem = structures.brainstem()
        self.cerebellum = structures.cerebellum(head, cavity) & ~self.stem
        lateral, self.third = structures.ventricles(tone, depth)
        self.to_lateral, self.to_ventricles = distance_to(lateral), distance_to(lateral | self.third)
        nuclei = self.thalamus | self.striatum | self.pallidum
        # No cortex lies among the nuclei, in the capsules around them or in the corpus callosum.
        self.central = (blur(nuclei, 4) > 0.16) & (Z > -9) | (np.abs(X) < 12) & (self.to_lateral < 6)
        self.central &= ~self.hippocampus
        self.core = self.central | (self.to_ventricles < 4) | self.stem

    def brain(self, tone: Field) -> Brain:
        grey = np.where(self.cerebellum, Material.CEREBELLUM, Material.CORTEX)
        material = np.where(
            (tone > 2.5) | self.central & (tone > 2.1) | (self.to_lateral < 3), Material.WHITE, grey
        )
        material[self.hippocampus & (tone < 2.7)] = Material.CORTEX
        material[self.stem] = Material.BRAINSTEM
        material[self.thalamus | self.striatum] = Material.DEEP_GREY
        material[tone < 1.5] = Material.CSF
        material[(self.to_ventricles < 2.5) & (tone < 1.5)] = Material.VENTRICLE
        # Where two banks of cortex touch, a ridge in the distance to white matter marks the closed sulcus.
        to_white = blur(distance_to(material == Material.WHITE), 0.8)
        sulci = (
            (ndimage.laplace(to_white) < -0.45)
            & (to_white > 1.6)
            & (material == Material.CORTEX)
            & ~self.hippocampus
        )
        pial = blur(
            np.minimum(distance_to((material == Material.CSF) | ~self.cavity) - 0.5, distance_to(sulci)), 0.5
        )
        return Brain(tone[self.cavity], material.astype(np.uint8)[self.cavity], pial[self.cavity])


def prepare() -> Templates:
    head = read(COLIN / "ch2.nii.gz")
    tone, cavity = colin(head)
    depth = distance_to(~cavity) - distance_to(cavity)
    average = registered(icbm152() - 1, tone - 1) + 1
    atlas = Atlas(head, tone, average, cavity, depth)
    inward = np.indices(GRID, np.float32) - 3 * np.array(np.gradient(blur(depth, 3)))
    edge = blur(atlas.cerebellum, 1)
    return Templates(
        head=head.astype(np.uint8),
        thin_skulled_head=ndimage.map_coordinates(head, inward, order=1).astype(np.uint8),
        cavity=cavity,
        depth=depth.clip(-60).astype(np.float16),
        brains=(atlas.brain(tone), atlas.brain(average)),
        core=blur(atlas.core, 2)[cavity],
        cerebellum=atlas.cerebellum[cavity],
        tentorium=((edge > 0.2) & (edge < 0.8) & (Y < -35) & (depth > 3))[cavity],
        to_lateral=atlas.to_lateral[cavity],
        away_from_lateral=np.array(np.gradient(blur(atlas.to_lateral, 2.5)))[:, cavity],
        to_horns=distance_to(structures.temporal_horns())[cavity],
        to_third=distance_to(atlas.third)[cavity],
    )


@cache
def templates() -> Templates:
    """Returns the prepared templates. Preparing takes a minute, so they are cached in the build folder."""
    if not CACHE.exists():
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        CACHE.write_bytes(pickle.dumps(prepare()))
    prepared: Templates = pickle.loads(CACHE.read_bytes())
    return prepared
