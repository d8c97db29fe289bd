"""Adds fillings, root treatments, decay and damage to a healthy tooth. Lengths are in mm."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from training.draw import Draw, Field, norm, oval, ramp, smooth_intersection
from training.tooth.anatomy import COARSE, FAR, FINE, GRID, Tooth, X, Y, Z, draw_tooth, inside


class Treatment:
    """Changes one tooth. `kept` is the fraction of each voxel that remains, and `filling` the filled one."""

    def __init__(self, draw: Draw, tooth: Tooth) -> None:
        self.draw, self.tooth, self.form = draw, tooth, tooth.form
        self.kept, self.filling = inside(tooth.surface), np.zeros(GRID, np.float32)
        self.pulp = tooth.pulp
        self.below_cut: Field = (
            1.0  # This fraction of each voxel remains when the crown is cut or broken off.
        )
        self.rough = draw.uniform(0.05, 0.4) * draw.field(COARSE, GRID) + draw.uniform(0, 0.15) * draw.field(
            FINE, GRID
        )

    def bore(self, x: float, y: float, a: float, b: float, bottom: float) -> Field:
        return inside(smooth_intersection(oval(X - x, Y - y, a, b), bottom - Z, 1.0) + self.rough)

    def ball(self, lowest: float, highest: float) -> Field:
        u = self.draw.uniform
        angle, out = u(0, math.tau), u(0.3, 1.3)
        x, y = X - math.cos(angle) * out * self.form.a, Y - math.sin(angle) * out * self.form.b
        return inside(norm(x, y, (Z - u(lowest, highest)) * u(0.6, 1.2)) - u(1, 3.3) + self.rough)

    def fill(self, shape: Field) -> None:
        self.filling = np.maximum(self.filling, shape)

    def add_overhang(self) -> None:
        """Extends the filling beyond the surface, since a restoration seldom ends flush with it."""
        excess = self.draw.uniform(0, 0.7) * self.draw.chance(0.6) + self.rough
        self.kept = np.maximum(self.kept, self.filling * inside(self.tooth.surface - excess))

    def restore(self) -> None:
        u, normal, form, surface = self.draw.uniform, self.draw.normal, self.form, self.tooth.surface
        kind = self.draw.index(0.58, 0.07, 0.11, 0.21, 0.03)
        if kind == 1:  # The filling lies in a fissure.
            self.fill(self.bore(normal(1), normal(1), u(0.6, 2), u(0.6, 2), form.height - u(2.5, 5)))
        elif kind == 2:  # The filling lies at the tooth's neck.
            self.fill(self.ball(-2.5, 2.5) * inside(-surface - u(0.8, 3)))
        elif kind == 3:  # The fillings are occlusal or proximal.
            for _ in range(self.draw.integer(1, 3)):
                proximal = self.draw.chance(0.5)
                x = form.a * (u(-1.1, 1.1) if proximal else normal(0.15))
                bottom = u(0 if proximal else self.tooth.roof, form.height - 2.5)
                self.fill(self.bore(x, normal(0.7), form.a * u(0.2, 1.3), form.b * u(0.25, 1.1), bottom))
        elif kind == 4:  # An artificial crown covers the tooth.
            self.fill(inside(-surface - u(0.5, 2)) * inside(u(-0.5, 1) - Z))

    def file_canals(self) -> None:
        """Widens the canals by up to two voxels, as an endodontist's files do."""
        wider = self.tooth.pulp
        for _ in range(self.draw.integer(1, 2)):
            grown = ndimage.grey_dilation(wider, footprint=ndimage.generate_binary_structure(3, 1))
            wider = wider + self.draw.uniform(0.4, 1) * (grown - wider)
        self.pulp = np.maximum(self.pulp, wider * inside(Z - self.tooth.floor))

    def treat_roots(self, probability: float) -> None:
        draw, u, tooth = self.draw, self.draw.uniform, self.tooth
        root_filled = draw.chance(probability)
        if draw.chance(0.75 if root_filled else 0.1):
            self.file_canals()
        if root_filled:
            voids = inside(draw.field(FINE * u(0.6, 2), GRID) - u(0.8, 3))
            self.fill(
                ramp(2 * self.pulp) * inside(u(-26, -7) - Z) * inside(Z - u(tooth.floor - 1.5, 4)) * voids
            )
            if draw.chance(0.25):  # Some root fillings have a post.
                root, lean = self.form.roots[-1], ramp(-Z / 5)
                shaft = norm(X - root.x * self.form.a * lean, Y - root.y * self.form.b * lean) - u(0.45, 0.9)
                self.fill(inside(shaft) * inside(u(-9, -4) - Z) * inside(Z - u(1, 6)))
        # Some teeth have an access cavity, which is filled or open.
        if draw.chance(0.45 if root_filled else 0.06):
            a, b = self.form.a * u(0.3, 0.6), self.form.b * u(0.3, 0.6)
            access = self.bore(draw.normal(0.3), draw.normal(0.3), a, b, tooth.roof - 0.5)
            if draw.chance(0.65):
                self.fill(access)
            else:
                self.kept *= 1 - access * (1 - self.pulp)

    def saw(self) -> None:
        """Saws the crown off below the enamel. Sometimes only one root, or only its tip, is kept."""
        u, normal = self.draw.uniform, self.draw.normal
        is_fragment = self.draw.chance(0.35)
        level = u(3.5, 8) - self.form.length if is_fragment else u(-3.5, -0.3)
        self.below_cut = self.below_cut * inside(Z - min(level, -0.3) + normal(0.07) * X + normal(0.07) * Y)
        pieces, count = ndimage.label(self.kept * self.below_cut > 0.3)
        if is_fragment and count > 1 and self.draw.chance(0.7):
            largest = pieces == np.bincount(pieces[pieces > 0]).argmax()
            self.below_cut = self.below_cut * ndimage.binary_dilation(largest)

    def crack(self) -> None:
        """Opens a crack through the whole tooth or to one side of it. A crack is empty space and not pulp."""
        u, normal = self.draw.uniform, self.draw.normal
        angle, root = u(0, math.tau), self.form.roots[self.draw.integer(1, len(self.form.roots)) - 1]
        x, y = X - root.x * self.form.a + normal(0.4), Y - root.y * self.form.b + normal(0.4)
        across = math.cos(angle) * x + math.sin(angle) * y + normal(0.2) * Z + self.rough
        along = math.cos(angle) * y - math.sin(angle) * x + FAR * self.draw.chance(0.75)
        opening = (
            inside(np.abs(across) - u(0.04, 0.16)) * inside(-along) * ramp((Z * normal(1) + u(0, 8)) / 4)
        )
        self.kept *= 1 - u(0.4, 1) * opening * (1 - self.pulp)

    def damage(self) -> None:
        draw, u, normal, tooth = self.draw, self.draw.uniform, self.draw.normal, self.tooth
        if draw.chance(0.17):  # The crown is cut or broken off.
            level = u(max(tooth.floor, -3) - 3 * draw.chance(0.15), max(tooth.roof, 0) + 1)
            self.below_cut = inside(Z - level + normal(0.2) * X + normal(0.2) * Y + u(0, 2) * self.rough)
        elif draw.chance(0.14):  # The crown breaks along a slanting plane.
            self.below_cut = inside(Z - u(2, 6) + normal(0.7) * X + normal(0.7) * Y + 2 * self.rough)
        if draw.chance(0.17):  # Caries removes a ball of tissue, often under intact enamel.
            spared = (1 - self.pulp) * (1 - self.filling) * (1 - tooth.enamel * draw.chance(0.4))
            self.kept *= 1 - self.ball(-1, self.form.height) * spared
        if draw.chance(0.06):  # The root's apex is broken off.
            self.kept *= inside(u(-12, -7) - Z + normal(0.4) * X + self.rough)
        if draw.chance(0.13):
            self.crack()


