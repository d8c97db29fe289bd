"""The Python package gives what the program gives."""

import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest
import writers


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


JOBS = {"tooth": package.tooth, "brain": package.brain}
LAYOUTS = {
    "fortran": np.asfortranarray,
    "c": np.ascontiguousarray,
    "reversed": lambda a: a[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "strided": lambda a: np.repeat(a, 2, 1)[:, ::2],
    "big-endian": lambda a: a.astype(">i2"),
    "float64": lambda a: a.astype(float),
    "int32": lambda a: a.astype(np.int32, order="F"),
    "one-volume series": lambda a: a[..., None],
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "only DLPack": OnlyDLPack,
}


def voxels(path):
    return np.asarray(nib.load(path).dataobj)


@pytest.mark.parametrize("job", JOBS)
def test_a_path_and_an_image_give_the_programs_results(phantoms, results, job):
    path = phantoms / f"{job}.nii.gz"
    sidecar = json.loads((results / f"{job}_dseg.json").read_text())
    for scan in (path, str(path), nib.load(path)):
        result = JOBS[job](scan)
        assert np.array_equal(result.labels, voxels(results / f"{job}_dseg.nii.gz"))
        for key in ("tissues", "measures", "estimated", "spacing_mm"):
            assert result.measurements[key] == sidecar[key]
        assert np.allclose(result.to_nibabel().affine, nib.load(path).affine)
    assert result.volumes == {name: tissue["volume_mm3"] for name, tissue in sidecar["tissues"].items()}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_arrays_layout_changes_no_label_and_costs_no_copy(phantoms, results, job, layout):
    image = nib.load(phantoms / f"{job}.nii.gz")
    array = LAYOUTS[layout](np.asarray(image.dataobj))
    tracemalloc.start()
    labels = JOBS[job](array, image.header.get_zooms()).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(labels, voxels(results / f"{job}_dseg.nii.gz"))
    assert peak < labels.size


def test_an_images_slope_and_units_apply(gpuseg, tmp_path, tooth):
    image = nib.Nifti1Image(tooth[0].T * 0.37 + 11, np.diag([250, -250, 300, 1]), dtype=np.uint16)
    image.header.set_xyzt_units("micron")
    image.to_filename(tmp_path / "scaled.nii")
    stem = gpuseg.label(tmp_path / "scaled.nii")
    result = package.tooth(nib.load(tmp_path / "scaled.nii"))
    assert np.array_equal(result.labels, voxels(f"{stem}.nii.gz"))
    with open(f"{stem}.json") as sidecar:
        assert result.measurements["estimated"] == json.load(sidecar)["estimated"]
    assert np.allclose(result.affine, np.diag([0.25, -0.25, 0.3, 1]))


def test_no_voxel_size_is_made_up(tooth):
    for scan in (tooth[0], nib.Nifti1Image(tooth[0], None)):
        with pytest.warns(UserWarning, match="no voxel size"):
            result = package.tooth(scan)
        assert (result.volumes["pulp"], result.affine) == (None, None)
    with pytest.raises(package.Error, match="spacing"):
        result.to_nibabel()


def test_a_mask_probabilities_and_a_whole_head(gpuseg, tmp_path, phantoms):
    half = voxels(phantoms / "brain_truth.nii.gz") > 0
    half[: len(half) // 3] = False
    result = package.brain(phantoms / "brain.nii.gz", mask=half, probabilities=True)
    assert np.array_equal(result.labels > 0, half) and result.mask is None
    assert list(result.probabilities) == ["CSF", "GM", "WM"]
    assert np.allclose(sum(result.probabilities.values()), half, atol=0.01)
    assert result.corrected[result.labels == 3].mean() > result.corrected[result.labels == 2].mean()

    assert gpuseg.run("phantom", "brain", "--whole-head", "--spacing", 2, "-o", tmp_path).returncode == 0
    head = package.brain(tmp_path / "brain.nii.gz")
    assert np.array_equal(head.mask, head.labels > 0)


def test_train_compare_and_measure(gpuseg, tmp_path, phantoms, results):
    scan, truth = phantoms / "brain.nii.gz", phantoms / "brain_truth.nii.gz"
    options = {"features": "entropy", "classifier": "bayes"}
    dice = package.train([voxels(scan)], [voxels(truth)], tmp_path / "a.json", spacing=2, **options)
    assert dice.keys() == {"CSF", "GM", "WM"} and min(dice.values()) > 0.6
    words = [f"--{name}={value}" for name, value in options.items()]
    gpuseg.run("train", "--scan", scan, "--labels", truth, "-o", tmp_path / "b.json", *words)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    with pytest.raises(package.Error, match="`force`"):
        package.train(scan, truth, tmp_path / "a.json")
    labels = package.brain(scan, model=tmp_path / "a.json").labels
    assert package.compare(labels, truth)["labels"]["3"]["dice"] > 0.8

    found = results / "brain_dseg.nii.gz"
    printed = json.loads(gpuseg.run("compare", found, truth, "--json").stdout)
    assert (
        package.compare(found, nib.load(truth)) == package.compare(voxels(found), voxels(truth), 2) == printed
    )
    assert package.compare(found, truth, 1) == printed
    assert package.compare(found, truth, override_spacing=1) == package.compare(
        voxels(found), voxels(truth), 1
    )
    tooth = package.tooth(phantoms / "tooth.nii.gz")
    assert package.measure(tooth.to_nibabel(), kind="tooth")["teeth"] == tooth.measurements["teeth"]


def test_the_three_kernels():
    ball = np.linalg.norm(np.indices((40, 33, 30)) - 15, axis=0) < 9
    image = np.where(ball, 200, 40).astype(np.uint8)
    start = np.zeros_like(ball)
    start[2:-2, 2:-2, 2:-2] = True
    inside, iterations, converged = package.gfrls(image, start)
    assert np.array_equal(inside, ball) and converged and iterations > 3
    assert not package.gfrls(image, start, iterations=1).converged

    assert np.array_equal(package.pcnn(image)[:, :, 15] > 4, ball[:, :, 15])
    assert package.pcnn(image, levels=20).max() == 20

    bits = package.entropy(image, (40, 120, 200))
    assert bits[15, 15, 15] == pytest.approx([0, 0, np.log2(27)], abs=0.02)
    dark = (~ball[23:26, 14:17, 14:17]).sum()
    assert bits[24, 15, 15] == pytest.approx([np.log2(dark), 0, np.log2(27 - dark)], abs=0.02)


CUBE = np.ones((9, 9, 9), np.uint8)


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("the scan: shows nothing", lambda: package.tooth(CUBE, 1)),
        ("three axes", lambda: package.tooth(CUBE[0])),
        ("is empty", lambda: package.tooth(CUBE[:0])),
        ("real numbers", lambda: package.tooth(CUBE * 1j)),
        ("masked array", lambda: package.brain(np.ma.array(CUBE))),
        ("spacing", lambda: package.tooth(CUBE, (1, 1))),
        ("spacing", lambda: package.tooth(CUBE, 1e9)),
        ("spacing", lambda: package.compare(CUBE, CUBE, float("nan"))),
        ("method", lambda: package.tooth(CUBE, method="best")),
        ("levels: dentine must", lambda: package.tooth(CUBE, levels=[3, 2, 1])),
        ("device", lambda: package.tooth(CUBE, device="gpu")),
        ("GPU", lambda: package.tooth(CUBE, device="cuda:99")),
        ("threads", lambda: package.tooth(CUBE, threads=-1)),
        ("the mask: its size differs", lambda: package.brain(CUBE, mask=CUBE[1:])),
        ("one for each scan", lambda: package.train([CUBE], [], "model.json")),
        ("features: expected", lambda: package.train(CUBE, CUBE, "model.json", features="most")),
        ("the truth: is not a label map", lambda: package.compare(CUBE, CUBE / 2)),
        ("scale it to uint8", lambda: package.pcnn(CUBE / 2)),
        ("size differs", lambda: package.gfrls(CUBE, CUBE[1:])),
        ("sigma", lambda: package.gfrls(CUBE, CUBE, sigma=3)),
        ("rise", lambda: package.entropy(CUBE, (3, 2, 1))),
    ],
)
def test_refusals(cause, call):
    with pytest.raises(package.Error, match=cause):
        call()


