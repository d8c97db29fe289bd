"""Draws the head outside the intracranial cavity, in shades from 0 for air to 31 for fat.

The face and the skull base are Colin27's, and the neck and the vault of the skull are invented.
"""

import numpy as np

from training.draw import Draw, Field, norm, ramp
from training.head.space import GRID, SHADES, Material, X, Y, Z, code_of
from training.head.templates import Templates

BONE = 1


class Exterior:
    def __init__(self, draw: Draw, templates: Templates) -> None:
        u = draw.uniform
        self.draw, self.templates, self.height = draw, templates, -templates.depth.astype(np.float32)
        self.broad, self.medium, self.fine = (draw.field(period, GRID) for period in (35, 20, u(4, 9)))
        self.muscle, self.fat = u(6, 12), u(18, 31)
        self.bend = u(-0.25, 0.35) * np.minimum(Z + 72, 0)
        fatty = ramp(2 * (self.fine + 0.6 * self.medium - u(0, 1.3)))
        hollow = ramp(2 * (0.5 * self.broad - self.fine - 1.2))
        self.flesh = (
            self.muscle * (1 - hollow) + (self.fat - self.muscle) * fatty + u(0, 1.5) * draw.field(2.5, GRID)
        )

    def neck(self) -> Field:
        u = self.draw.uniform
        half_width = np.interp(Z, [-175, -140, -110, -70], [u(55, 150), u(50, 65), u(52, 70), 76]).astype(
            np.float32
        )
        neck = norm(X / half_width, (Y + 35 - self.bend) / u(58, 75))
        jaw = norm(X / u(58, 75), (Y - 25) / u(60, 75), (Z + 80) / u(55, 85))
        depth = 60 * (1 - np.minimum(neck, jaw)) + 2 * self.broad
        under_skin = np.where(depth < u(3, 14) + 2 * self.medium, self.fat, self.flesh)
        return np.where(depth < 2, np.float32(self.muscle), under_skin) * (depth > 0)

    def soft_tissues(self) -> Field:
        u, templates = self.draw.uniform, self.templates
        head: Field = np.where(self.broad > u(-1, 1.5), templates.thin_skulled_head, templates.head)
        shades = np.where(Z < -69, self.neck(), head * np.float32(31 / 220) * (1 + u(0, 0.25) * self.fine))
        replaced = (self.medium - self.broad > u(-1, 3)) & (self.height > u(1, 4)) & (head > 12)
        return np.clip(np.where(replaced, self.flesh, shades), 0, 31).astype(np.uint8)

    def add_vault(self, codes: Field) -> None:
        """Adds layers for the dura, the skull's two tables and their marrow, muscle, fat and skin."""
        u, medium, broad = self.draw.uniform, self.medium, self.broad
        dura = edge = u(0.3, 1.5)
        layer = (self.height > edge).astype(np.uint8)
        thicknesses = (
            (0.7, 3, medium),
            (0, 5.5, broad),
            (1, 3, -medium),
            (0, 2.5, -broad),
            (1.5, 7, medium),
            (1, 2.5, broad),
        )
        for number, (low, high, variation) in enumerate(thicknesses):
            temporalis = u(2, 10) * ramp((30 - Z) / 40) * (number == 3)
            edge = edge + u(low, high) * np.maximum(1 + 0.35 * variation, 0) + temporalis
            layer += self.height > edge
        if self.draw.chance(0.7):
            layers = [
                code_of(Material.DURA),
                BONE,
                code_of(Material.MARROW),
                BONE,
                self.muscle,
                self.fat,
                self.muscle + 2,
                0,
            ]
            invented = (0.35 * Y + u(-15, 10) < Z) | (layer < (0, 1, 2, 4)[self.draw.integer(0, 3)])
            np.copyto(codes, np.array(layers, np.uint8)[layer], where=invented)
        codes[(self.height < dura) & (medium > u(-2, 1))] = code_of(Material.DURA)

    def add_base(self, codes: Field) -> None:
        """Adds the clivus, the venous sinuses, the spine and the spinal cord."""
        u, height = self.draw.uniform, self.height
        clivus = (np.abs(X) < u(8, 18)) & (Y > -30) & (Y < 8) & (Z < -25) & (Z > -75)
        codes[clivus & (height > 1.5) & (height < u(0, 16))] = code_of(Material.MARROW)
        marrow = codes == code_of(Material.MARROW)
        codes[marrow] += np.clip(8 + 3 * self.fine[marrow], 0, SHADES - 1).astype(np.uint8)
        across = np.minimum(np.abs(X), np.abs(Z + 33 + 0.1 * Y) + np.float32(100) * (Y > -45))
        sinus = norm(across / 1.4, height - u(-1.5, 1)) < u(2.5, 5.5)
        codes[sinus & ((Z > 20) | (Y < -45)) & (Z > -40)] = code_of(Material.SINUS)
        canal, low = norm(X / 1.25, Y + 46 - self.bend), Z < -66
        codes[low & (norm(X, Y + 24 - self.bend) < 11) & (Z % 17 > 4)] = code_of(Material.MARROW, 8)
        codes[low & (canal < u(7, 11))] = code_of(Material.CORD)
        codes[low & (canal < u(4, 5.5))] = code_of(Material.CORD, 13)


def exterior(draw: Draw, templates: Templates) -> Field:
    parts = Exterior(draw, templates)
    codes = parts.soft_tissues()
    parts.add_vault(codes)
    parts.add_base(codes)
    return codes
