"""Writes T1 scans of synthetic heads, and their labels, for the built-in perceptron to learn from."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from nibabel.nifti1 import Nifti1Image
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from training.batch import Batch, ramp
from training.draw import Draw
from training.head.anatomy import specimen
from training.head.contrast import draw_contrast
from training.head.scanner import Scanner
from training.head.space import CLASS_OF_CODE, CLASSES, GRID, SHADES, Material, code_of
from training.head.templates import templates

SHAPE = (168, 204, 168)  # A scan has this size in voxels of 1 mm.
FIRST_SEED = 1 << 20  # Seeds start beyond those that the U-Net's training uses.
COARSE_VOXELS = (
    (1, 1, 3),
    (1, 3, 1),
    (1, 1.5, 1),
    (1.5, 1.5, 1.5),
    (1.2, 1, 1),
    (3, 3, 3),
    (1, 1, 4),
    (1.2, 1.2, 1.2),
)
STORED_WHITE = 3000


def tissue_tones(white_from: float) -> Tensor:
    """Returns each voxel code's tone, from 1 for CSF to 3 for white matter, which rounds to its label.

    Under the cortex, white matter begins at the tone `white_from`.
    """
    tones = np.tile(np.linspace(1, 3, SHADES), (len(Material) + 1, 1))
    bounds: dict[int, tuple[float, float]] = {
        Material.CORTEX: (1.55, 3),
        Material.CEREBELLUM: (1.55, 2.45),
        Material.WHITE: (2.55, 3),
        Material.LESION: (3, 3),
        Material.BRAINSTEM: (1.55, 3),
        Material.DEEP_GREY: (1.55, 2),
        Material.CSF: (1, 1.45),
        Material.VENTRICLE: (1, 1.45),
    }
    tones[Material.CORTEX] = np.interp(tones[0], [1, 2, white_from, 2.5], [1, 2, 2.5, 2.6])
    tones[Material.WHITE] += 2.5 - white_from
    for material, row in enumerate(tones):
        row[:] = row.clip(*bounds.get(material, (1, 1)))
    return torch.from_numpy(tones.ravel()).float()


def ideal_tones() -> Tensor:
    """Returns each voxel code's tone, from 1 for CSF to 3 for white matter, judged by its shade alone."""
    tones = np.ones((len(Material) + 1, SHADES))
    tones[Material.CSF : Material.LESION] = np.linspace(1, 3, SHADES)
    tones[Material.LESION] = 3
    return torch.from_numpy(tones.ravel()).float()


