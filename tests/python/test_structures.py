"""A brain's 33 structures, its contrast, and the faults that give a head the status `check`."""

import csv
import warnings

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

MM = 1.5
# Each structure has its number on the left and on the right, and an adult's range of volumes in mL.
PAIRED = {
    "Cerebral-White-Matter": (2, 41, 180, 350),
    "Cerebral-Cortex": (3, 42, 220, 420),
    "Lateral-Ventricle": (4, 43, 4, 25),
    "Cerebellum-White-Matter": (7, 46, 10, 28),
    "Cerebellum-Cortex": (8, 47, 45, 90),
    "Thalamus": (10, 49, 6, 13),
    "Caudate": (11, 50, 3, 6.5),
    "Putamen": (12, 51, 4, 8.5),
    "Pallidum": (13, 52, 1, 3.2),
    "Hippocampus": (17, 53, 3, 6.5),
    "Amygdala": (18, 54, 1.1, 2.7),
    "Accumbens-area": (26, 58, 0.3, 1.2),
    "VentralDC": (28, 60, 3, 7),
}
FLUID = (4, 5, 14, 15, 24, 43, 44)
WHITE = (2, 7, 41, 46, 77)
EITHER = (13, 16, 28, 52, 60)


def voxels(path):
    return np.asarray(nib.load(path).dataobj)


