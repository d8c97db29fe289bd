"""Simulates cone-beam and micro-CT scans of teeth, normalised as in the tooth pipeline."""

import math

import torch
from torch import Tensor

from training.batch import Batch, norm, ramp
from training.tooth.scene import Scene

SHAPE = (96, 64, 64)
# This fraction of the scans imitates the coarse search for teeth, in which dentine's intensity is not known
# yet.
SEARCH_SHARE = 0.25


def lesion(scene: Scene) -> Tensor:
    """Returns the depth of decay, from 0 to 1, in a ball that starts where enamel meets dentine."""
    batch, u = scene.batch, scene.batch.uniform
    enamel, dentine, _, _ = scene.shares.unbind(1)
    # A root without enamel decays from anywhere on its surface.
    places = (enamel + 0.1 * (1 - scene.tooth)) * dentine * torch.rand_like(dentine)
    start = places == places.amax((1, 2, 3), keepdim=True)
    offsets = (
        (axis - (axis * start).sum((1, 2, 3), keepdim=True)) * u(0.75, 1.3)
        for axis in (scene.z, scene.y, scene.x)
    )
    distance = norm(*offsets) + u(0, 0.3) * scene.texture(2.5)
    return ramp((1 - distance / u(1, 3.6)) * batch.log_uniform(1.3, 6)) * batch.chance(0.35)


def attenuation(scene: Scene) -> Tensor:
    batch, u = scene.batch, scene.batch.uniform
    enamel, dentine, pulp, filling = scene.shares.unbind(1)
    depth = batch.blur(dentine + enamel, u(0.4, 1.2) / scene.voxel)
    mottle = u(0, 1) ** 2 * 0.12 * batch.either(0.5, scene.texture(3), scene.texture(7))
    mineral = 1 + mottle + u(0, 0.025) * scene.texture(1.1) + u(-0.1, 0.25) * (depth - 0.8)
    demineralised = 1 - batch.chance(0.15) * u(0.2, 0.55) * ramp(scene.texture(3) - 1.6)
    decay = lesion(scene)
    hard = dentine * mineral * (1 - u(0.35, 0.78) * decay) + u(1.35, 2.1) * enamel * (1 - u(0, 0.35) * decay)
    hard = hard * demineralised

    wet = torch.maximum(scene.medium * u(0, 1.2), u(0, 0.5) * batch.chance(0.6))
    soft = batch.either(0.25, scene.surroundings.clamp(max=0.6), wet)
    soft = soft + u(0, 0.3) * batch.chance(0.4) * ramp(0.5 - 2 * scene.texture(3)) * (1 - soft)
    # Some pulps hold air bubbles.
    soft = soft * (1 - batch.chance(0.3) * ramp(3 * (scene.texture(2.5) - u(0.3, 1.5))))
    material = batch.either(0.55, batch.log_uniform(3, 12), u(1.4, 3.2))
    material = material * (1 + batch.chance(0.3) * u(0, 1) * ramp(scene.z * batch.sign() + 0.5))
    return hard + scene.surroundings * (1 - scene.tooth) + pulp * soft + material * filling


def with_streaks(scene: Scene, image: Tensor) -> Tensor:
    """Adds streaks and shadows to slices with metal. Enamel casts faint ones in some other scans."""
    batch, u = scene.batch, scene.batch.uniform
    enamel, _, _, filling = scene.shares.unbind(1)
    filled = filling.amax((1, 2, 3), keepdim=True) > 0.5
    source = torch.where(filled, filling, enamel)
    metal = (image.amax((1, 2, 3), keepdim=True) / 6).clamp(max=1.5) * u(0.1, 1) * batch.chance(0.85)
    power = torch.where(filled, metal, u(0, 0.15) * batch.chance(0.3))
    shadow = source.sum(1, keepdim=True) + 1e-6
    shadow = shadow / shadow.sum((2, 3), keepdim=True)
    dy, dx = (axis - (shadow * axis).sum((2, 3), keepdim=True) for axis in (scene.y, scene.x))
    angles = 48
    direction = (torch.atan2(dy, dx) / math.pi % 1 * (angles - 1)).long().flatten(2).expand(-1, SHAPE[0], -1)
    profiles = Batch(batch.count, (SHAPE[0], 1, angles), batch.device)
    rays = batch.either(0.5, profiles.field(1.7), profiles.field(4.5))[:, :, 0].gather(2, direction)
    dose = ramp(source.sum((2, 3), keepdim=True) * scene.voxel**2 / 12)
    streaks = 0.7 * dose * (rays.view_as(image) + batch.normal(0.7)) / (1 + norm(dy, dx) / 3)
    halo = batch.normal(1) * batch.blur(source, 0.4, u(0.5, 1.5) / scene.voxel) * (1 - source)
    return image + power * (streaks + halo)


