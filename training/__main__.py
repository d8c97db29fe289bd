"""Trains a built-in U-Net and writes its model file."""

import argparse
from importlib import import_module
from pathlib import Path

from training.train import train

BUILT_IN = {"tooth": "host/tooth/tooth_network.bin", "head": "host/brain/head_network.bin"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev network", description=__doc__)
    parser.add_argument("job", choices=BUILT_IN)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, help="default: as many as the built-in network had")
    parser.add_argument("-o", "--output", type=Path, help="default: the built-in network's file")
    parser.add_argument("--start", type=Path, help="go on from this model file's weights")
    options = parser.parse_args()
    job = import_module(f"training.{options.job}").JOB
    steps = options.steps or job.steps
    checkpoint = Path(f"build/training/{options.job}-{options.seed}-{steps}.pt")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    train(job, options.seed, steps, options.start, options.output or Path(BUILT_IN[options.job]), checkpoint)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
