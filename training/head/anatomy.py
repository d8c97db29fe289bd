"""Draws a head of any age: a template's brain with atrophy, wider ventricles, lesions and vessels."""

import numpy as np
from numpy.typing import NDArray

from training.draw import Draw, Field, ramp
from training.head.exterior import exterior
from training.head.folding import refolded
from training.head.space import GRID, SHADES, Material, X, Y, Z, code_of
from training.head.templates import templates


class Interior:
    """The contents of the intracranial cavity. Each array has one entry for each voxel of the cavity.

    `age` runs from 0 for the young to 1 for the very old.
    """

    def __init__(self, draw: Draw, own_folds: bool) -> None:
        self.draw, self.templates = draw, templates()
        cavity = self.templates.cavity
        self.x, self.y, self.z = (np.broadcast_to(axis, GRID)[cavity] for axis in (X, Y, Z))
        self.depth, self.age = self.templates.depth[cavity].astype(np.float32), max(draw.uniform(-0.3, 1), 0)
        brain = self.templates.brains[draw.chance(0.35)]
        if own_folds:
            brain = refolded(draw, self.templates, brain)
        self.tone, self.material, self.pial_depth = brain.tone.copy(), brain.material.copy(), brain.pial_depth

    def field(self, period_mm: float) -> Field:
        return self.draw.field(period_mm, GRID)[self.templates.cavity]

    def shrink(self) -> None:
        """Simulates atrophy: sulci widen, the brain recedes from the skull, and the cortex follows it."""
        u, material, cerebellum = self.draw.uniform, self.material, self.templates.cerebellum
        free = 1 - self.templates.core
        loss = self.age * np.maximum(1 + 0.6 * self.field(28), 0) * u(0.7, 1.7) * np.where(
            cerebellum, 0.4, 1
        ) - u(0, 0.5)
        gap = (
            self.age
            * u(0, 4.5)
            * np.maximum(1 + 0.7 * self.field(40), 0)
            * np.clip((self.z + 50) / 80, 0.3, 1)
        )
        depth = self.pial_depth = np.minimum(self.pial_depth - loss * free, self.depth - 0.3 - gap * free)
        folded = np.isin(material, (Material.CORTEX, Material.CEREBELLUM, Material.WHITE)) & (free > 0.5)
        thinned = folded & (material == Material.CORTEX) & (self.tone > 2.1) & (depth > u(2.2, 4))
        self.tone[thinned], material[thinned] = 2.65, Material.WHITE
        ribbon = np.where(depth < 0.5, 1 + ramp(depth + 0.5), 2 + ramp(depth - u(1.1, 2.2)))
        self.tone = np.where(folded, np.minimum(self.tone, ribbon), self.tone)
        greyed = folded & (material == Material.WHITE) & (self.tone < 2.5)
        material[greyed] = np.where(cerebellum[greyed], Material.CEREBELLUM, Material.CORTEX)
        material[folded & (self.tone < 1.5)] = Material.CSF

    def add_details(self) -> None:
        """Adds white-matter lesions, vessels, the falx and the tentorium, and widens the small ventricles."""
        u, material, templates = self.draw.uniform, self.material, self.templates
        spots = self.field(u(4, 10))
        lesions = spots + 3.5 * np.exp(-templates.to_lateral / u(4, 14)) > u(2, 6) - self.age
        material[(material == Material.WHITE) & (self.pial_depth > 4) & (self.z > -5) & lesions] = (
            Material.LESION
        )
        vessels = (np.abs(self.field(7)) < 0.25) & (np.abs(spots) < 0.3)
        falx = (np.abs(self.x) < u(0, 1.3)) & (self.depth < u(15, 40)) & (self.z > 0)
        material[(material == Material.CSF) & (vessels | falx | templates.tentorium & (spots > u(-2, 1)))] = (
            Material.VESSEL
        )
        opened = (templates.to_horns < self.age * u(0, 5)) | (templates.to_third < self.age * u(0, 3.5))
        self.tone[opened], material[opened] = 1, Material.VENTRICLE

    def with_wider_ventricles(self, codes: Field) -> Field:
        """Returns the cavity's codes after the lateral ventricles have grown and pushed the brain aside.

        The ventricles grow least towards the thalamus.
        """
        u, to_lateral, y, z = self.draw.uniform, self.templates.to_lateral, self.y, self.z
        room = np.clip(np.maximum((z - 8) / 18, np.maximum(-y - 30, y - 10) / 14), 0.25, 1)
        growth = (u(-1.5, 1) + self.age * u(2, 15)) * np.maximum(1 + 0.25 * self.field(32), 0.2) * room
        push = growth * ramp(1 - (to_lateral - growth) / 35) * ramp(self.depth / 15)
        sources = np.array(np.nonzero(self.templates.cavity)) - push * self.templates.away_from_lateral
        moved = codes[tuple(np.rint(sources).astype(int))]
        moved[to_lateral < growth] = code_of(Material.VENTRICLE)
        fluid = moved // SHADES == Material.VENTRICLE
        # A thin septum of white matter separates the two ventricles.
        moved[fluid & (np.abs(self.x) < u(-0.5, 1.5)) & (z > 8)] = code_of(Material.WHITE, 10)
        moved[fluid & (to_lateral < 1) & (y < -15) & (z < 20) & (self.field(3.5) > u(0, 2))] = code_of(
            Material.PLEXUS
        )
        return moved


def specimen(rng: np.random.Generator, own_folds: bool = False) -> NDArray[np.uint8]:
    """Draws one head, and returns each voxel's code (its material and shade) as an array [x, y, z]."""
    draw = Draw(rng)
    interior, cavity = Interior(draw, own_folds), templates().cavity
    interior.shrink()
    interior.add_details()
    codes: NDArray[np.uint8] = exterior(draw, templates())
    sinus = (codes[cavity] == code_of(Material.SINUS)) & np.isin(
        interior.material, (Material.CSF, Material.VESSEL)
    )
    shades = np.rint((interior.tone - 1) * (SHADES - 1) / 2).astype(np.uint8)
    codes[cavity] = np.where(sinus, code_of(Material.SINUS), SHADES * interior.material + shades)
    codes[cavity] = interior.with_wider_ventricles(codes)
    return codes
