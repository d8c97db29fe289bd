"""The training loop, with quantisation in its last part."""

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
from training.network import UNet, to_cells

BATCH = 16
SCANS_PER_DRAW = 32
STEPS_PER_DRAW = 4  # so each scan serves twice, mirrored and transposed
KEPT_ANATOMIES = 256
KEPT_SCANS = 384
PEAK_RATE = 0.006
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7  # of the steps, over which the rate falls to 0
QUANTISED_SHARE = 0.25
STEPS_PER_REPORT = 500


class Anatomies(Dataset):
    """Each specimen depends on the seed and its index alone, whichever process draws it."""

    def __init__(self, job: Job, seed: int) -> None:
        self.draw, self.seed = job.anatomy, seed

    def __len__(self) -> int:
        return 1 << 30

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return self.draw(np.random.default_rng([self.seed, index]))


def batches(job: Job, seed: int, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Images and targets without end, drawn from the latest scans of the latest specimens."""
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
    """Weighted cross-entropy plus half the Dice loss, and each class's soft Dice. Classes are on axis 0."""
    weights = targets.sum(0)
    log_p = logits.log_softmax(0)
    p = log_p.exp()
    squares = (p * p * weights + targets * targets / weights.clamp(min=1e-6)).sum(1)
    dice = (2 * (p * targets).sum(1) + 100) / (squares + 100)
    return -(targets * log_p).sum() / weights.sum() + 0.5 * (1 - dice).mean(), dice.detach()


def train(job: Job, seed: int, steps: int, model: Path, checkpoint: Path) -> None:
    """Writes the model file. Goes on from `checkpoint` if it exists, though with other scans."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    torch.manual_seed(seed)
    network, first = UNet(len(job.classes), job.knots), 0
    if checkpoint.exists():
        first, state = torch.load(checkpoint, map_location="cpu")
        network.load_state_dict(state)
    network.to(device, memory_format=torch.channels_last_3d)
    kernels = [layer.weight for layer in network.layers[:-1]]
    muon = Muon(kernels)
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98))

    torch.manual_seed(seed + first)
    began, scores = time.monotonic(), []
    for step, (images, targets) in zip(
        range(first + 1, steps + 1), batches(job, seed + first, device), strict=False
    ):
        left = 1 - step / steps
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            logits = network(images, quantised=left < QUANTISED_SHARE)
        loss, dice = loss_of(
            *(part.flatten(0, 4).T.contiguous().float() for part in (logits, to_cells(targets)))
        )
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        rate = PEAK_RATE * min((step - first) / WARM_UP_STEPS, 1, left / DECAY_SHARE)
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
            torch.save((step, network.state_dict()), checkpoint)
    model.write_bytes(network.to_bytes())