def label(scan, affine=None, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        image = nib.Nifti1Image(
            scan.astype(np.float32), np.diag([MM, MM, MM, 1]) if affine is None else affine
        )
        return package.brain(image, **options)


def volumes(result):
    return {name: entry["volume_mm3"] for name, entry in result.measurements["structures"].items()}


def reasons(result):
    return " ".join(result.measurements["warnings"]) if result.status == "check" else ""


@pytest.fixture(scope="module")
def phantom(tmp_path_factory):
    return package.phantom("head", tmp_path_factory.mktemp("head"), MM, seed=4)


@pytest.fixture(scope="module")
def scan(phantom):
    return voxels(phantom.scan).astype(np.float32)


@pytest.fixture(scope="module")
def plain(scan):
    return label(scan, structures=True, regions=True)


def test_the_simulated_head_is_recognised(phantom, plain):
    assert plain.status == "ok" and not plain.measurements["warnings"]
    truth = voxels(phantom.truth)
    for tissue in 2, 3:
        found, true = plain.labels == tissue, truth == tissue
        assert 2 * np.sum(found & true) / (found.sum() + true.sum()) > 0.93


def test_each_structure_has_an_adults_size_and_lies_on_its_side(plain):
    middle = np.nonzero(plain.structures == 14)[0].mean()
    assert len(volumes(plain)) == 33
    for name, (left, right, least, most) in PAIRED.items():
        for side, number, sign in ("Left", left, -1), ("Right", right, 1):
            places = np.nonzero(plain.structures == number)[0]
            assert volumes(plain)[f"{side}-{name}"] == pytest.approx(MM**3 * len(places))
            assert least < MM**3 * len(places) / 1000 < most, name
            assert np.mean(sign * (places - middle) > 0) > 0.9, name


def test_the_structures_agree_with_the_tissues_and_the_regions(plain):
    tissues = np.select([np.isin(plain.structures, group) for group in ((0,), FLUID, WHITE)], [0, 1, 3], 2)
    either = np.isin(plain.structures, EITHER)
    assert np.all(plain.labels[either] >= 2)
    # The two differ only in the rim by which the tissue map overdraws the nuclei.
    rim = (tissues != plain.labels) & ~either
    assert np.all(plain.labels[rim] == 2) and rim.sum() < 0.01 * np.count_nonzero(tissues)
    assert np.array_equal(plain.regions == 5, plain.structures == 16)
    assert np.array_equal(plain.regions == 4, np.isin(plain.structures, (7, 8, 46, 47)))


def turned(scan):
    turn = ndimage.rotate(np.pad(scan, 12), 14, (1, 2), reshape=False, order=3)
    return ndimage.rotate(turn, -9, (0, 1), reshape=False, order=3).clip(0)


@pytest.mark.parametrize(
    ("move", "swaps_sides"),
    [
        (lambda scan: scan[::-1], True),
        (lambda scan: np.pad(scan, ((3, 0), (0, 5), (0, 7))), False),
        (turned, False),
    ],
    ids=["mirrored", "shifted", "turned"],
)
def test_the_numbers_repeat_when_the_head_moves(scan, plain, move, swaps_sides):
    moved = label(move(scan), structures=True)
    assert moved.status == "ok"
    for name, volume in volumes(plain).items():
        side, _, rest = name.partition("-")
        other = {"Left": f"Right-{rest}", "Right": f"Left-{rest}"}.get(side, name) if swaps_sides else name
        least = {"WM-hypointensities": 500, "CSF": 20_000}.get(name, 150)
        assert volumes(moved)[other] == pytest.approx(volume, rel=0.08, abs=least), name
    for name in "cnr", "cjv":
        assert moved.measurements["measures"][name] == pytest.approx(
            plain.measurements["measures"][name], rel=0.1
        )


def test_the_sides_follow_the_anatomy_when_the_header_turns_the_head_over(scan, plain):
    upside_down = label(scan[::-1, :, ::-1], structures=True).structures[::-1, :, ::-1]
    assert np.mean((upside_down == plain.structures)[plain.structures > 0]) > 0.94


def test_a_scan_without_an_orientation_has_no_certain_sides(scan):
    with pytest.warns(UserWarning, match="left and right"):
        assert package.brain(scan, MM, structures=True).status == "check"


def test_lesions_are_white_matter_and_have_their_own_label(scan, plain):
    deep = ndimage.binary_erosion(np.isin(plain.structures, (2, 41)), iterations=2)
    near = ndimage.binary_dilation(np.isin(plain.structures, (4, 43)), iterations=8)
    lesions = deep & near & (ndimage.gaussian_filter(np.random.default_rng(1).normal(size=scan.shape), 3) > 0)
    found = label(scan * (1 - 0.3 * ndimage.gaussian_filter(lesions * 1.0, 0.5)), structures=True)
    assert MM**3 * lesions.sum() > 20_000 and volumes(plain)["WM-hypointensities"] < 1000
    assert np.mean(found.labels[lesions] == 3) > 0.75
    assert (
        2 * np.sum((found.structures == 77) & lesions) / (np.sum(found.structures == 77) + lesions.sum())
        > 0.6
    )


def test_a_study_writes_the_map_its_names_and_a_table(gpuseg, phantom, plain):
    assert gpuseg.run("brain", phantom.scan, "-o", gpuseg.out, "--structures").returncode == 0
    assert np.array_equal(voxels(gpuseg.out / "head_desc-aseg_dseg.nii.gz"), plain.structures)
    assert "53\tRight-Hippocampus\t" in (gpuseg.out / "head_desc-aseg_dseg.tsv").read_text()
    assert '"structures"' in (gpuseg.out / "head_report.js").read_text()
    # The table is made from the sidecar, so it comes back without the scan being labelled again.
    (gpuseg.out / "structures.csv").unlink()
    assert "done before" in gpuseg.run("brain", phantom.scan, "-o", gpuseg.out, "--structures").stdout
    (row,) = csv.DictReader((gpuseg.out / "structures.csv").read_text("utf-8-sig").splitlines())
    assert (row["name"], row["status"]) == ("head", "ok")
    assert {name: float(row[f"{name}_mm3"]) for name in volumes(plain)} == pytest.approx(volumes(plain))


def test_the_contrast_is_as_mriqc_defines_it(scan):
    found = label(scan, probabilities=True)
    grey, white = (found.corrected[found.labels == tissue] for tissue in (2, 3))
    air = scan[:5, :20, -20:].std()
    contrast, measures = white.mean() - grey.mean(), found.measurements["measures"]
    assert measures["cjv"] == pytest.approx((grey.std() + white.std()) / contrast, rel=0.02)
    assert measures["cnr"] == pytest.approx(contrast / np.sqrt(air**2 + grey.var() + white.var()), rel=0.03)


def shaken(scan, mm):
    """The head lies elsewhere for each band of lines of k-space, apart from the middle."""
    shifts = (
        np.random.default_rng(2)
        .normal(0, mm / MM, (3, scan.shape[1] // 6 + 1))
        .repeat(6, 1)[:, : scan.shape[1]]
    )
    waves = np.meshgrid(*map(np.fft.fftfreq, scan.shape), indexing="ij", sparse=True)
    phase = sum(wave * shift[:, None] for wave, shift in zip(waves, shifts, strict=True)) * (
        abs(waves[1]) > 0.04
    )
    return abs(np.fft.ifftn(np.fft.fftn(scan) * np.exp(2j * np.pi * phase)))


def distance(scan, *shares):
    """Each voxel's distance in mm from a point at these shares of the grid's sides."""
    axes = zip(np.indices(scan.shape, sparse=True), shares, scan.shape, strict=True)
    return MM * np.sqrt(sum((axis - share * side) ** 2 for axis, share, side in axes))


def defaced(scan):
    _, y, z = np.indices(scan.shape, sparse=True)
    return scan * (MM * (y - z) < 88)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda scan: shaken(scan, 2), "motion"),
        (lambda scan: shaken(scan, 2) * ndimage.binary_erosion(label(scan).mask), "motion"),
        (defaced, "cut"),
        (lambda scan: np.pad(scan[:, :, : int(130 / MM)], 8), "cut"),
        (lambda scan: np.where(distance(scan, 0.68, 0.4, 0.6) < 20, scan / 8 + 900, scan), "tumour"),
        (lambda scan: scan * (1 + 9 * np.exp(-((distance(scan, 0.5, 0, 0.5) / 70) ** 2))), "shading"),
    ],
    ids=["motion", "motion, stripped", "defaced", "cut and padded", "cyst", "surface coil"],
)
def test_a_spoilt_scan_is_to_be_checked_and_says_why(scan, spoil, cause):
    assert cause in reasons(label(spoil(scan)))


def test_mild_motion_is_caught_in_voxels_of_a_millimetre(tmp_path):
    scan = voxels(package.phantom("head", tmp_path, 1, seed=4).scan).astype(np.float32)
    assert not reasons(label(shaken(scan, 0.15 * MM), np.eye(4)))
    assert "motion" in reasons(label(shaken(scan, 1 * MM), np.eye(4)))


@pytest.mark.parametrize(
    "vary",
    [
        lambda scan: shaken(scan, 0.15),
        lambda scan: scan * (1 + 0.1 * (-1) ** np.arange(scan.shape[2])),
        lambda scan: ndimage.gaussian_filter(scan, 0.7 / MM),
        lambda scan: scan**1.25,
        lambda scan: scan * np.exp(-distance(scan, 1, 1, 1) / 200),
    ],
    ids=["slight motion", "alternating slices", "blur", "gamma", "shading"],
)
def test_the_volumes_do_not_follow_the_protocol(scan, plain, vary):
    found = label(vary(scan))
    assert not reasons(found)
    for tissue in "GM", "WM":
        assert found.volumes[tissue] == pytest.approx(plain.volumes[tissue], rel=0.025)