class Head:
    """One synthetic head, which is posed once on a 1 mm grid and then scanned several times."""

    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        self.draw = Draw(np.random.default_rng(seed))
        self.codes = torch.from_numpy(specimen(self.draw.rng, own_folds=self.draw.chance(0.4)))
        self.batch = Batch(1, SHAPE, self.codes.device)
        self.scanner = Scanner(self.batch, 1.0, scatter_mm=2, tilt_degrees=5)
        places = self.scanner.places(self.codes[None])
        self.grid = torch.stack(
            [2 * place / (side - 1) - 1 for place, side in zip(places, GRID, strict=True)][::-1], -1
        )
        self.ideal_tone = self.sampled(ideal_tones())
        self.inside = self.sampled(torch.from_numpy(CLASS_OF_CODE > 0)) > 0.5
        # A deep nucleus fades into white matter, so its label reaches a little beyond its edge.
        deep = self.sampled(torch.from_numpy(CLASSES.index("deep-grey") == CLASS_OF_CODE))
        self.deep = self.batch.blur(deep, 0.9)

    def labels(self, voxel_mm: tuple[float, ...]) -> Tensor:
        """Returns the true labels at 1 mm, for a scan that will have voxels of `voxel_mm`.

        Thin blades of white matter never fill a large voxel, so white matter then begins at a darker tone.
        """
        tones = tissue_tones(2.49 - 0.11 * min((math.prod(voxel_mm) - 1) / 7, 1))
        tone, grey = self.sampled(tones), self.sampled(tones.round() == 2)
        # Where white matter meets CSF, the tones pass through grey matter's although there is none.
        labels = torch.where(grey > 0.2, tone.round(), 1 + 2 * (tone > 2)) * self.inside
        return torch.where((self.deep > 0.2) & (labels == 3), 2, labels)

    def sampled(self, by_code: Tensor) -> Tensor:
        volume = by_code.float()[self.codes.int()][None, None]
        return functional.grid_sample(volume, self.grid, padding_mode="border", align_corners=True)[:, 0]

    def ideal_scan(self) -> tuple[Tensor, Tensor]:
        """Returns an idealised image of three uniform tissues with partial volumes, and its labels."""
        contrast = draw_contrast(self.draw, t1=True)
        csf, grey = (
            float(contrast[code_of(Material.CSF)]),
            float(contrast[code_of(Material.CORTEX, 7) :][:2].mean()),
        )
        sharpness = self.draw.uniform(1, 2.2)
        shares = [ramp((self.ideal_tone - boundary) * sharpness + 0.5) for boundary in (1.5, 2.5)]
        # Membranes brighten the CSF a little.
        shares[0] += (1 - shares[0]) * self.draw.uniform(0, 0.2) * ramp(self.ideal_tone * 4 - 4)
        brain = csf + (grey - csf) * shares[0] + (1 - grey) * shares[1]
        image = torch.where(self.inside, brain, self.sampled(torch.from_numpy(contrast)))
        image = self.batch.blur(image, self.draw.uniform(0.2, 0.55))
        labels = self.ideal_tone.round() * self.inside
        image *= (self.draw.uniform(0, 0.12) * self.scanner.field(130)).exp()
        return image, torch.where((self.deep > 0.6) & (labels == 3) & (self.ideal_tone < 2.8), 2, labels)

    def real_scan(self, voxel_mm: tuple[float, ...]) -> tuple[Tensor, Tensor]:
        """Returns a realistic image, whose tissues vary in brightness from place to place, and its labels."""
        u = self.draw.uniform
        image = self.sampled(torch.from_numpy(draw_contrast(self.draw, t1=True)))
        tone = self.ideal_tone
        cortex = self.inside * ramp(tone - 1) * ramp(3 - tone)
        image *= (
            1
            + u(0.008, 0.03) * self.scanner.field(u(12, 25))
            + u(0, 0.07) * cortex * self.scanner.field(u(12, 40))
        )
        return self.scanner.biased(self.batch.blur(image, u(0.1, 0.8))), self.labels(voxel_mm)

    def scan(self, voxel_mm: tuple[float, ...], ideal: bool) -> tuple[Tensor, Tensor]:
        """Returns a noisy scan and its labels, which are 1 for CSF, 2 for grey and 3 for white matter."""
        draw, u = self.draw, self.draw.uniform
        image, labels = self.ideal_scan() if ideal else self.real_scan(voxel_mm)
        shares = torch.stack([labels == label for label in range(4)], 1).float()
        shape = [round(side / mm) for side, mm in zip(SHAPE, voxel_mm, strict=True)]
        mode = "nearest-exact" if voxel_mm == (2, 2, 2) and draw.chance(0.4) else "area"
        image, shares = (
            functional.interpolate(volume, shape, mode=mode)[0] for volume in (image[None], shares)
        )
        labels, deviation = (
            shares.argmax(0),
            0.12 * u(0, 1) ** (2 if ideal else 1.2 if mode == "area" else 0.5),
        )
        image = (image[0] + deviation * torch.randn(shape)).hypot(deviation * torch.randn(shape))
        if draw.chance(0.4):  # Some scans are skull-stripped, with or without the CSF around the brain.
            near = functional.avg_pool3d((labels > 1).float()[None], 3, stride=1, padding=1)[0] > u(0.05, 0.4)
            labels = (
                labels
                if draw.chance(0.6)
                else labels * torch.from_numpy(ndimage.binary_fill_holes(near.numpy()))
            )
            image = image * (labels > 0)
        return image, labels


def write_scans(folder: Path, number: int) -> None:
    torch.set_num_threads(1)
    head = Head(FIRST_SEED + number)
    coarse = COARSE_VOXELS[number % len(COARSE_VOXELS)]
    for kind, voxel_mm in enumerate(((1, 1, 1), (1, 1, 1), (1, 1, 1), (2, 2, 2), (2, 2, 2), coarse)):
        image, labels = head.scan(voxel_mm, ideal=kind < 1 + number % 2)
        for ending, voxels in (
            ("scan", (image * STORED_WHITE).clamp(0, 32767).short()),
            ("labels", labels.byte()),
        ):
            Nifti1Image(voxels.numpy(), np.diag([*voxel_mm, 1])).to_filename(
                folder / f"{number:03}-{kind}_{ending}.nii"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--heads", type=int, default=32)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    templates()
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_scans, options.folder), range(options.heads)))


if __name__ == "__main__":
    main()
