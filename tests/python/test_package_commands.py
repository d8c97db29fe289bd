"""Tests each of the program's commands from Python, with its progress and its types of error."""

import json
import logging
import os
import re
import subprocess
import sys
from pathlib import Path

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest
import tifffile


def test_phantom_info_and_devices(gpuseg, tmp_path, phantoms):
    scan, truth = package.phantom("tooth", tmp_path, 0.2)
    assert scan.read_bytes() == (phantoms / "tooth.nii.gz").read_bytes()
    assert package.info(truth) == gpuseg.info(truth)
    assert (
        package.info(package.phantom("tooth", tmp_path, 0.3, conditions=["filled"], force=True).truth)["max"]
        == 4
    )
    assert package.devices() == json.loads(gpuseg.run("devices", "--json").stdout)


def test_meshes_and_canals(gpuseg, tmp_path, results):
    labels = results / "tooth_dseg.nii.gz"
    for name, made in (("t.stl", "t_pulp.stl"), ("t.inp", "t.inp")):
        parts = package.mesh(labels, tmp_path / name)
        assert f"{parts[2].cells} " in gpuseg.run("mesh", labels, "-o", gpuseg.out / name).stdout
        assert (tmp_path / made).read_bytes() == (gpuseg.out / made).read_bytes()
    package.measure(labels, canals=tmp_path / "canals.csv")
    assert (tmp_path / "canals.csv").read_bytes() == (results / "tooth_canals.csv").read_bytes()


def test_raw_files_alone_and_in_a_study(tmp_path, tooth):
    (tmp_path / "a.raw").write_bytes(b"skip" + tooth[0].astype(">i2").tobytes())
    layout = package.RawLayout(tooth[0].T.shape, "int16", big_endian=True, offset=4)
    expected = package.tooth(tooth[0].T, 0.25).labels
    assert np.array_equal(package.tooth(package.RawFile(tmp_path / "a.raw", layout), 0.25).labels, expected)
    (tmp_path / "list.txt").write_text("a.raw\n")
    package.study(
        "tooth", package.read_scan_list(tmp_path / "list.txt"), tmp_path / "out", raw=layout, spacing=0.25
    )
    assert np.array_equal(nib.load(tmp_path / "out/a_dseg.nii.gz").dataobj, expected)


def test_a_study_with_the_papers_parameters_is_the_programs(gpuseg, tmp_path, phantoms):
    scan, seen = phantoms / "tooth.nii.gz", []
    paper = {"erosion": 2, "gfrls": {"alpha": 20}, "pcnn": {"gains": (0.2, 1, 0.3)}}
    with pytest.raises(package.ScansFailed) as failed:
        package.study(
            "tooth",
            [scan, "missing.nii"],
            gpuseg.out,
            method="paper",
            paper=paper,
            without="pcnn",
            progress=lambda *state: seen.append(state),
        )
    assert [outcome["status"] for outcome in failed.value.outcomes] == ["failed", "labelled"]
    assert seen[-1] == ("labelling", 2, 2) and seen == sorted(seen)
    words = "--method paper --erosion 2 --alpha 20 --gains 0.2,1,0.3 --without pcnn"
    assert "done before" in gpuseg.run("tooth", scan, "-o", gpuseg.out, *words.split()).stdout


def test_a_progress_callback_can_cancel_and_the_device_is_logged(tmp_path, phantoms, caplog):
    def cancel(activity, done, total):
        if activity == "fitting":
            raise package.Cancelled("enough")

    with caplog.at_level(logging.INFO, "gpuseg"), pytest.raises(package.Cancelled, match="enough"):
        package.train(
            phantoms / "brain.nii.gz",
            phantoms / "brain_truth.nii.gz",
            tmp_path / "m.json",
            progress=cancel,
            device="cpu",
        )
    assert not list(tmp_path.iterdir()) and "Running on cpu" in caplog.text


