"""Makes the head U-Net's training images, normalised as the brain pipeline normalises a real scan."""

import torch
from torch import Tensor

from training.batch import Batch, norm, ramp
from training.head.scanner import Scanner

SHAPE = (80, 80, 80)
CELL_MM = 2.0
CLASS_WEIGHTS = (1, 1, 1, 1, 1.6, 1.2, 1, 1.2)


def other_object(scanner: Scanner) -> Tensor:
    """Returns images of objects that are not heads, such as a phantom or a limb, made of nested shapes."""
    batch, u = scanner.batch, scanner.batch.uniform
    x, y, z = (axis / u(40, 100) for axis in scanner.axes)
    radius = norm(x, y, z * batch.chance(0.5)) + u(0, 0.12) * batch.chance(0.6) * scanner.field(40)
    patches = batch.chance(0.5) * ramp(
        3 * (batch.either(0.5, scanner.field(12), scanner.field(35)) - u(0, 1.5))
    )
    image = torch.zeros_like(radius)
    for edge in (1.0, u(0.7, 1), u(0.3, 0.95), u(0, 0.6)):
        image += ramp(0.5 + 35 * (edge - radius)) * (u(0.3, 1.4) + patches * u(-0.3, 0.6) - image)
    return image


def normalised(image: Tensor) -> Tensor:
    """Divides each image by the mean of its brighter voxels, in which outliers are capped."""

    def mean(values: Tensor, where: Tensor) -> Tensor:
        return (values * where).sum((1, 2, 3), keepdim=True) / where.sum((1, 2, 3), keepdim=True).clamp(min=1)

    sample = image[:, ::2, ::2, ::2]
    level = mean(sample, sample > sample.mean((1, 2, 3), keepdim=True))
    return image / mean(torch.minimum(sample, 1.5 * level), sample > 0.4 * level).clamp(min=0.05)


def training_scans(specimens: Tensor) -> tuple[Tensor, Tensor]:
    batch = Batch(len(specimens), SHAPE, specimens.device)
    u, scanner = batch.uniform, Scanner(batch, CELL_MM, scatter_mm=16, tilt_degrees=9)
    # Some scans are shifted down to show the neck and the face.
    scanner.axes[2] = scanner.axes[2] - batch.chance(0.2) * u(20, 110)
    image, shares = scanner.render(specimens, t1_share=0.85)
    headless = batch.chance(0.03)
    image = scanner.biased(torch.where(headless, other_object(scanner), scanner.with_tumour(image, shares)))
    thick_slices = batch.either(0.1, u(0.5, 1.1), u(0.1, 0.5))
    image = batch.blur(image, batch.either(0.03, u(0.5, 1.1), u(0.1, 0.5)), u(0.1, 0.5))
    image = batch.blur(image.transpose(1, 3), thick_slices, 0.1).transpose(1, 3)
    image = scanner.noisy(image, shares, 0.11 * u(0, 1) ** 2 + 0.003)

    stripped = batch.chance(0.25)
    kept = torch.where(stripped, scanner.kept_by_stripping(shares), 1.0)
    face = (scanner.axes[1] > u(20, 60)) & (scanner.axes[2] < u(-45, 5)) & (shares[:, 0] == 1)
    kept = kept * scanner.field_of_view() * ~(face & batch.chance(0.2))
    image = (image * kept + batch.chance(0.3) * u(0, 0.05) * (1 - kept)).clamp(min=0)
    image = normalised(image ** batch.log_uniform(0.85, 1.2)) * batch.normal(0.15).exp()

    shares *= ((kept > 0.25) & ~headless)[:, None]
    inside = shares[:, 1:].sum(1)
    shares[:, 0] = 1 - inside
    weight = 0.15 + 0.2 * image.clamp(max=1) + ramp(4 * batch.blur(inside, 2.0))
    return image, shares * weight[:, None] * shares.new_tensor(CLASS_WEIGHTS).view(1, -1, 1, 1, 1)