def imaged(scene: Scene) -> Tensor:
    """Returns a scene's image with cupping, scatter, streaks, blur, sharpening, rings, shading and noise."""
    batch, u, voxel = scene.batch, scene.batch.uniform, scene.voxel
    image = attenuation(scene)
    glow = batch.blur(image.clamp(max=2.5), batch.log_uniform(0.3, 2) / voxel, u(1, 2.5) / voxel)
    image = with_streaks(
        scene, image * (1 + u(-0.3, 0.3) * ramp(glow)) + u(0, 0.35) * batch.chance(0.6) * glow
    )
    image = batch.blur(image, (batch.log_uniform(0.04, 0.3) / voxel).clamp(min=0.4 if scene.search else 0.15))
    image += batch.chance(0.3) * u(0, 0.8) * (image - batch.blur(image, 1.2))
    ring = (scene.radius(4) / voxel).long().clamp(max=127).flatten(1)
    offsets = torch.randn(batch.count, 128, device=batch.device) ** 3
    image += batch.chance(0.2) * u(0, 0.015) * offsets.gather(1, ring).view(-1, 1, *SHAPE[1:])
    image *= 1 + u(0, 0.06) * batch.field(28) + batch.normal(0.012) * scene.z.clamp(-10, 10)
    return image + batch.log_uniform(0.003, 0.18) * batch.either(0.5, batch.white_noise(), batch.field(1.7))


def field_of_view(batch: Batch) -> Tensor:
    """Returns the mask of the U-Net's input that the scan covers. Some scans are cropped at random."""
    covered = torch.ones(batch.count, *SHAPE, dtype=torch.bool, device=batch.device)
    cropped = batch.chance(0.35)
    for axis, side in zip(batch.axes(), SHAPE, strict=True):
        outside = (axis < -side * batch.uniform(0.25, 0.6)) | (axis > side * batch.uniform(0.25, 0.6))
        covered &= ~(outside & cropped)
    return covered


def normalised(scene: Scene, image: Tensor, covered: Tensor) -> Tensor:
    """Clips an image as an 8-bit export does, and maps air to 0 and dentine to about 1."""
    batch, u = scene.batch, scene.batch.uniform
    image = image / batch.quantile(image, scene.shares[:, 1] > 0.7, 0.5, 1.0).clamp(min=0.3)
    black = batch.either(0.45, u(0, 0.45), -9.0)
    white = batch.either(0.45, u(1.05, 1.75), batch.log_uniform(1.7, 10))
    # A scan of a filling is often scaled to show the filling, and then nothing is clipped.
    filled = scene.shares[:, 3].amax((1, 2, 3), keepdim=True) > 0.5
    white = torch.where(filled & batch.chance(0.35), u(4, 14), white)
    image = torch.minimum(torch.maximum(image, black), white)
    air = batch.quantile(image, covered, 0.05, 0.0)
    image = (image - air) / (1 - air).clamp(min=0.2)
    image = image.sign() * image.abs() ** batch.either(0.3, batch.log_uniform(0.75, 1.25), 1.0)
    if scene.search:
        matter = covered & (image > u(0.08, 0.6))
        image *= 1.5 / batch.quantile(image, matter, 1 - batch.log_uniform(0.003, 0.1), 1.5).clamp(min=0.5)
    return image * batch.either(0.85, batch.normal(0.07), batch.normal(0.18)).exp() * covered


def targets(scene: Scene, image: Tensor, covered: Tensor) -> Tensor:
    """Returns each voxel's class probabilities times its weight in the loss.

    The probabilities are sharpened tissue fractions that favour thin canals. The weights are highest in the
    tooth, its pulp and its pockets.
    """
    shares = scene.shares * covered[:, None]
    outside = ramp(1 - shares.sum(1))
    near = scene.batch.blur(1 - outside, 4.0)
    weight = 0.08 + 0.5 * image.clamp(0, 0.5) + 4 * near.clamp(max=0.3) + 3 * shares[:, 2]
    weight += 12 * (near - 0.35).clamp(0, 0.3) * outside
    shares[:, 2] *= 2
    sharpened = torch.cat([outside[:, None], shares], 1) ** 2
    return sharpened * (weight / sharpened.sum(1))[:, None]


def scans(specimens: Tensor) -> tuple[Tensor, Tensor]:
    batch = Batch(len(specimens), SHAPE, specimens.device)
    scene = Scene(batch, specimens, search=float(torch.rand(())) < SEARCH_SHARE)
    covered = field_of_view(batch)
    image = normalised(scene, imaged(scene), covered)
    return image, targets(scene, image, covered)