def test_an_error_has_the_programs_message(gpuseg, tmp_path):
    path = tmp_path / os.fsdecode(b"not \xff a scan.nii")
    path.write_text("text")
    with pytest.raises(package.Error) as caught:
        package.tooth(path)
    message = os.fsencode(str(caught.value)).decode(errors="replace")
    assert "`raw_size` and `raw_type`" in message
    with_flags = message.replace("`raw_size`", "--raw-size").replace("`raw_type`", "--raw-type")
    assert with_flags in gpuseg.run("tooth", path, "-o", gpuseg.out).stderr


def test_another_thread_runs_and_can_interrupt(tmp_path, phantoms):
    """The model is a hidden file from when its fitting begins, and gets its name if that ends."""

    def interrupt():
        while not list(tmp_path.iterdir()):
            pass
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        package.train(phantoms / "brain.nii.gz", phantoms / "brain_truth.nii.gz", tmp_path / "model.json")
    signal.signal(signal.SIGINT, before)
    assert not list(tmp_path.iterdir())


def test_calls_side_by_side(phantoms, results):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda job: (job, JOBS[job](phantoms / f"{job}.nii.gz")), [*JOBS] * 3))
    for job, result in found:
        assert np.array_equal(result.labels, voxels(results / f"{job}_dseg.nii.gz"))


def test_dicom_finds_its_helper(tmp_path, tooth):
    (scan,) = writers.dicom_series(tmp_path, tooth[0])
    assert np.array_equal(package.tooth(scan).labels, package.tooth(tooth[0].T, writers.SPACING).labels)


def test_the_command():
    done = subprocess.run([sys.executable, "-m", "gpuseg", "--version"], capture_output=True, text=True)
    assert done.stdout.startswith(f"gpuseg {package.__version__}\nGPU: ")
    assert subprocess.run([sys.executable, "-m", "gpuseg", "tooth"], capture_output=True).returncode == 2


def test_a_tooth_without_measures_has_the_same_labels_and_volumes(phantoms):
    full, quick = (package.tooth(phantoms / "tooth.nii.gz", measures=measures) for measures in (True, False))
    assert np.array_equal(quick.labels, full.labels) and quick.volumes == full.volumes
    assert full.measurements["teeth"] and not quick.measurements["teeth"]
