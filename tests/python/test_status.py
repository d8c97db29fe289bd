"""Tests that the status `check` shows in the terminal, the table, the sidecar and Python."""

import csv
import json

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest


def test_a_size_that_no_tooth_has_is_to_be_checked(gpuseg, phantoms, tmp_path):
    scan = nib.load(phantoms / "tooth.nii.gz")
    nib.save(nib.Nifti1Image(np.asarray(scan.dataobj), np.diag([200, 200, 200, 1])), tmp_path / "microns.nii")
    for _ in ("labelled", "done before"):
        done = gpuseg.run("tooth", phantoms / "tooth.nii.gz", tmp_path / "microns.nii", "-o", gpuseg.out)
        assert done.returncode == 0
        assert ["CHECK" in line for line in sorted(done.stdout.splitlines())] == [True, False]
        assert "--spacing" in done.stderr and "1 to check: microns" in done.stderr
    with open(gpuseg.out / "volumes.csv", encoding="utf-8-sig") as table:
        assert {row["name"]: row["status"] for row in csv.DictReader(table)} == {
            "microns": "check",
            "tooth": "ok",
        }
    sidecar = json.loads((gpuseg.out / "microns_dseg.json").read_text())
    assert sidecar["status"] == "check" and "mm long" in sidecar["warnings"][0]


def test_python_gives_the_status_and_its_reasons(phantoms, tmp_path):
    scan = phantoms / "tooth.nii.gz"
    assert package.tooth(scan).status == "ok"
    with pytest.warns(UserWarning, match="mm long"):
        assert package.tooth(scan, spacing=1).status == "check"
    (outcome,) = package.study("tooth", [scan], tmp_path, spacing=1)
    assert "mm long" in outcome["check"][0]
