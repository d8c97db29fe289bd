"""Simulates MRI scans of the synthetic heads."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor

from training.batch import Batch, norm, ramp
from training.draw import Draw
from training.head.contrast import draw_contrast
from training.head.space import BRAIN_CENTRE, CLASS_OF_CODE, CLASSES, GRID, ORIGIN


class Scanner:
    """Poses and images a batch of heads. Volumes are [scan, x, y, z], with cubic voxels near MNI space."""

    def __init__(self, batch: Batch, voxel_mm: float, scatter_mm: float, tilt_degrees: float) -> None:
        self.batch, self.voxel_mm = batch, voxel_mm
        self.axes = [axis * voxel_mm + batch.normal(scatter_mm) for axis in batch.axes()]
        spins = torch.randn(batch.count, 3, 3, device=batch.device) * math.radians(tilt_degrees) / 2**0.5
        spins[:, 1, 2] *= 2.5  # Heads nod more than they turn.
        sizes = batch.uniform(0.81, 1)[..., 0] * torch.empty_like(spins[..., :1]).uniform_(0.93, 1.07)
        self.pose = torch.linalg.matrix_exp(spins - spins.mT) / sizes

    def field(self, period_mm: float) -> Tensor:
        return self.batch.field(period_mm / self.voxel_mm)

    def lookup(self, codes: Tensor, places: list[Tensor]) -> Tensor:
        """Returns the code of the voxel nearest to each place. Beyond the grid, its border repeats."""
        x, y, z = (place.round().clamp(0, side - 1).int() for place, side in zip(places, GRID, strict=True))
        index = ((x * GRID[1] + y) * GRID[2] + z).flatten(1).long()
        return codes.flatten(1).gather(1, index).long()

    def places(self, codes: Tensor) -> list[Tensor]:
        """Returns where each voxel of the scan lies in the head's grid, after a pose and a random warp.

        The warp has more fine detail in the brain than in the skull.
        """
        u, pose = self.batch.uniform, self.pose[..., None, None, None]
        places = [
            sum(pose[:, row, column] * self.axes[column] for column in range(3))
            + (BRAIN_CENTRE[row] - ORIGIN[row] + u(1, 3.5) * self.field(40))
            for row in range(3)
        ]
        inside = (self.classes_of(self.lookup(codes, places)) > 0).view_as(places[0]).float()
        freedom = 0.2 + 0.8 * ramp(2 * self.batch.blur(inside, 4 / self.voxel_mm) - 1)
        return [
            place + freedom * (u(0.2, 1.1) * self.field(8) + u(0.4, 2) * self.field(18)) for place in places
        ]

    def classes_of(self, codes: Tensor) -> Tensor:
        return torch.from_numpy(CLASS_OF_CODE).to(codes.device)[codes]

    def render(self, codes: Tensor, t1_share: float) -> tuple[Tensor, Tensor]:
        """Returns each voxel's mean brightness, and its class fractions [scan, class, …], from 8 points."""
        batch, places = self.batch, self.places(codes)
        draw = Draw(np.random.default_rng(int(torch.randint(1 << 62, ()))))
        contrasts = np.stack([draw_contrast(draw, draw.chance(t1_share)) for _ in range(batch.count)])
        brightness, classes = (
            torch.from_numpy(table).to(batch.device) for table in (contrasts, CLASS_OF_CODE)
        )
        image = torch.zeros_like(places[0]).flatten(1)
        shares = image.new_zeros(batch.count, len(CLASSES), image.shape[1])
        for corner in itertools.product((-self.voxel_mm / 3.6, self.voxel_mm / 3.6), repeat=3):
            here = self.lookup(codes, [place + step for place, step in zip(places, corner, strict=True)])
            image += brightness.gather(1, here) / 8
            shares.scatter_add_(
                1, classes[here][:, None], image.new_full((1, 1, 1), 1 / 8).expand_as(shares[:, :1])
            )
        return image.view_as(places[0]), shares.unflatten(2, batch.shape)

    def biased(self, image: Tensor) -> Tensor:
        """Multiplies an image by the coils' bias field, a bright centre and the tissues' slow variation."""
        batch, u = self.batch, self.batch.uniform
        x, y, z = (axis / 85 for axis in self.axes)
        bias = sum(batch.normal(0.14) * axis + batch.normal(0.08) * axis * axis for axis in (x, y, z))
        bias = bias + u(-0.1, 0.3) * (-3 * (x * x + y * y + z * z)).exp() + u(0, 0.08) * self.field(65)
        return image * (bias + u(0, 0.03) * self.field(11)).exp()

    def with_tumour(self, image: Tensor, shares: Tensor) -> Tensor:
        """Adds a tumour to some images.

        The true classes under it do not change, so that a tumour shows as a misfit between classes and scan.
        """
        batch, u = self.batch, self.batch.uniform
        edge = norm(*(axis - batch.normal(25) for axis in self.axes)) - u(8, 32) + u(0, 4) * self.field(16)
        brightness = u(0.15, 2) * (1 + u(0, 0.2) * self.field(7)) + u(0, 1) * batch.chance(0.3) * ramp(
            edge / 3 + 1.5
        )
        return image + batch.chance(0.08) * ramp(0.5 - edge / u(2, 6)) * (1 - shares[:, 0]) * (
            brightness - image
        )

    def noisy(self, image: Tensor, shares: Tensor, deviation: Tensor) -> Tensor:
        """Adds Rician noise. In some scans air and bone become noise around a middle grey, as in MP2RAGE."""
        batch, u = self.batch, self.batch.uniform
        floor = deviation * u(0, 2.5)
        silent = batch.chance(0.08) * ramp(1.5 - image / u(0.08, 0.2)) * shares[:, 0]
        noise = batch.white_noise()
        return (
            (image * image + floor * floor).sqrt()
            + deviation * noise
            + silent * (u(0.5, 0.75) + u(0.1, 0.35) * noise)
        )

    def kept_by_stripping(self, shares: Tensor) -> Tensor:
        """Returns the fraction of each voxel that a random brain mask, tight or loose, keeps."""
        batch, u = self.batch, self.batch.uniform
        wanted = 1 - shares[:, 0] - shares[:, 1] * batch.chance(0.6)
        near = batch.blur(wanted, 2.5 / self.voxel_mm)
        loose = near + u(0, 0.07) * self.field(12) * (wanted < 1) * (near > 0.02)
        kept = torch.maximum(
            ramp(4 * (loose - u(0.05, 0.6)) + 0.3 * (loose > 0.05)), wanted * batch.chance(0.7)
        )
        return torch.where((shares[:, 0] == 0) & batch.chance(0.6), 1.0, kept)

    def field_of_view(self) -> Tensor:
        """Returns the mask of a random field of view, which may cut the head or leave only a slab."""
        batch, u = self.batch, self.batch.uniform
        seen = torch.ones(batch.count, *batch.shape, dtype=torch.bool, device=batch.device)
        for axis, probability in zip(self.axes, (0.1, 0.05, 0.25), strict=True):
            seen &= ~(batch.chance(probability) & ((axis < u(-90, -40)) | (axis > u(45, 100))))
            seen &= ~(batch.chance(probability / 5) & ((axis - batch.normal(20)).abs() > u(12, 45)))
        return seen
