"""Compares the PCNN with a threshold and with hysteresis, on a Hessian filter of faint cracks and canals.

./dev study linking

Each method's parameters are chosen on one set of noisy blocks of dentine, and scored on another.
"""

import importlib
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scans import PROGRAM
from scipy import ndimage as ndi

sys.path.append(str(PROGRAM.parent / "site"))
gpuseg: Any = importlib.import_module("gpuseg")

SIDE, BLUR, SIGMA, NOISE = 64, 0.8, 1.5, 0.12
TOUCHING = np.ones((3, 3, 3), bool)
Method = Callable[[np.ndarray], np.ndarray]


def block(kind: str, width: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the response in units of its noise, and each voxel's distance from the crack or canal."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.standard_normal((3, 3)))[0]
    u, v, w = np.tensordot(axes, np.indices((SIDE,) * 3) - SIDE / 2, 1)
    u = u + 1.5 * np.sin(w / 9 + rng.uniform(0, 6))
    spread = np.hypot(BLUR, width / 4)
    if kind == "crack":
        distance, depth = np.abs(u), width / (np.sqrt(2 * np.pi) * spread)
    else:
        distance, depth = np.hypot(u, v), width**2 / (8 * spread**2)
    voxels = 1 - depth * np.exp(-0.5 * (distance / spread) ** 2) + NOISE * rng.standard_normal(u.shape)
    slopes = np.gradient(ndi.gaussian_filter(voxels, SIGMA))
    hessian = np.moveaxis(np.array([np.gradient(slope) for slope in slopes]), (0, 1), (-2, -1))
    # A dark sheet has one high eigenvalue, and a dark tube has two.
    response = np.linalg.eigvalsh(hessian)[..., 2 if kind == "crack" else 1]
    inner = (slice(4, -4),) * 3
    response, distance = response[inner], distance[inner]
    background = response[distance > 5]
    return (response - background.mean()) / background.std(), distance


def hysteresis(response: np.ndarray, low: float, high: float) -> np.ndarray:
    pieces, _ = ndi.label(response > low, TOUCHING)
    return np.isin(pieces, pieces[response > high])


def linked(response: np.ndarray, beta: float, feeding: float, level: int) -> np.ndarray:
    stimulus = (response * 255 / 6).clip(0, 255).astype(np.uint8)
    # The PCNN scales each slice by its most active neuron, so each slice gets one that is fully stimulated.
    stimulus = np.pad(stimulus, ((0, 3), (0, 0), (0, 0)), constant_values=255)
    return np.asarray(gpuseg.pcnn(stimulus, beta=beta, gains=(feeding, 1, 0.2), levels=32)[:-3] > level)


def variants(method: str) -> Iterator[Method]:
    limits = np.arange(1, 4.1, 0.25)
    if method == "Threshold":
        yield from (lambda r, low=low: r > low for low in limits)
    elif method == "Hysteresis":
        for low, step in itertools.product(limits, (1, 2)):
            yield partial(hysteresis, low=low, high=low + step)
    else:
        for beta, feeding, level in itertools.product((0.05, 0.2, 0.8), (0.1, 0.5), range(3, 20, 2)):
            yield partial(linked, beta=beta, feeding=feeding, level=level)


def score(method: Method, blocks: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Returns the mean F1 score. Every method's specks of under 30 voxels are removed first."""
    scores = []
    for response, distance in blocks:
        pieces, _ = ndi.label(method(response), TOUCHING)
        found = (pieces > 0) & (np.bincount(pieces.ravel()) >= 30)[pieces]
        recall = found[distance < 0.5].mean()
        precision = np.count_nonzero(found & (distance < 2.5)) / max(found.sum(), 1)
        scores.append(2 * recall * precision / max(recall + precision, 1e-9))
    return float(np.mean(scores))


def main() -> None:
    methods = ("Threshold", "Hysteresis", "PCNN")
    print("| F1 score | " + " | ".join(methods) + " |")
    print("| --- " * 4 + "|")
    for kind, width in (("crack", 0.15), ("crack", 0.25), ("crack", 0.5), ("canal", 1), ("canal", 1.3)):
        tuning, scoring = ([block(kind, width, seed) for seed in seeds] for seeds in (range(3), range(3, 9)))
        best = (max(variants(method), key=lambda variant: score(variant, tuning)) for method in methods)
        print(
            f"| A {kind} of width {width} | "
            + " | ".join(f"{score(each, scoring):.3f}" for each in best)
            + " |"
        )


if __name__ == "__main__":
    main()
