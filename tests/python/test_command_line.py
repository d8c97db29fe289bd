"""Tests command lines as people and their scripts type them."""

import json
import resource
import shutil
import subprocess

import pytest
from conftest import PROGRAM


@pytest.mark.parametrize(
    "words", ["--spacing 0.1 0.1 0.3", "--spacing 0.1, 0.1, 0.3", "--spacing=0.1 0.1,0.3"]
)
def test_a_list_may_be_typed_with_spaces(gpuseg, phantoms, words):
    words += " --format nrrd tiff --levels -1000 -740 1600 3400"
    stem = gpuseg.label(phantoms / "tooth.nii.gz", *words.split())
    with open(f"{stem}.json") as sidecar:
        settings = json.load(sidecar)["settings"]
    assert settings["spacing_mm"] == [0.1, 0.1, 0.3]
    assert settings["levels"]["pulp"] == -740
    assert {".nrrd", ".tif"} <= {file.suffix for file in gpuseg.out.iterdir()}


def test_a_scan_with_a_number_for_a_name_stays_a_scan(gpuseg, tmp_path, phantoms, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(phantoms / "tooth.nii.gz", "17")
    assert gpuseg.run("tooth", "--spacing", 0.1, 17, "-o", "out").stdout.startswith("17:")
    two = gpuseg.run("tooth", 17, "--spacing", 0.1, 0.3, "-o", "out")
    assert two.returncode == 2 and "--spacing" in two.stderr


@pytest.mark.parametrize(
    "words",
    ["tooth a -o", "brain a -o b --mask", "brain a -o b --model", "phantom tooth -o", "measure a --canals"],
)
def test_an_empty_argument_is_a_wrong_command_line(gpuseg, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    done = gpuseg.run(*words.split(), "")
    assert done.returncode == 2 and f"'{words.split()[-1]}' is empty" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        "tooth a -o b --method paper --pcnn-levels 1",
        "tooth a -o b --method paper --seed-point -1,0,0",
        "tooth a -o b --raw-size 2,2,2 --raw-type long",
        "tooth a -o b --format png",
        "brain a -o b --threads -2",
        "mesh a -o b.stl --element-size 1",
        "mesh a -o b.stl --max-triangles 5",
        "measure a --kind bone",
        "train --scan a --labels b -o c --features most",
        "phantom brain -o a --non-uniformity 200",
        "phantom tooth -o a --with moss",
    ],
)
def test_the_librarys_refusal_of_a_setting_names_the_option(gpuseg, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    done = gpuseg.run(*words.split())
    assert done.returncode == 2 and f"{words.split()[-2]}: " in done.stderr
    assert not list(tmp_path.iterdir())


def test_compare_takes_a_voxel_size(gpuseg, phantoms, results):
    words = ["compare", results / "tooth_dseg.nii.gz", phantoms / "tooth_truth.nii.gz", "--json"]
    own, doubled = (
        json.loads(gpuseg.run(*words, *more).stdout)["labels"]["3"] for more in ([], ["--spacing", 0.4])
    )
    assert doubled["dice"] == own["dice"]
    assert doubled["volume_mm3"] == pytest.approx(8 * own["volume_mm3"])
    assert doubled["mean_distance"] == pytest.approx(2 * own["mean_distance"])


def test_a_list_from_a_pipe(gpuseg, phantoms):
    words = [PROGRAM, "tooth", "--list", "/dev/stdin", "-o", gpuseg.out]
    assert subprocess.check_output(words, input=f"{phantoms}/tooth.nii.gz\n", text=True).startswith("tooth:")
    for endless_or_wrong in ("/dev/zero", phantoms, "missing.txt"):
        done = gpuseg.run("tooth", "--list", endless_or_wrong, "-o", gpuseg.out)
        assert done.returncode == 1 and str(endless_or_wrong) in done.stderr


def test_a_failed_write_to_standard_output_is_a_failure(gpuseg, phantoms):
    scan = phantoms / "tooth.nii.gz"
    for words in (["info", scan, "--json"], ["--help"], ["tooth", scan, "-o", gpuseg.out]):
        with open("/dev/full", "w") as full:
            done = subprocess.run([PROGRAM, *words], stdout=full, stderr=subprocess.PIPE, text=True)
        assert done.returncode == 1 and "cannot write to standard output" in done.stderr
    assert (gpuseg.out / "volumes.csv").exists()


def test_running_out_of_memory_is_said_in_words(tmp_path):
    done = subprocess.run(
        [PROGRAM, "phantom", "tooth", "--spacing", "0.02", "--threads", "1", "-o", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 28, 1 << 28)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "not enough memory" in done.stderr


def test_a_study_fits_a_limit_on_memory(gpuseg, tmp_path, phantoms):
    scans = [shutil.copy(phantoms / "brain.nii.gz", tmp_path / f"{i}.nii.gz") for i in range(16)]
    done = subprocess.run(
        [PROGRAM, "brain", *scans, "--threads", "8", "--device", "cpu", "-o", gpuseg.out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (220 << 20, 220 << 20)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert len(list(gpuseg.out.glob("*_dseg.json"))) == len(scans)