def test_errors_have_types(tmp_path, phantoms):
    for kind, call in (
        (package.InputError, lambda: package.info(tmp_path / "missing.nii")),
        (package.SettingError, lambda: package.phantom("brain", tmp_path, noise=101)),
        (package.SettingError, lambda: package.study("tooth", "a.nii", "")),
        (package.OutputError, lambda: package.phantom("tooth", phantoms)),
        (package.DeviceError, lambda: package.tooth(phantoms / "tooth.nii.gz", device="cuda:99")),
    ):
        with pytest.raises(package.Error) as caught:
            call()
        assert caught.type is kind
    script = f"""import gpuseg, resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))
try: gpuseg.phantom("tooth", "{tmp_path}", 0.02, threads=1)
except MemoryError as error: print(type(error).__name__)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "OutOfMemory\n"


@pytest.mark.parametrize("kind", ["tooth", "brain"])
def test_labels_with_no_sidecar_or_voxel_size_are_known_by_their_proportions(results, kind):
    labels = np.asarray(nib.load(results / f"{kind}_dseg.nii.gz").dataobj)
    with pytest.warns(UserWarning) as caught:
        measured = package.measure(labels)
    assert ("WM" if kind == "brain" else "pulp") in measured["tissues"]
    assert f"those of a {kind}" in str(caught[0].message)


@pytest.mark.parametrize("order", [(3, 1, 2), (3, 2, 1), (1, 3, 2)], ids=["SPM", "reversed", "swapped"])
@pytest.mark.filterwarnings("ignore:the scan shows CSF")
def test_labels_in_another_order_keep_their_tissues(gpuseg, tmp_path, phantoms, order):
    scan, truth = phantoms / "brain.nii.gz", nib.load(phantoms / "brain_truth.nii.gz")
    renumbered = nib.Nifti1Image(np.array([0, *order], np.uint8)[truth.dataobj], truth.affine)
    found = []
    for name, labels in (("usual", truth), ("other", renumbered)):
        package.train(scan, labels, tmp_path / name, features="intensity", classifier="bayes")
        found += [
            package.brain(scan, model=tmp_path / name).measurements,
            package.measure(labels, kind="brain", scan=scan),
        ]
    for usual, other in zip(found[:2], found[2:], strict=True):
        assert other["measures"] == usual["measures"]
        for tissue, label in zip(("CSF", "GM", "WM"), order, strict=True):
            assert other["tissues"][tissue] == usual["tissues"][tissue] | {"label": label}


@pytest.mark.parametrize(
    "levels",
    [(1000, 600, 450), (100, 800, 650), (250, 800, 600), (1000, 450, 700)],
    ids=["T2", "FLAIR", "a newborn's T1", "a newborn's T2"],
)
def test_labels_of_another_contrast_are_named_only_in_the_usual_order(tmp_path, phantoms, levels):
    truth = np.asarray(nib.load(phantoms / "brain_truth.nii.gz").dataobj)
    scan = np.array([0, *levels])[truth] + (truth > 0) * np.random.default_rng(1).normal(0, 20, truth.shape)
    options = {"spacing": 2, "features": "intensity", "classifier": "bayes"}
    package.train(scan, truth, tmp_path / "usual", **options)
    assert [label["name"] for label in json.loads((tmp_path / "usual").read_text())["labels"]] == [
        "CSF",
        "GM",
        "WM",
    ]
    assert list(package.measure(truth, 2, kind="brain", scan=scan)["tissues"]) == ["CSF", "GM", "WM"]
    assert list(package.train(scan, np.array([0, 3, 1, 2])[truth], tmp_path / "spm", **options)) == [
        "label1",
        "label2",
        "label3",
    ]


def test_a_host_programs_locale_changes_nothing(tmp_path, tooth):
    """Turkish has a decimal comma, and a capital of i that is not I."""
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR.latin5"], check=True)
    sizes = {f"PhysicalSize{axis}": 250.5 for axis in "XYZ"}
    tifffile.imwrite(tmp_path / "a.ome.tif", tooth[0], metadata={"axes": "ZYX", **sizes})
    script = """import gpuseg, locale, sys
locale.setlocale(locale.LC_ALL, sys.argv[1])
gpuseg.study("tooth", "../a.ome.tif", ".", formats=["nrrd", "tiff"])
gpuseg.mesh("a.ome_dseg.nii.gz", "a.inp")"""
    outputs = []
    for name in ("C", "tr_TR.latin5"):
        (folder := tmp_path / f"in-{name}").mkdir()
        subprocess.run(
            [sys.executable, "-c", script, name],
            cwd=folder,
            env=os.environ | {"LOCPATH": str(tmp_path)},
            check=True,
        )
        outputs.append(
            {
                path.name: path.read_bytes().replace(os.fsencode(folder), b"")
                for path in folder.iterdir()
                if path.suffix not in (".json", ".index")
            }
        )
    assert outputs[0] == outputs[1] and b"DENTINE" in outputs[0]["a.inp"]


def test_the_manuals_python_runs(tmp_path):
    for kind, spacing in (("tooth", 0.2), ("brain", 1)):
        package.phantom(kind, tmp_path / "phantom", spacing)
    blocks = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.DOTALL
    )
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
    assert (tmp_path / "labels.nii.gz").exists() and (tmp_path / "results/volumes.csv").exists()
