"""The Debian package, unpacked somewhere else, and a project that links against it."""

import json
import subprocess
from pathlib import Path

import pytest
import writers
from conftest import PROGRAM


def output(*words):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output("cpack", "--config", PROGRAM.parent / "CPackConfig.cmake", "-B", folder)
    (deb,) = folder.glob("*.deb")
    output("dpkg-deb", "--extract", deb, folder)
    return deb


def test_it_names_its_dependencies_and_needs_no_build_folder(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libtbb", "libtiff", "libgdcm")) and "cuda" not in depends
    assert f"=> {package.parent}/usr/" in output("ldd", package.parent / "usr/bin/gpuseg")


def test_it_gives_the_same_labels(package, tmp_path, phantoms, results):
    for job in ("tooth", "brain"):
        output(package.parent / "usr/bin/gpuseg", job, phantoms / f"{job}.nii.gz", "-o", tmp_path)
        assert (tmp_path / f"{job}_dseg.nii.gz").read_bytes() == (results / f"{job}_dseg.nii.gz").read_bytes()


def test_the_example_project_links_and_reads_dicom(package, gpuseg, tmp_path, tooth):
    example = Path(__file__).parents[2] / "examples/label_tooth"
    output(
        "cmake",
        "-S",
        example,
        "-B",
        tmp_path / "build",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={package.parent}/usr",
    )
    output("cmake", "--build", tmp_path / "build")
    (tmp_path / "scan").mkdir()
    (scan,) = writers.dicom_series(tmp_path / "scan", tooth[0])
    tissues = json.loads(Path(gpuseg.label(scan) + ".json").read_text())["tissues"]
    assert output(tmp_path / "build/label_tooth", scan) == "".join(
        f"{name} {tissue['voxels']}\n" for name, tissue in tissues.items()
    )
