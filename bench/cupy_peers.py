"""Times GFRLS, the PCNN and spatial entropy as a CuPy user would write them, on gpuseg-bench's volumes.

The three use single precision, CuPy's own filters, and fused element-wise steps, and their data stays on the
GPU. Each result is checked against gpuseg's before it is timed. With --numpy the same code runs on the CPU,
as a check only.
"""

import argparse
import importlib
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any  # An array belongs to either CuPy or NumPy.


class Peers:
    def __init__(self, on_gpu: bool) -> None:
        self.xp = xp = importlib.import_module("cupy" if on_gpu else "numpy")
        self.ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
        fuse = xp.fuse() if on_gpu else lambda function: function

        def ends_inside(phi: Array, gx: Array, gy: Array, gz: Array, pressure: Array) -> Array:
            return phi + pressure * xp.sqrt(gx * gx + gy * gy + gz * gz) > 0

        def charge(f: Array, link: Array, theta: Array, s: Array, coupled: Array, y: Array) -> Array:
            f = math.exp(-0.7) * f + s + 0.1 * coupled
            link = math.exp(-1) * link + coupled
            theta = math.exp(-1) * theta + 0.2 * y
            return f, link, theta, f * (1 + 0.2 * link) - theta

        def fire(xi: Array, peak: Array) -> Array:
            return xp.minimum(xp.maximum(xp.ceil(8 * xi / peak - 1e-4), 1), 8) / 8

        def exponent(grey: Array, mean: Array, variance: Array) -> Array:
            return -(grey - mean) * (grey - mean) / (2 * variance)

        self.ends_inside, self.charge, self.fire, self.exponent = map(
            fuse, (ends_inside, charge, fire, exponent)
        )

    def gfrls(self, image: Array, inside: Array) -> Array:
        xp = self.xp
        count, within, total = int(inside.sum()), int((image * inside).sum()), int(image.sum())
        level = math.floor((within / count + (total - within) / (image.size - count)) / 2) + 0.5
        phi = xp.pad(inside, 1, mode="edge").astype("float32") * 2 - 1
        for axis in range(3):
            phi = self.ndimage.correlate1d(
                phi, xp.array([1, 4, 6, 4, 1], "float32") / 16, axis, mode="nearest"
            )
        deviation = image.astype("float32") - level
        mid = slice(1, -1)
        across = phi[mid, mid, 2:] - phi[mid, mid, :-2], phi[mid, 2:, mid] - phi[mid, :-2, mid]
        along_z = phi[2:, mid, mid] - phi[:-2, mid, mid]
        return self.ends_inside(
            phi[mid, mid, mid], *across, along_z, deviation * (12.5 / abs(deviation).max())
        )

    def pcnn(self, image: Array) -> Array:
        weights = self.xp.array([[[0.07, 0.1, 0.07], [0.1, 0, 0.1], [0.07, 0.1, 0.07]]], "float32")
        stimulus = image.astype("float32") / 255
        f = link = theta = y = self.xp.zeros_like(stimulus)
        for _ in range(6):
            coupled = self.ndimage.correlate(y, weights, mode="nearest")
            f, link, theta, xi = self.charge(f, link, theta, stimulus, coupled, y)
            y = self.fire(xi, self.xp.maximum(xi.max(axis=(1, 2), keepdims=True), 1e-6))
        return y * 8

    def entropy(self, image: Array) -> Array:
        """Computes spatial entropy in slabs, since all of a volume's windows would not fit in memory."""
        xp, side = self.xp, len(image)
        padded = xp.pad(image, 1).astype("float32")
        out = xp.zeros((3, *image.shape), "uint8")
        for first in range(0, side, 32):
            last = min(first + 32, side)
            shifted = [
                padded[first + z : last + z, y : side + y, x : side + x] for z, y, x in np.ndindex(3, 3, 3)
            ]
            out[:, first:last] = self.window_entropies(xp.stack(shifted)) * (image[first:last] > 0)
        return out

    def window_entropies(self, greys: Array) -> Array:
        xp = self.xp
        centres: list[Array] = [48.0, 128.0, 192.0]
        for _ in range(3):
            low, high = (centres[0] + centres[1]) / 2, (centres[1] + centres[2]) / 2
            members = [(greys > 0) & (greys <= low), (greys > low) & (greys <= high), greys > high]
            counts = [member.sum(0, dtype="float32") for member in members]
            means = [(greys * m).sum(0) / xp.maximum(n, 1) for m, n in zip(members, counts, strict=True)]
            centres = [xp.where(n > 0, xp.rint(m), c) for n, m, c in zip(counts, means, centres, strict=True)]
        steps = []
        for member, count, mean in zip(members, counts, means, strict=True):
            variance = (xp.square(greys - mean) * member).sum(0) / xp.maximum(count, 1)
            exponent = self.exponent(greys, mean, xp.maximum(variance, 1e-6)) * member
            density = xp.exp(exponent) * member
            total = density.sum(0) + (count == 0)
            steps.append(xp.rint(48 / math.log(2) * (xp.log(total) - (density * exponent).sum(0) / total)))
        return xp.stack(steps)


def median_seconds(work: Callable[..., Array], inputs: Array, wait: Callable[[], None]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work(*inputs)
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as given to gpuseg-bench --peers")
    parser.add_argument("--numpy", action="store_true")
    options = parser.parse_args()
    peers = Peers(not options.numpy)
    side = round((options.folder / "pcnn.in").stat().st_size ** (1 / 3))
    print("| Kernel | Results that differ | CuPy | Over gpuseg's time |\n| --- | --- | --- | --- |")
    for name in ("gfrls", "pcnn", "entropy"):
        inputs = peers.xp.asarray(
            np.fromfile(options.folder / f"{name}.in", np.uint8).reshape(-1, side, side, side)
        )
        expected = peers.xp.asarray(np.fromfile(options.folder / f"{name}.out", np.uint8))
        wrong = float((getattr(peers, name)(*inputs).ravel() != expected).mean())
        if not wrong < 1e-3:
            raise SystemExit(f"{name}: {wrong:.2%} of the results differ from gpuseg's")
        if options.numpy:
            print(f"| {name} | {wrong:.4%} | not measured | not measured |")
            continue
        seconds = median_seconds(getattr(peers, name), inputs, peers.xp.cuda.Device().synchronize)
        ours = float((options.folder / f"{name}.seconds").read_text())
        print(f"| {name} | {wrong:.4%} | {1e3 * seconds:.1f} ms | {seconds / ours:.1f} |")


if __name__ == "__main__":
    main()
