"""Puts a bite on a tooth from `gpuseg mesh`, solves it with CalculiX, and draws the stress in a section.

python bite.py tooth.inp [--newtons 100]
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array = NDArray[Any]
COLOURS = {"ENAMEL": "#f2f0e6", "DENTINE": "#e0b060", "PULP": "#d04050", "FILLING": "#6080c0"}


class Model:
    """Reads a deck that gpuseg wrote, whose nodes and elements are numbered in order from 1."""

    def __init__(self, path: Path) -> None:
        self.text = path.read_text()
        blocks: dict[str, list[str]] = {}
        for line in self.text.splitlines():
            if line.startswith("** Its long axis"):
                self.axis = np.array(line.split(":")[1].split(","), float)
            elif line.startswith("*") and not line.startswith("**"):
                block = blocks[line.split("SET=")[-1]] = []
            elif not line.startswith("**"):
                block.append(line)
        self.sets = {
            name: np.array(",".join(lines).split(","), float) for name, lines in blocks.items() if lines
        }
        self.nodes = self.sets["ALL_NODES"].reshape(-1, 4)[:, 1:]
        self.tissues = {
            name: self.sets[name].reshape(-1, 9).astype(int) for name in COLOURS if name in self.sets
        }
        self.elements = np.concatenate(list(self.tissues.values()))[:, 1:] - 1

    def solve(self, step: str) -> Array:
        """Solves a load step, and returns each element's mean stress, as xx, yy, zz, xy, xz and yz in MPa."""
        prints = "".join(f"*EL PRINT, ELSET={name}\nS\n" for name in self.tissues)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "job.inp").write_text(f"{self.text}*STEP\n*STATIC\n{step}{prints}*END STEP\n")
            done = subprocess.run(["ccx", "job"], cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode != 0 or "*ERROR" in done.stdout:
                raise SystemExit(f"CalculiX failed:\n{done.stdout[-2000:]}")
            rows = [line.split() for line in Path(folder, "job.dat").read_text().splitlines()]
        points = np.array([row[2:] for row in rows if row and row[0].isdigit()], float)
        return np.asarray(points.reshape(len(self.elements), -1, 6).mean(1))

    def bite(self, newtons: float) -> Array:
        """Holds the root's surface, and presses evenly on the biting surface along the tooth's axis."""
        if not {"ROOT_SURFACE", "BITING_SURFACE"} <= self.sets.keys():
            raise SystemExit("A bite needs a model with both a ROOT_SURFACE and a BITING_SURFACE.")
        force = -newtons * self.axis / len(self.sets["BITING_SURFACE"])
        loads = "".join(f"BITING_SURFACE, {i + 1}, {force[i]:.6e}\n" for i in range(3))
        return self.solve(f"*BOUNDARY\nROOT_SURFACE, 1, 3\n*CLOAD\n{loads}")


def von_mises(stress: Array) -> Array:
    normal, shear = stress[:, :3], stress[:, 3:]
    return np.asarray(np.sqrt(((normal - np.roll(normal, 1, 1)) ** 2).sum(1) / 2 + 3 * (shear**2).sum(1)))


def draw(model: Model, stress: Array, path: Path) -> None:
    """Draws the layer of elements through the tooth's centre in which it is longest and widest, crown up."""
    first = model.nodes[model.elements[0]]
    edges = first[[1, 3, 4]] - first[0]
    voxels = np.rint((model.nodes[model.elements[:, 0]] - first[0]) @ np.linalg.inv(edges)).astype(int)
    up = int(np.abs(edges @ model.axis).argmax())
    voxels[:, up] *= int(np.sign(edges[up] @ model.axis))
    voxels -= voxels.min(0)
    through, across = sorted({0, 1, 2} - {up}, key=lambda axis: voxels[:, axis].std())
    layer = voxels[:, through] == round(voxels[:, through].mean())

    def section(values: Array) -> Array:
        picture = np.full(voxels.max(0)[[up, across]] + 1, np.nan)
        picture[voxels[layer, up], voxels[layer, across]] = values[layer]
        return picture

    tissue = np.concatenate([np.full(len(rows), i) for i, rows in enumerate(model.tissues.values())])
    colours = ListedColormap([COLOURS[name] for name in model.tissues])
    figure = Figure((6.5, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(section(tissue), colours, vmin=-0.5, vmax=colours.N - 0.5, origin="lower")
    scale = PowerNorm(0.7, 0, float(np.percentile(stress, 99.5)))
    figure.colorbar(
        right.imshow(section(stress), "inferno", scale, origin="lower"), label="MPa", extend="max"
    )
    for axes, title in ((left, "Tissues"), (right, "Von Mises stress")):
        axes.set(title=title, xticks=[], yticks=[], facecolor="#c9ced6")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path, help="an .inp file from gpuseg mesh")
    parser.add_argument("--newtons", type=float, default=100)
    arguments = parser.parse_args()
    if not shutil.which("ccx"):
        raise SystemExit("This needs CalculiX's ccx, from Debian's package calculix-ccx.")
    model = Model(arguments.model)
    stress = von_mises(model.bite(arguments.newtons))
    for name, rows in model.tissues.items():
        mean, high = stress[rows[:, 0] - 1].mean(), np.percentile(stress[rows[:, 0] - 1], 99)
        print(f"{name}: von Mises stress {mean:.3g} MPa on average, and {high:.3g} at the 99th percentile")
    picture = arguments.model.with_name(f"{arguments.model.stem}_stress.png")
    draw(model, stress, picture)
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