def enclosed_by(hard: Field) -> Field:
    """Returns the region that a ball of radius 5.6 mm cannot reach from outside the hard tissue.

    The pulp is cut off at that region's boundary, at an apex or a cavity.
    """
    radius, margin = 14, 15  # Both lengths are in blocks of two voxels.
    blocks = ndimage.maximum_filter(hard, 2, origin=-1)[::2, ::2, ::2] > 0.6
    reached = ndimage.distance_transform_edt(~np.pad(blocks, margin)) > radius
    depth = (
        ndimage.distance_transform_edt(~reached)[(slice(margin, -margin),) * 3].astype(np.float32) - radius
    )
    fine = ndimage.uniform_filter(depth.repeat(2, 0).repeat(2, 1).repeat(2, 2)[: GRID[0]], 3)
    return ramp(2 * fine - 0.7)


def specimen(rng: np.random.Generator) -> NDArray[np.uint8]:
    """Draws one tooth, centred along z, and returns its tissue fractions [tissue, z, y, x] from 0 to 255.

    The tissues are enamel, dentine, pulp and filling.
    """
    draw = Draw(rng)
    tooth = draw_tooth(draw)
    treatment = Treatment(draw, tooth)
    treatment.restore()
    treatment.add_overhang()
    # Roots are mostly sawn off in order to study their fillings.
    is_sawn = draw.chance(0.22)
    treatment.treat_roots(0.45 if is_sawn else 0.22)
    treatment.damage()
    if is_sawn:
        treatment.saw()
    own = treatment.kept * (1 - treatment.filling)
    enamel = np.minimum(tooth.enamel, 1 - treatment.pulp)
    dentine = ramp(1 - enamel - treatment.pulp)
    shares = np.stack([own * enamel, own * dentine, own * treatment.pulp, treatment.kept * treatment.filling])
    shares[2] *= enclosed_by(treatment.kept - shares[2])
    shares *= treatment.below_cut  # So the pulp ends level with the cut.
    slices = np.flatnonzero(shares.any((0, 2, 3)))
    if slices.size < 15:
        return specimen(rng)
    stored: NDArray[np.uint8] = (255 * shares + 0.5).astype(np.uint8)
    return np.roll(stored, int(GRID[0] - slices[0] - slices[-1]) // 2, axis=1)
