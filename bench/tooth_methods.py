"""Scores gpuseg's tooth methods, and the four baselines of Wang et al. (2016), on phantoms.

As in the paper, the baselines only sort a tooth's voxels into tissues. They are given its true outline, and
they cluster a sample of its values; every voxel then takes the cluster of the nearest value in the sample.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scans import Volume, dice, gpuseg, label, load
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.mixture import GaussianMixture

CONDITIONS = ["clean", "noisy", "wet", "wax", "stand", "artefacts", "clipped", "thick-slices"]
CONDITIONS += ["tilted", "broken", "cracked", "thin-canals"]
SAMPLE = 4000
GPUSEG = {
    "gpuseg": [],
    "gpuseg, a threshold for GFRLS": ["--without", "gfrls"],
    "gpuseg, a threshold for the PCNN": ["--without", "pcnn"],
    "The U-Net alone": ["--without", "refinement"],
    "The paper's method": ["--method", "paper"],
}


def fuzzy_c_means(values: Volume) -> Volume:
    centres = np.linspace(float(np.percentile(values, 2)), float(np.percentile(values, 98)), 3)
    for _ in range(100):
        closeness = 1 / (np.square(values - centres) + 1e-9)
        weights = np.square(closeness / closeness.sum(1, keepdims=True))
        centres = (weights * values).sum(0) / weights.sum(0)
    return np.asarray(np.abs(values - centres).argmin(1))


def dbscan(values: Volume) -> Volume:
    """Clusters by DBSCAN, with the widest radius that gives three clusters, or else the most clusters."""
    tries = [
        DBSCAN(eps=eps * values.std(), min_samples=20).fit_predict(values)
        for eps in np.geomspace(0.3, 0.01, 12)
    ]
    return np.asarray(max(tries, key=lambda clusters: min(clusters.max() + 1, 3)))


BASELINES: dict[str, Callable[[Volume], Volume]] = {
    "Fuzzy c-means": fuzzy_c_means,
    "Hierarchical clustering": lambda values: AgglomerativeClustering(3).fit_predict(values),
    "DBSCAN": dbscan,
    "Gaussian mixture": lambda values: GaussianMixture(3, n_init=3, random_state=0).fit_predict(values),
}


def clustered(scan: Volume, truth: Volume, cluster: Callable[[Volume], Volume]) -> Volume:
    values = scan[truth > 0].astype(float)
    sample = np.sort(np.random.default_rng(0).choice(values, SAMPLE))
    clusters = cluster(sample[:, None])
    largest = np.argsort(-np.bincount(clusters[clusters >= 0]))[:3]
    brightest_first = sorted(largest, key=lambda which: -sample[clusters == which].mean())
    tissue = np.zeros(SAMPLE, np.uint8)
    for number, which in enumerate(brightest_first, 1):
        tissue[clusters == which] = number
    sample, tissue = sample[tissue > 0], tissue[tissue > 0]
    labels = np.zeros_like(truth)
    labels[truth > 0] = tissue[np.searchsorted((sample[1:] + sample[:-1]) / 2, values)]
    return labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    scores: dict[str, list[Volume]] = {name: [] for name in [*GPUSEG, *BASELINES]}
    cases = [(condition, seed + 1) for condition in CONDITIONS for seed in range(parser.parse_args().seeds)]
    with tempfile.TemporaryDirectory() as folder:
        scan = Path(folder, "tooth.nii.gz")
        for condition, seed in cases:
            gpuseg("phantom", "tooth", "--with", condition, "--seed", seed, "-o", folder, "--force")
            values, truth = load(scan), load(Path(folder, "tooth_truth.nii.gz"))
            for name, options in GPUSEG.items():
                scores[name].append(dice(label("tooth", scan, *options), truth))
            for name, cluster in BASELINES.items():
                scores[name].append(dice(clustered(values, truth, cluster), truth))

    noisy = [condition == "noisy" for condition, _ in cases]
    print(f"| Dice, mean of {len(cases)} scans | Enamel | Dentine | Pulp | Noisy: enamel | dentine | pulp |")
    print("| --- " * 7 + "|")
    for name, rows in scores.items():
        means = [*np.mean(rows, 0), *np.mean(np.array(rows)[noisy], 0)]
        print(f"| {name} | " + " | ".join(f"{mean:.4f}" for mean in means) + " |")


if __name__ == "__main__":
    main()
