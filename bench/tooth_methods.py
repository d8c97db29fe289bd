"""Scores gpuseg's tooth methods on phantoms, and then the method of Wang et al. (2016) against its baselines.

The second table is on the paper's terms. The voxels are as coarse as the paper's, and all methods share the
level set's outline and the enamel, so they differ only in how they tell pulp from dentine. A baseline
clusters a sample of the values; every voxel then takes the cluster of the nearest value in the sample.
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
PAPER_VOXEL_MM = 0.25  # A molar then has about as many voxels as the paper's.
DENTINE, PULP = 2, 3
PAPER = ["--method", "paper"]
GPUSEG = {
    "gpuseg": [],
    "gpuseg, a threshold for GFRLS": ["--without", "gfrls"],
    "gpuseg, a threshold for the PCNN": ["--without", "pcnn"],
    "The U-Net alone": ["--without", "refinement"],
    "The paper's method": PAPER,
}


def fuzzy_c_means(values: Volume) -> Volume:
    centres = np.linspace(float(np.percentile(values, 2)), float(np.percentile(values, 98)), 2)
    for _ in range(100):
        closeness = 1 / (np.square(values - centres) + 1e-9)
        weights = np.square(closeness / closeness.sum(1, keepdims=True))
        centres = (weights * values).sum(0) / weights.sum(0)
    return np.asarray(np.abs(values - centres).argmin(1))


def dbscan(values: Volume) -> Volume:
    """Clusters by DBSCAN, with the widest radius that gives two clusters, if any does."""
    tries = [
        DBSCAN(eps=eps * values.std(), min_samples=20).fit_predict(values)
        for eps in np.geomspace(0.3, 0.01, 12)
    ]
    return np.asarray(max(tries, key=lambda clusters: min(clusters.max() + 1, 2)))


BASELINES: dict[str, Callable[[Volume], Volume]] = {
    "Fuzzy c-means": fuzzy_c_means,
    "Hierarchical clustering": lambda values: AgglomerativeClustering(2).fit_predict(values),
    "DBSCAN": dbscan,
    "Gaussian mixture": lambda values: GaussianMixture(2, n_init=3, random_state=0).fit_predict(values),
}


def clustered(scan: Volume, published: Volume, cluster: Callable[[Volume], Volume]) -> Volume:
    """Returns the published method's labels, with the dentine and the pulp divided anew by `cluster`."""
    region = np.isin(published, (DENTINE, PULP))
    values = scan[region].astype(float)
    sample = np.sort(np.random.default_rng(0).choice(values, SAMPLE))
    clusters = cluster(sample[:, None])
    largest = np.argsort(-np.bincount(clusters[clusters >= 0]))[:2]
    brightest_first = sorted(largest, key=lambda which: -sample[clusters == which].mean())
    tissue = np.zeros(SAMPLE, np.uint8)
    for number, which in enumerate(brightest_first, DENTINE):
        tissue[clusters == which] = number
    sample, tissue = sample[tissue > 0], tissue[tissue > 0]
    labels = published.copy()
    labels[region] = tissue[np.searchsorted((sample[1:] + sample[:-1]) / 2, values)]
    return labels


def own_methods(scan: Path) -> dict[str, Volume]:
    return {name: label("tooth", scan, *options) for name, options in GPUSEG.items()}


def paper_and_baselines(scan: Path) -> dict[str, Volume]:
    published = label("tooth", scan, *PAPER)
    return {
        "The paper's PCNN": published,
        "A threshold halfway": label("tooth", scan, *PAPER, "--without", "pcnn"),
        **{name: clustered(load(scan), published, cluster) for name, cluster in BASELINES.items()},
    }


def print_table(methods: Callable[[Path], dict[str, Volume]], seeds: int, *phantom_options: object) -> None:
    scores: dict[str, list[Volume]] = {}
    cases = [(condition, seed + 1) for condition in CONDITIONS for seed in range(seeds)]
    with tempfile.TemporaryDirectory() as folder:
        for condition, seed in cases:
            gpuseg(
                "phantom",
                "tooth",
                "--with",
                condition,
                "--seed",
                seed,
                "-o",
                folder,
                "--force",
                *phantom_options,
            )
            truth = load(Path(folder, "tooth_truth.nii.gz"))
            for name, labels in methods(Path(folder, "tooth.nii.gz")).items():
                scores.setdefault(name, []).append(dice(labels, truth))

    noisy = [condition == "noisy" for condition, _ in cases]
    print(f"| Dice, mean of {len(cases)} scans | Enamel | Dentine | Pulp | Noisy: enamel | dentine | pulp |")
    print("| --- " * 7 + "|")
    for name, rows in scores.items():
        means = [*np.mean(rows, 0), *np.mean(np.array(rows)[noisy], 0)]
        print(f"| {name} | " + " | ".join(f"{mean:.4f}" for mean in means) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = parser.parse_args().seeds
    print_table(own_methods, seeds)
    print()
    print_table(paper_and_baselines, seeds, "--spacing", PAPER_VOXEL_MM)


if __name__ == "__main__":
    main()
