"""Draws a healthy tooth from signed distances in mm. The neck is at z = 0, and the crown lies above it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from training.draw import Draw, Field, norm, oval, ramp, smooth_intersection, smooth_union

VOXEL_MM = 0.2
Z, Y, X = np.meshgrid(
    *(
        np.arange(low, high, VOXEL_MM, dtype=np.float32)
        for low, high in ((-18, 11), (-8.4, 8.4), (-8.4, 8.4))
    ),
    indexing="ij",
    sparse=True,
)
GRID = (Z.size, Y.size, X.size)
FAR = 9.0  # A shape that is absent is given this distance in mm.
FINE, COARSE = 5, 12  # Fine and coarse roughness have these periods in voxels.


def inside(distance: Field) -> Field:
    """Returns the fraction of each voxel that lies within a shape, from its signed distance in mm."""
    return ramp(0.5 - distance / VOXEL_MM)


class Root(NamedTuple):
    """A root's centre and semi-axes, as fractions of the neck's semi-axes. Each of its lobes has a canal."""

    x: float
    y: float
    a: float
    b: float
    lobes: int


@dataclass(frozen=True)
class Form:
    a: float  # The neck has the semi-axes a and b, in mm.
    b: float
    height: float  # The crown is this many mm high.
    length: float  # The roots are this many mm long.
    cusps: list[tuple[float, float]]
    roots: list[Root]


@dataclass(frozen=True)
class Tooth:
    form: Form
    surface: Field  # This is each voxel's signed distance to the tooth's surface, in mm.
    enamel: Field  # Enamel and pulp are given as the fraction of each voxel that they fill.
    pulp: Field
    roof: float  # The pulp chamber's roof and floor lie at these heights in mm.
    floor: float


def draw_form(draw: Draw) -> Form:
    u, size = draw.uniform, draw.uniform(0.9, 1.15)
    single = [Root(0, 0, 0.95, 0.95, draw.integer(1, 2))]
    kind = draw.index(0.2, 0.22, 0.58)
    if kind == 0:  # The tooth is an incisor or a canine.
        roots = [Root(0, 0, 0.95, 0.95, 1 + draw.chance(0.2))]
        return Form(u(1.6, 3.3), u(2.6, 3.9), u(7.5, 10), u(11, 17), [(0, 0)], roots)
    if kind == 1:  # The tooth is a premolar.
        roots = single if draw.chance(0.6) else [Root(0, s / 2, 0.75 * size, 0.47 * size, 1) for s in (-1, 1)]
        return Form(u(2.2, 3), u(3.3, 4.5), u(6, 8.5), u(10, 16), [(0, -0.6), (0, 0.6)], roots)
    cusps = [(i * 0.6, j * 0.6) for i in (-1, 1) for j in (-1, 1)] + [(0.8, 0.0)] * draw.chance(0.3)
    lower = [
        Root(-0.55, 0, 0.4 * size, 0.88, 2),
        Root(0.55, 0, 0.42 * size, u(0.6, 0.85), draw.integer(1, 2)),
    ]
    upper = [
        Root(-0.5, -0.35, 0.38 * size, 0.58 * size, draw.integer(1, 2)),
        Root(0.52, -0.45, 0.37 * size, 0.44 * size, 1),
        Root(draw.normal(0.15), 0.58, 0.55 * size, 0.42 * size, 1),
    ]
    four = [Root(i * 0.52, j * 0.52, 0.4 * size, 0.42 * size, 1) for i in (-1, 1) for j in (-1, 1)]
    roots = (single, lower, upper, four)[draw.index(0.07, 0.48, 0.39, 0.06)]
    return Form(u(3.7, 5), u(3.7, 5.2), u(5.5, 8), u(8, 15), cusps, roots)


def draw_roots(draw: Draw, form: Form, furcation: float) -> tuple[Field, Field, Field]:
    """Returns the signed distances to the roots, to their canals, and to a pocket between fused roots.

    The pocket is empty space, and not pulp.
    """
    u, a, b = draw.uniform, form.a, form.b
    fused = len(form.roots) > 1 and draw.chance(0.55)
    splay, convergence = (u(0, 0.35), u(0.5, 1)) if fused else (u(-0.1, 0.7), u(0, 1.3))
    fillet = u(0.6, 3) if fused else draw.log_uniform(0.1, 1.5)
    bend_x, bend_y = draw.normal(1.7), draw.normal(1.1)
    orifice = draw.log_uniform(0.13, 0.75) * (1.4 if len(form.roots) == 1 else 1)
    foramen = draw.log_uniform(0.06, 0.22) if draw.chance(0.8) else u(0.25, 0.9)
    body = canals = np.float32(FAR)
    for root in form.roots:
        t = ramp(-Z / (form.length * u(0.82, 1)))
        spread = (
            1 + (splay + draw.normal(0.15)) * 2 * t - (convergence + draw.normal(0.15)) * t**3 * (1 + splay)
        )
        hook = t ** u(4, 9)
        x = X - root.x * a * spread - bend_x * t * t - draw.normal(0.9) * hook
        y = np.abs(Y - root.y * b * spread - bend_y * t * t - draw.normal(0.6) * hook)
        # A broad root's cross-section is bent into a kidney shape.
        x = x + root.x * u(0, 0.25) * (np.minimum(y, 4) ** 2 - 2) * (root.b > 0.55)
        taper = (1 - u(0.25, 0.6) * t ** u(1, 1.8)) * np.sqrt(1 - t ** u(6, 16)) + 0.02
        beyond = FAR * (t >= 1).astype(np.float32)
        lobed = root.lobes == 2
        gap = 0.55 * root.b * b * (1 - u(0, 1) * t ** u(1, 4)) * lobed
        shape = oval(x, y - gap, root.a * a * taper, root.b * b * (0.52 if lobed else 1) * taper)
        if lobed:
            shape = smooth_union(shape, oval(x, y, root.a * a * taper * u(0.4, 1), gap + 0.05), 0.4)
        body = smooth_union(body, shape + beyond, fillet)

        radius = foramen + (orifice * u(0.7, 1.3) - foramen) * (1 - t) ** u(0.7, 1.6)
        inward = 0.45 * (1 - ramp(-Z / (furcation + 1))) ** 2
        x, gap = x + root.x * a * inward, gap * (1 - inward) * u(0.7, 1)
        flatness = u(0, 0.6 if lobed else 2.5) * (1 - t) * max(root.b * b / (root.a * a) - 0.8, 0.1)
        canal = oval(x, y - gap, radius, radius * (1 + flatness))
        if lobed and draw.chance(0.5):
            isthmus = norm(x, np.maximum(y - gap, 0)) - radius * u(0.2, 0.9) + 0.3 * ramp((t - u(0.2, 1)) * 5)
            canal = np.minimum(canal, isthmus)
        canals = np.minimum(canals, canal + beyond)
    if not fused:
        return body, canals, np.float32(FAR)
    t, top = ramp(-Z / form.length), furcation + u(-1, 0.5)
    x, y = X - bend_x * t * t, Y - bend_y * t * t - draw.normal(0.8)
    x, y = (y, x) if a < 3.3 else (x, y)
    half_length, half_width = max((form.length - top) * u(0.3, 0.5), 1), draw.log_uniform(0.2, 2)
    pocket = (
        norm(x / half_width, y / draw.log_uniform(1.5, 10), (Z + top) / half_length + 1) - 1
    ) * half_width
    return body, canals, smooth_intersection(pocket, u(0.6, 1.2) - canals, 0.4)


def draw_crown(draw: Draw, form: Form, power: float) -> tuple[Field, Field]:
    """Returns the signed distances to the crown's side and to its occlusal surface."""
    u, up = draw.uniform, ramp(Z / form.height)
    swell = np.sin(np.pi * up ** u(0.7, 1) * u(0.75, 0.95))
    chisel = 1 - u(0.6, 0.8) * up**1.5 if len(form.cusps) == 1 else 1
    side = oval(X, Y, form.a + u(0.6, 1.5) * swell, (form.b + u(0.4, 1.2) * swell) * chisel, power)
    peaks = [
        draw.normal(0.07) - norm(X / form.a - x - draw.normal(0.1), Y / form.b - y - draw.normal(0.1), 0.1)
        for x, y in form.cusps
    ]
    relief = u(1, 4.5) * np.maximum(np.max(peaks, axis=0), -0.9)
    return side, 0.8 * (Z - form.height - relief + 0.12 * draw.field(FINE, (1, *GRID[1:])))


