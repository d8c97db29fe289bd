"""Repeats Bouchaour and Mazouzi's (2020) comparison of features and classifiers on degraded brain scans.

Each scan is made from a clean one with Rician noise and a smooth bias field. A model is trained on one
hemisphere and scored on the other.
"""

import argparse
import csv
import itertools
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from nibabel.nifti1 import Nifti1Image
from scans import Volume, dice, gpuseg, label, load

FEATURES = ["intensity", "entropy", "neighbour-entropy", "neighbours", "all"]
CLASSIFIERS = {"mlp": "Perceptron", "bayes": "Naive Bayes"}
NOISES = [1, 3, 7]
NON_UNIFORMITIES = [0, 40, 90]
TISSUES = ["CSF", "GM", "WM"]
# The paper reports these white-matter Dice scores for its perceptron, by noise and non-uniformity in percent.
PUBLISHED = {
    "entropy": {(1, 0): 0.9821, (7, 0): 0.8748, (1, 90): 0.8238},
    "neighbour-entropy": {(1, 0): 0.9748, (7, 0): 0.9344, (1, 90): 0.8568},
}
Scores = dict[tuple[str, str, int, int], Volume]


def degraded(clean: Volume, truth: Volume, noise: int, non_uniformity: int) -> Volume:
    rng = np.random.default_rng([noise, non_uniformity])
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, n) for n in clean.shape), indexing="ij", sparse=True)
    field = np.sin(1.3 * x + 0.4) + np.cos(1.7 * y - 0.6) * np.cos(0.9 * z + 0.5)
    field = (field - field[truth > 0].min()) / np.ptp(field[truth > 0]) - 0.5
    real, imaginary = rng.normal(0, noise / 100 * clean[truth == 3].mean(), (2, *clean.shape))
    scan = np.hypot(clean * (1 + non_uniformity / 100 * field) + real, imaginary)
    return np.where(truth > 0, scan, 0).astype(np.float32)


def measure(clean_path: Path, truth_path: Path, folder: Path) -> Scores:
    clean, truth = load(clean_path), load(truth_path)
    if clean.shape != truth.shape or set(np.unique(truth)) != {0, 1, 2, 3}:
        raise SystemExit(
            f"{truth_path} must be on the scan's grid, with the labels 1 CSF, 2 GM and 3 WM alone"
        )
    truth = truth.astype(np.uint8)
    half = len(truth) // 2
    one_side = truth.copy()
    one_side[half - 2 :] = 0
    scan, labels, model = folder / "scan.nii", folder / "labels.nii", folder / "model.json"
    affine = Nifti1Image.from_filename(clean_path).affine
    Nifti1Image(one_side, affine).to_filename(labels)

    scores: Scores = {}
    table = csv.writer(sys.stdout)
    table.writerow(["features", "classifier", "noise", "non_uniformity", "tissue", "dice", "jaccard"])
    for noise, non_uniformity in itertools.product(NOISES, NON_UNIFORMITIES):
        image = Nifti1Image(degraded(clean, truth, noise, non_uniformity), affine)
        image.to_filename(scan)
        for features, classifier in itertools.product(FEATURES, CLASSIFIERS):
            choice = ["--features", features, "--classifier", classifier]
            gpuseg("train", "--scan", scan, "--labels", labels, *choice, "-o", model, "--force")
            case = (features, classifier, noise, non_uniformity)
            scores[case] = dice(label("brain", scan, "--model", model)[half:], truth[half:])
            for tissue, score in zip(TISSUES, scores[case], strict=True):
                table.writerow([*case, tissue, f"{score:.4f}", f"{score / (2 - score):.4f}"])
            sys.stdout.flush()
    return scores


def plot(scores: Scores, path: Path) -> None:
    figure, axes = plt.subplots(2, 3, figsize=(10, 6.4), sharex=True, sharey=True, layout="constrained")
    for row, (classifier, title) in zip(axes, CLASSIFIERS.items(), strict=True):
        for panel, non_uniformity in zip(row, NON_UNIFORMITIES, strict=True):
            for index, features in enumerate(FEATURES):
                white = [scores[features, classifier, noise, non_uniformity][2] for noise in NOISES]
                panel.plot(NOISES, white, ".-", color=f"C{index}", label=features)
                paper = {n: d for (n, u), d in PUBLISHED.get(features, {}).items() if u == non_uniformity}
                if paper and classifier == "mlp":
                    panel.plot(
                        paper.keys(),
                        paper.values(),
                        "*",
                        color=f"C{index}",
                        ms=11,
                        label=f"{features}, published",
                    )
            panel.set(title=f"{title}, {non_uniformity}% non-uniformity", xticks=NOISES)
            panel.grid(alpha=0.3)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("Noise (%)")
    figure.supylabel("White-matter Dice")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scan", type=Path, help="a BrainWeb T1 scan with no noise or non-uniformity, as NIfTI"
    )
    parser.add_argument("truth", type=Path, help="its labels: 1 CSF, 2 GM with glial matter, 3 WM")
    parser.add_argument("--plot", type=Path, default=Path("build/brain_features.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plot(measure(options.scan, options.truth, Path(folder)), options.plot)


if __name__ == "__main__":
    main()
