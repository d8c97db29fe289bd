"""Follows the manual's steps from a folder of slices to the canal table and the stress picture."""

import csv
import json
import os
import re
import select
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import gpuseg as package
import meshio
import nibabel as nib
import numpy as np
import pytest
from conftest import PROGRAM
from writers import pictures


def table(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def walked(tmp_path_factory, phantoms):
    folder = tmp_path_factory.mktemp("walk")
    (slices := folder / "molar").mkdir()
    scan = nib.load(phantoms / "tooth.nii.gz").get_fdata().T
    pictures("png")(slices, (scan - scan.min()).astype(np.uint16))
    (slices / "molar_rec.log").write_text("[Reconstruction]\nPixel Size (um)=200")
    manual = (Path(__file__).parents[2] / "docs/fracture.md").read_text()
    commands = re.findall(r"^    gpuseg (.*)", manual, re.MULTILINE)
    assert [command.split()[0] for command in commands] == ["tooth", "fracture"]
    for command in commands:
        subprocess.run([PROGRAM, *command.split()], cwd=folder, check=True, timeout=400)
    return folder


def test_the_canal_tables_and_centre_lines_agree_with_the_sidecar(walked):
    roots = json.loads((walked / "results/molar_dseg.json").read_text())["teeth"][0]["roots"]
    canals = [canal for root in roots for canal in root["canals"]]
    assert len(roots) > 1
    assert [float(row["length_mm"]) for row in table(walked / "results/canals.csv")] == [
        canal["length_mm"] for canal in canals
    ]
    assert int(table(walked / "results/volumes.csv")[0]["canals"]) == len(canals)
    assert len(table(walked / "results/molar_profiles.csv")) == sum(len(canal["steps"]) for canal in canals)
    curves = json.loads((walked / "results/molar_canals.mrk.json").read_text())["markups"]
    lines = [
        [point["position"] for point in curve["controlPoints"]]
        for curve in curves
        if "canal" in curve["name"]
    ]
    assert lines == [canal["centre_line"] for canal in canals]

    model = meshio.read(walked / "molar_fracture/stress.vtu")
    pulp = model.points[model.cells[0].data[model.cell_data["tissue"][0] == 3]].reshape(-1, 3)
    assert max(np.linalg.norm(pulp - point, axis=1).min() for line in lines for point in line[2:]) < 0.6


def test_the_stresses(walked):
    model = meshio.read(walked / "molar_fracture/stress.vtu")
    peaks = {(row["load"], row["peak"]): row for row in table(walked / "molar_fracture/stress.csv")}
    mpa = {key: float(row["principal_stress_mpa"]) for key, row in peaks.items()}
    assert mpa["oblique", "averaged"] > 2 * mpa["axial", "averaged"] > 0
    assert 5 < mpa["packing", "averaged"] < mpa["packing", "at_node"] < 100
    assert peaks["packing", "at_node"]["on_canal_wall"] == "yes"
    for load in ("axial", "oblique", "packing"):
        place = [float(peaks[load, "at_node"][f"{axis}_mm"]) for axis in "xyz"]
        node = np.linalg.norm(model.points - place, axis=1).argmin()
        tensor = model.point_data[f"{load}_stress"][node][[0, 3, 5, 3, 1, 4, 5, 4, 2]].reshape(3, 3)
        assert np.linalg.eigvalsh(tensor)[2] == pytest.approx(mpa[load, "at_node"], rel=1e-3)
    assert len(ElementTree.parse(walked / "molar_fracture/stress.svg").findall(".//{*}circle")) == 6


def test_each_bite_is_100_newtons_at_its_angle(walked):
    deck = (walked / "molar_fracture/model.inp").read_text()
    axis = np.array(re.search(r"to crown: (.*)", deck)[1].split(","), float)
    for block, degrees in zip(re.findall(r"\*CLOAD, OP=NEW\n([^*]+)", deck), (0, 45), strict=True):
        force = np.loadtxt(block.splitlines(), delimiter=",")[:, 2].reshape(-1, 3).sum(0)
        assert [np.linalg.norm(force), -force @ axis] == pytest.approx(
            [100, 100 * np.cos(np.radians(degrees))], rel=1e-3
        )


def test_a_kill_ends_the_solver_and_leaves_nothing(walked, tmp_path):
    command = [PROGRAM, "fracture", walked / "results/molar_dseg.nii.gz", "-o", tmp_path / "out"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        while process.poll() is None and not list(tmp_path.glob("gpuseg-*/model.sta")):
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["out"]


def test_a_solver_and_its_children_end_when_gpuseg_cannot_clean_up(walked, tmp_path):
    (solver := tmp_path / "bin/ccx").parent.mkdir()
    os.mkfifo(pipe := tmp_path / "bin/pipe")
    # The solver's child holds the pipe open for as long as it lives.
    solver.write_text(f"#!/bin/sh\ntrap '' TERM\nsleep 100 > '{pipe}'\nexit 1\n")
    solver.chmod(0o700)
    environment = os.environ | {"TMPDIR": str(tmp_path), "PATH": f"{solver.parent}:{os.environ['PATH']}"}
    command = [PROGRAM, "fracture", walked / "results/molar_dseg.nii.gz", "-o", tmp_path / "out"]
    with subprocess.Popen([*command, "--threads", "1"], env=environment) as process, open(pipe) as held:
        process.kill()
        assert select.select([held], [], [], 30)[0]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bin", "ccx", "out", "pipe"]


def test_results_are_not_replaced_and_settings_are_checked(walked):
    labels = walked / "results/molar_dseg.nii.gz"
    with pytest.raises(package.OutputError, match="force"):
        package.fracture(labels, walked / "molar_fracture")
    with pytest.raises(package.SettingError, match="pressure"):
        package.fracture(labels, walked / "other", pressure=-1)