def draw_chamber(draw: Draw, form: Form, roof: float, floor: float, power: float) -> Field:
    size = draw.uniform(0.25, 0.65)
    a, b = form.a * size, form.b * size
    taper = 1 if len(form.roots) > 1 else 1 - 0.6 * ramp(Z / floor)
    peaks = [draw.normal(0.1) - norm(X / a - 1.2 * x, Y / b - 1.2 * y) for x, y in form.cusps]
    horns = draw.uniform(1, 4.5) * (0.4 + np.max(peaks, axis=0).clip(-0.7))
    ends = np.maximum(0.6 * (Z - roof - horns), floor - Z - draw.uniform(0, 0.12) * (X * X + Y * Y))
    return smooth_intersection(oval(X, Y, a * taper, b * taper, power), ends, 0.4)


def draw_tooth(draw: Draw) -> Tooth:
    u, form = draw.uniform, draw_form(draw)
    furcation, power = u(2.5, min(6.5, 0.55 * form.length)), u(2, 3.2)
    body, canals, pocket = draw_roots(draw, form, furcation)
    side, top = draw_crown(draw, form, power)
    blend = ramp(-Z / furcation) ** u(1, 2)
    surface = smooth_intersection(side * (1 - blend) + np.minimum(body, 2.5) * blend, top, 0.8)
    surface += u(0, 0.12) * draw.field(COARSE, GRID)

    scallop = u(0, 1.6 if len(form.cusps) == 1 else 0.7) * (X * X - Y * Y) / (X * X + Y * Y + 1)
    neck = scallop + draw.normal(0.06) * X + 0.2 * draw.field(COARSE, (1, *GRID[1:]))
    thickness = u(0.6, 1.9)
    wall = thickness * ramp((Z - neck) / (form.height * u(0.45, 0.8))) ** 0.8
    core = smooth_intersection(side + wall, top + thickness * u(0.5, 1.3), 0.3)

    roof = u(-1, 0.3 * form.height + 0.5)
    floor = min(u(1.5, 3) - furcation, roof - 0.6) if len(form.roots) > 1 else -u(2, 6)
    chamber, rough = draw_chamber(draw, form, roof, floor, power), draw.field(FINE, GRID)
    canals = np.maximum(canals + u(0, 0.04) * rough, Z - roof + 0.5)
    cavity = smooth_union(chamber + u(0, 0.15) * rough, canals, 0.6)
    if draw.chance(0.15):  # Some pulp chambers hold a pulp stone.
        stone = norm(X - draw.normal(0.6), Y - draw.normal(0.6), Z - (roof + floor) / 2) - u(0.4, 1.2)
        cavity = np.maximum(cavity, -stone)
    surface = smooth_intersection(surface, -np.maximum(pocket, 0.7 - chamber), 0.4)
    pulp = inside(np.maximum(cavity, np.where(-0.6 * form.length < Z, np.maximum(surface, core) + 0.5, -FAR)))
    return Tooth(form, surface, inside(-core) * inside(neck - Z) * (1 - pulp), pulp, roof, floor)
