"""Places teeth in a scanner, with the things around them. Attenuations are multiples of dentine's."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from training.batch import Batch, Value, norm, ramp
from training.tooth.anatomy import VOXEL_MM


class Scene:
    """A batch of posed teeth, and the attenuation of their surroundings.

    `z`, `y` and `x` are in mm from the first tooth's centre. `shares` [scan, tissue, z, y, x] holds the
    fraction of each voxel that each tissue fills.
    """

    def __init__(self, batch: Batch, specimens: Tensor, search: bool) -> None:
        self.batch, self.search = batch, search
        self.voxel = batch.log_uniform(0.25, 1.1) if search else batch.log_uniform(0.16, 0.35)
        scatter = 0.14 if search else 0.05
        self.z, self.y, self.x = (
            (axis + side * batch.normal(scatter)) * self.voxel
            for axis, side in zip(batch.axes(), batch.shape, strict=True)
        )
        self.toothless = batch.chance(0.05)
        self.shares = self.posed_teeth(specimens) * ~self.toothless[:, None]
        self.tooth = self.shares.sum(1)
        self.reach = (
            (self.z.abs() * (self.tooth.amax((2, 3), keepdim=True) > 0.5)).amax(1, keepdim=True).clamp(min=3)
        )
        self.surroundings = torch.zeros_like(self.tooth)
        self.medium = self.add_liquid()
        self.add_mount(0.75)
        self.add_mount(0.2)
        self.add_remains()
        self.add_stand()
        for probability in (0.15, 0.08, 0.08):
            self.add_rod(probability)
        self.add_other_object()

    def zoom_for(self, sources: Tensor) -> Tensor:
        """Returns how much to enlarge each specimen, since the pipeline gives a thin one smaller cells."""
        solid = sources.sum(1)
        surface = norm(*torch.gradient(solid, dim=(1, 2, 3))).sum((1, 2, 3), keepdim=True)
        thickness_mm = VOXEL_MM * solid.sum((1, 2, 3), keepdim=True) / (surface + 1)
        power = self.batch.uniform(0.5, 1.3) * self.batch.chance(0.8)
        zoom = (1.05 / thickness_mm).clamp(1, 3) ** power
        # The search's cells divide up the matter, so a small piece that is scanned alone looks large there.
        alone = (zoom > 1.3) & self.batch.chance(0.7)
        return zoom * torch.where(alone, self.batch.log_uniform(1, 4 if self.search else 1.4), 1)

    def posed(self, sources: Tensor, at: list[Tensor]) -> Tensor:
        batch = self.batch
        tilt = batch.either(
            0.35, batch.uniform(-1, 1).acos(), batch.normal(0.2) + math.pi * batch.chance(0.5)
        )
        distortion = torch.eye(3, device=batch.device) + 0.06 * torch.randn(
            batch.count, 3, 3, device=batch.device
        )
        return batch.resampled(sources, distortion @ batch.rotations(tilt) / VOXEL_MM, at)

    def posed_teeth(self, specimens: Tensor) -> Tensor:
        """Returns the tissue fractions of a posed tooth and of any neighbours, which may touch it."""
        batch, sources = self.batch, specimens / 255
        zoom = self.zoom_for(sources)
        if self.search:
            pooled = functional.avg_pool3d(sources, 3, stride=1, padding=1)
            sources = torch.where(zoom[:, None] < 2, pooled, sources)
        warp = batch.uniform(0, 0.3)
        y, x = self.y + warp * batch.field(24), self.x + warp * batch.field(24)
        shares = self.posed(sources, [axis / zoom for axis in (self.z, y, x)])
        # Enlarging blurs the tissues' edges, so they are sharpened again.
        powers = torch.cat([ramp(1 - shares.sum(1, keepdim=True)), shares], 1) ** zoom[:, None].clamp(max=3)
        shares = powers[:, 1:] / powers.sum(1, keepdim=True)
        crowded = batch.chance(0.4 if self.search else 0.18)
        for neighbour in range(3 if self.search else 1):
            angle, distance = batch.uniform(0, math.tau), batch.uniform(8, 25 if self.search else 13)
            at = [self.z + batch.normal(3), y + distance * angle.sin(), x + distance * angle.cos()]
            room = ramp(1 - 4 * batch.blur(shares.sum(1), 0.6)) * crowded
            shares += self.posed(sources.roll(neighbour + 1, 0), at) * room[:, None]
        return shares

    def paint(self, distance: Tensor, attenuation: Value, present: Tensor) -> None:
        self.surroundings += ramp(0.5 - distance / self.voxel) * present * (attenuation - self.surroundings)

    def texture(self, period_mm: float) -> Tensor:
        return self.batch.field(max(period_mm / (0.55 if self.search else 0.24), 1.5))

    def near_tooth(self, low_mm: float, high_mm: float) -> Tensor:
        return self.batch.blur(self.tooth, self.batch.uniform(low_mm, high_mm) / self.voxel)

    def radius(self, scatter_mm: float) -> Tensor:
        return norm(self.y - self.batch.normal(scatter_mm), self.x - self.batch.normal(scatter_mm))

    def add_liquid(self) -> Tensor:
        """Adds a tube that may hold liquid, or a medium that fills the scan. Returns the liquid's
        attenuation.
        """
        u, tubed = self.batch.uniform, self.batch.chance(0.3)
        medium = u(0.1, 0.6) * torch.where(tubed, self.batch.chance(0.5), self.batch.chance(0.1))
        self.surroundings += medium * ~tubed
        wall = self.radius(1.5) - u(5, 25 if self.search else 14)
        self.paint(torch.maximum(wall, self.z * self.batch.sign() - u(0, 30)), medium, tubed)
        self.paint(wall.abs() - u(0.15, 0.9), u(0.1, 0.8), tubed)
        return medium

    def add_mount(self, probability: float) -> None:
        """Adds a lump or a block of wax, putty or resin around one end, with bubbles or a loose fit."""
        batch, u = self.batch, self.batch.uniform
        half_length, half_width = u(4, 16), u(4, 22 if self.search else 13)
        along = self.z * batch.sign() - (self.reach + half_length - u(0, 1) ** 1.5 * 1.7 * self.reach - 1)
        lump = (norm(along / half_length, self.radius(2) / half_width) - 1) * torch.minimum(
            half_length, half_width
        )
        lump = lump + u(0, 1) * self.texture(7) + u(0, 0.4) * (grain := self.texture(2.5))
        shape = batch.either(0.7, lump, torch.maximum(along.abs() - half_length, self.radius(1) - half_width))
        fine = self.texture(1.2)
        shape = torch.maximum(shape, (batch.either(0.5, grain, fine) - u(1, 4)) * 1.5)
        shape = batch.either(0.3, torch.maximum(shape, 4 * self.near_tooth(0.3, 0.8) - 1 + grain), shape)
        attenuation = batch.either(0.6, u(0.08, 0.45), u(0.4, 0.78)) * (1 + u(0, 0.08) * fine.flip(1))
        self.paint(shape, attenuation, batch.chance(probability))

    def add_remains(self) -> None:
        """Adds soft tissue and chips of bone in the tooth's hollows, or a whole socket of spongy bone."""
        batch, u = self.batch, self.batch.uniform
        hollows, fine, coarse = self.near_tooth(0.8, 1.6), self.texture(1.1), self.texture(2.5)
        ligament = (self.near_tooth(0.25, 0.35) - u(0.1, 0.3)) * 2
        soiled = batch.chance(0.5)
        self.paint(4 * (u(0.2, 0.55) - hollows) + u(0, 0.5) * coarse, u(0.1, 0.55), soiled)
        chips = torch.maximum(4 * (u(0.35, 0.55) - hollows) + 0.5 * fine, ligament)
        self.paint(chips, u(0.5, 0.95), soiled & batch.chance(0.5))

        in_bone = batch.chance(0.06)
        jaw = torch.maximum(self.y.abs() - u(5, 9), self.z * batch.sign() - u(-3, 2)) + 0.4 * coarse
        spongy = torch.minimum(
            0.4 * (fine - u(-0.8, 0.8)), torch.minimum(-jaw - u(0.5, 2), 3 * (0.15 - hollows))
        )
        self.paint(jaw, u(0.1, 0.4), in_bone)
        self.paint(torch.maximum(torch.maximum(jaw, spongy), ligament), u(0.65, 1.05), in_bone)

    def add_stand(self) -> None:
        """Adds grains of grit, and a dense post that runs from a plate to one end of the tooth."""
        batch, u = self.batch, self.batch.uniform
        height = self.z * batch.sign()
        top = torch.where(self.tooth.amax((2, 3), keepdim=True) > 0.5, height, 0).amax(1, keepdim=True)
        tip = (self.tooth * (height > top - 1)).sum(1, keepdim=True) + 1e-9
        y, x = (
            axis - (tip * axis).sum((2, 3), keepdim=True) / tip.sum((2, 3), keepdim=True)
            for axis in (self.y, self.x)
        )
        beyond, off_axis = height - top, norm(y - batch.normal(0.6), x - batch.normal(0.6))
        post = torch.maximum(off_axis - batch.log_uniform(0.6, 3), -beyond - u(0, 2.5))
        plate = torch.maximum(torch.maximum(u(0, 4) - beyond, beyond - u(4.5, 8)), self.radius(1) - u(6, 30))
        dense = batch.either(0.7, u(0.45, 0.95), batch.log_uniform(0.95, 5))
        self.paint(torch.minimum(post, plate), dense, batch.chance(0.22))
        self.paint((u(3.4, 4.2) - self.texture(0.8)) * 2, u(0.5, 2.5), batch.chance(0.3))

    def add_rod(self, probability: float) -> None:
        """Adds a pin, a screw or a calibration rod that stands beside the tooth."""
        batch, u = self.batch, self.batch.uniform
        radius, angle = batch.log_uniform(0.4, 3), u(0, math.tau)
        distance = radius + u(4.5, 20 if self.search else 9)
        y = self.y - distance * angle.sin() + batch.normal(0.1) * self.z
        x = self.x - distance * angle.cos() + batch.normal(0.1) * self.z
        rod = torch.maximum(norm(y, x) - radius, (self.z + batch.normal(6)).abs() - u(3, 25))
        clear = torch.maximum(rod, 8 * self.near_tooth(0.3, 0.6) - 0.5)
        self.paint(clear, batch.log_uniform(0.7, 7), batch.chance(probability))

    def add_other_object(self) -> None:
        """Adds a porous, grainy or hollow object of any size to the scans that have no tooth."""
        batch, u = self.batch, self.batch.uniform
        half_length, half_width = u(15, 55) * self.voxel, u(10, 35) * self.voxel
        ellipsoid = (norm(self.z / half_length, self.radius(0.5) / half_width) - 1) * half_width
        cylinder = torch.maximum(self.z.abs() - half_length, self.radius(0.5) - half_width)
        shape = batch.either(0.6, ellipsoid, cylinder) + u(0, 1.5) * self.voxel * batch.field(14)
        pores, grains = (batch.either(0.5, batch.field(2.5), batch.field(6)) for _ in range(2))
        matter = 1 + batch.chance(0.5) * u(0.2, 1.2) * ramp(3 * (grains - u(0.3, 1.8)))
        matter = matter * (1 - u(0.4, 1) * ramp(3 * (pores - u(-0.6, 1.5))))
        core = batch.chance(0.3) * ramp(-shape / self.voxel - u(1.5, 5))
        self.paint(shape, matter + core * (u(0, 0.6) * (1 + u(0, 0.2) * grains) - matter), self.toothless)
