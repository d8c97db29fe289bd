"""The U-Net's training loop, which simulates quantisation during its last quarter."""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from training.job import Job
from training.muon import Muon
from training.network import UNet, space_to_depth

BATCH = 16
SCANS_PER_DRAW = 32
STEPS_PER_DRAW = 4  # New scans are drawn once in this many steps, so each is used twice on average.
KEPT_ANATOMIES = 256
KEPT_SCANS = 384
PEAK_RATE = 0.006
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7  # The learning rate falls to 0 over this last fraction of the steps.
QUANTISED_SHARE = 0.25
STEPS_PER_REPORT = 500


class Anatomies(Dataset):
    """An endless set of specimens. Each depends only on the seed and its index, not on the process."""

    def __init__(self, job: Job, seed: int) -> None:
        self.draw, self.seed = job.anatomy, seed

    def __len__(self) -> int:
        return 1 << 30

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return self.draw(np.random.default_rng([self.seed, index]))


def batches(job: Job, seed: int, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields endless batches of images and targets, drawn from the latest scans of the latest specimens."""
    job.prepare()
    rng = np.random.default_rng(seed)
    workers = max(len(os.sched_getaffinity(0)) - 2, 1)
    source = iter(
        DataLoader(Anatomies(job, seed), batch_size=None, num_workers=workers, collate_fn=np.asarray)
    )
    anatomies: deque[Tensor] = deque(maxlen=KEPT_ANATOMIES)
    scans: deque[tuple[Tensor, Tensor]] = deque(maxlen=KEPT_SCANS)
    for step in range(1 << 30):
        if step % job.steps_per_anatomy == 0:
            anatomies.append(torch.from_numpy(next(source)).to(device))
        if step % STEPS_PER_DRAW == 0:
            chosen = torch.stack([anatomies[i] for i in rng.integers(len(anatomies), size=SCANS_PER_DRAW)])
            images, targets = job.scans(chosen)
            scans.extend(zip(images[:, None], targets.half(), strict=True))
        picked = [scans[i] for i in rng.choice(len(scans), BATCH, replace=False)]
        order, mirrored = (
            (2 + rng.permutation(3)).tolist(),
            (2 + np.flatnonzero(rng.random(3) < 0.5)).tolist(),
        )
        if rng.random() < job.upright_share:
            order, mirrored = [2, 3, 4], [axis for axis in mirrored if axis == 2]
        images, targets = (
            torch.stack(part).flip(mirrored).permute(0, 1, *order) for part in zip(*picked, strict=True)
        )
        yield images[:, 0], targets


def loss_of(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the loss and each class's soft Dice score. The classes must be on axis 0.

    The loss is the weighted cross-entropy plus half the Dice loss.
    """
    weights = targets.sum(0)
    log_p = logits.log_softmax(0)
    p = log_p.exp()
    squares = (p * p * weights + targets * targets / weights.clamp(min=1e-6)).sum(1)
    dice = (2 * (p * targets).sum(1) + 100) / (squares + 100)
    return -(targets * log_p).sum() / weights.sum() + 0.5 * (1 - dice).mean(), dice.detach()


def train(job: Job, seed: int, steps: int, start: Path | None, model: Path, checkpoint: Path) -> None:
    """Trains a U-Net, from the weights in `start` or from random ones, and writes its model file.

    If `checkpoint` exists, the training resumes there with new scans.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    torch.manual_seed(seed)
    unet, first = UNet(len(job.classes), job.knots), 0
    if start:
        unet.load(start)
    if checkpoint.exists():
        first, state = torch.load(checkpoint, map_location="cpu")
        unet.load_state_dict(state)
    unet.to(device, memory_format=torch.channels_last_3d)
    kernels = [layer.weight for layer in unet.layers[:-1]]
    muon = Muon(kernels)
    others = [p for p in unet.parameters() if all(p is not kernel for kernel in kernels)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98))

    torch.manual_seed(seed + first)
    began, scores = time.monotonic(), []
    for step, (images, targets) in zip(
        range(first + 1, steps + 1), batches(job, seed + first, device), strict=False
    ):
        left = 1 - step / steps
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            logits = unet(images, quantised=left < QUANTISED_SHARE)
        loss, dice = loss_of(
            *(part.flatten(0, 4).T.contiguous().float() for part in (logits, space_to_depth(targets)))
        )
        unet.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(unet.parameters(), 1.0)
        rate = (PEAK_RATE / 2 if start else PEAK_RATE) * min(
            (step - first) / WARM_UP_STEPS, 1, left / DECAY_SHARE
        )
        adam.param_groups[0]["lr"] = 0.3 * rate
        muon.step(rate)
        adam.step()
        scores.append(torch.cat([loss.detach()[None], dice]))
        if step % STEPS_PER_REPORT == 0 or step == steps:
            means = zip(("loss", *job.classes), torch.stack(scores).mean(0).tolist(), strict=True)
            print(
                f"step {step}, {time.monotonic() - began:.0f} s:",
                *(f"{n} {v:.3f}" for n, v in means),
                flush=True,
            )
            scores.clear()
            torch.save((step, unet.state_dict()), checkpoint)
    model.write_bytes(unet.to_bytes())
