"""Draws docs/labels.png, which shows the default phantoms beside gpuseg's labels for them."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import imread
from scans import Volume, gpuseg, label, load


def fullest_slice(labels: Volume, axis: int) -> tuple[slice | int, ...]:
    """Returns the index of the slice along `axis` with the most voxels of label 3, cropped to the labels."""
    places = np.argwhere(labels)
    box: list[slice | int] = [
        slice(max(low - 6, 0), high + 7) for low, high in zip(places.min(0), places.max(0), strict=True)
    ]
    box[axis] = int(np.bincount(np.argwhere(labels == 3)[:, axis]).argmax())
    return tuple(box)


def main() -> None:
    pictures = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for job, axis in (("tooth", 1), ("brain", 2)):
            gpuseg("phantom", job, "-o", folder)
            scan, labels = load(folder / f"{job}.nii.gz"), label(job, folder / f"{job}.nii.gz")
            with open(folder / f"results/{job}_dseg.tsv") as table:
                colours = ["black", *(row["color"] for row in csv.DictReader(table, delimiter="\t"))]
            cut = fullest_slice(labels, axis)
            greys = np.rot90(scan[cut])
            pictures.append(
                np.dstack(
                    [
                        np.clip(
                            (greys - np.percentile(greys, 5)) / np.ptp(np.percentile(greys, [5, 99.9])), 0, 1
                        )
                    ]
                    * 3
                )
            )
            pictures.append(ListedColormap(colours)(np.rot90(labels[cut])))
        pictures.insert(2, imread(folder / "results/tooth_shaded.png"))
    widths = [picture.shape[1] / picture.shape[0] for picture in pictures]
    figure = Figure((3 * sum(widths), 3), facecolor="black")
    for axes, picture in zip(figure.subplots(1, len(pictures), width_ratios=widths), pictures, strict=True):
        axes.imshow(picture, interpolation="nearest")
        axes.axis("off")
    figure.subplots_adjust(0.01, 0.02, 0.99, 0.98, 0.02)
    figure.savefig(Path(__file__).parents[1] / "docs/labels.png", dpi=90)


if __name__ == "__main__":
    main()
