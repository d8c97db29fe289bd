"""The labels lie on the scan when an independent reader opens both."""

import json
from pathlib import Path

import meshio
import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from writers import SPACING, dicom_frames, dicom_series, imagej, mgz, vgi

TURNED = np.array(sitk.VersorTransform((1, 2, 3), 0.7).GetMatrix()).reshape(3, 3)  # Each row is an axis.
MIRRORED = TURNED * [[1], [1], [-1]]
ORIGIN = np.array([12.5, -30, 7])


def placed(voxels, axes):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(SPACING)
    image.SetOrigin(ORIGIN)
    image.SetDirection(axes.T.ravel())
    return image


def assert_lies_on(scan, labels_file):
    labels = sitk.GetArrayFromImage(
        sitk.Resample(sitk.ReadImage(labels_file), scan, interpolator=sitk.sitkNearestNeighbor)
    )
    enamel = sitk.GetArrayFromImage(scan) > 2800
    assert enamel.sum() > 2000
    assert (labels[enamel] == 1).mean() > 0.99


@pytest.mark.parametrize("axes", [TURNED, MIRRORED])
@pytest.mark.parametrize("name", ["scan.nrrd", "scan.nhdr", "scan.mha", "scan.mhd", "scan.nii"])
def test_files_from_itk(gpuseg, tmp_path, tooth, name, axes):
    sitk.WriteImage(placed(tooth[0], axes), tmp_path / name)
    results = gpuseg.label(tmp_path / name, "--format", "nrrd")
    for ending in (".nii.gz", ".seg.nrrd"):
        assert_lies_on(sitk.ReadImage(tmp_path / name), results + ending)


@pytest.mark.parametrize("space", ["right-anterior-superior", "left-anterior-superior"])
def test_nrrd_in_other_spaces_and_units(gpuseg, tmp_path, tooth, space):
    scan = tmp_path / "scan.nrrd"
    sitk.WriteImage(placed(tooth[0], TURNED), scan)
    scan.write_bytes(scan.read_bytes().replace(b"left-posterior-superior", space.encode()))
    assert_lies_on(sitk.ReadImage(scan), gpuseg.label(scan) + ".nii.gz")
    scan.write_bytes(
        scan.read_bytes().replace(b"\nkinds", b'\nspace units: "microns" "microns" "microns"\nkinds')
    )
    segmentation = gpuseg.label(scan, "--format", "nrrd") + ".seg.nrrd"
    assert_lies_on(sitk.ReadImage(scan), segmentation)
    assert gpuseg.info(segmentation)["spacing_mm"] == pytest.approx(np.array(SPACING) / 1000)


@pytest.mark.parametrize("sform_code", [1, 4])
def test_slicer_gets_the_transform_that_it_uses_for_the_scan(gpuseg, tmp_path, tooth, sform_code):
    image = nib.Nifti1Image(tooth[0].T, None)
    image.set_qform(np.diag([*SPACING, 1]), 1)
    image.set_sform(nib.affines.from_matvec(TURNED * SPACING, ORIGIN), sform_code)
    nib.save(image, tmp_path / "scan.nii")
    segmentation = gpuseg.label(tmp_path / "scan.nii", "--format", "nrrd") + ".seg.nrrd"
    assert_lies_on(sitk.ReadImage(tmp_path / "scan.nii"), segmentation)
    fields = sitk.ReadImage(segmentation)
    assert (fields.GetMetaData("Segment2_Name"), fields.GetMetaData("Segment2_LabelValue")) == ("pulp", "3")


@pytest.mark.parametrize("write", [dicom_series, dicom_frames])
def test_dicom(gpuseg, tmp_path, tooth, write):
    (tmp_path / "scan").mkdir()
    (scan,) = write(tmp_path / "scan", tooth[0], TURNED, ORIGIN)
    results = gpuseg.label(scan, "--format", "nrrd,tiff")
    opened = sitk.ReadImage(
        sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(scan)) if scan.is_dir() else scan
    )
    for ending in (".nii.gz", ".seg.nrrd"):
        assert_lies_on(opened, results + ending)
    # Fiji goes by instance numbers, which fall in this series.
    labels = sitk.GetArrayFromImage(sitk.ReadImage(results + ".nii.gz"))
    assert np.array_equal(tifffile.imread(results + ".tif"), labels[::-1] if scan.is_dir() else labels)
    assert not any(b"SECRET" in file.read_bytes() for file in gpuseg.out.iterdir())
    assert not nib.load(results + ".nii.gz").header["descrip"].item()


def test_fiji_gets_a_calibrated_stack_in_colour(gpuseg, tmp_path, tooth):
    results = gpuseg.label(*imagej(tmp_path, (tooth[0] + 2000).astype(np.uint16)), "--format", "tiff")
    with tifffile.TiffFile(results + ".tif") as file:
        assert (file.asarray() == tooth[1]).mean() > 0.98
        assert file.imagej_metadata["spacing"] == pytest.approx(SPACING[2])
        assert file.pages[0].resolution == pytest.approx((1 / SPACING[0], 1 / SPACING[1]))
        assert tuple(file.pages[0].colormap[:, 3] >> 8) == (0xD1, 0x40, 0x3F)
    assert gpuseg.info(Path(results + ".tif"))["max"] == 3


def assert_one_geometry(gpuseg, scan, voxel_mm3):
    """The table, the STL file and both label maps agree, in ITK's world. Returns the warnings."""
    results = gpuseg.label(scan, "--format", "nrrd")
    sidecar = json.loads(Path(results + ".json").read_text())
    enamel = sidecar["tissues"]["enamel"]
    assert enamel["volume_mm3"] == pytest.approx(enamel["voxels"] * voxel_mm3, rel=1e-4)
    assert gpuseg.run("mesh", results + ".nii.gz", "-o", gpuseg.out / "t.stl").returncode == 0
    mesh = meshio.read(gpuseg.out / "t_enamel.stl")
    corners = mesh.points[mesh.cells[0].data].astype(float) * [-1, -1, 1]
    volumes = np.linalg.det(corners) / 6
    assert volumes.sum() == pytest.approx(enamel["volume_mm3"], rel=0.01)
    for ending in (".seg.nrrd", ".nii.gz")[: 1 if "sheared" in str(sidecar["warnings"]) else 2]:
        shapes = sitk.LabelShapeStatisticsImageFilter()
        shapes.Execute(sitk.ReadImage(results + ending))
        assert shapes.GetCentroid(1) == pytest.approx(
            volumes @ corners.sum(1) / (4 * volumes.sum()), abs=0.05
        )
    return " ".join(sidecar["warnings"])


@pytest.mark.parametrize(
    ("pixdim", "has_qform", "sform", "code", "warns"),
    [
        (1, False, 0.25, 2, True),
        (1, True, 0.25, 2, True),
        (0.25, False, 1, 1, True),
        (0.25, True, 0.3, 4, True),
        (0.25, True, 0.25, 2, False),
    ],
)
def test_a_header_that_contradicts_itself(gpuseg, tmp_path, tooth, pixdim, has_qform, sform, code, warns):
    header = nib.Nifti1Image(tooth[0].T, None).header
    header.set_qform(np.eye(4), int(has_qform))
    header.set_sform(nib.affines.from_matvec(TURNED * sform, ORIGIN), code)
    header["pixdim"][1:4], header["vox_offset"] = pixdim, 352
    (tmp_path / "scan.nii").write_bytes(header.binaryblock + bytes(4) + tooth[0].tobytes())
    assert ("two voxel sizes" in assert_one_geometry(gpuseg, tmp_path / "scan.nii", 0.25**3)) == warns


@pytest.mark.parametrize("write", [vgi, mgz])
def test_scans_with_and_without_a_place(gpuseg, tmp_path, tooth, write):
    assert "voxel size" not in assert_one_geometry(gpuseg, *write(tmp_path, tooth[0]), np.prod(SPACING))


def test_a_tilted_gantry(gpuseg, tmp_path, tooth):
    (tmp_path / "scan").mkdir()
    cos, sin = np.cos(0.35), np.sin(0.35)
    (scan,) = dicom_series(tmp_path / "scan", tooth[0], np.array([[1, 0, 0], [0, cos, -sin], [0, 0, 1]]))
    assert "sheared by 20°" in assert_one_geometry(gpuseg, scan, np.prod(SPACING) * cos)


def test_mgz_lies_where_freesurfer_has_it(gpuseg, tmp_path, tooth):
    affine = nib.affines.from_matvec(MIRRORED * SPACING, ORIGIN)
    nib.save(nib.MGHImage(tooth[0].T, affine), tmp_path / "orig.mgz")
    assert nib.load(gpuseg.label(tmp_path / "orig.mgz") + ".nii.gz").affine == pytest.approx(affine, abs=1e-4)


def test_truth_beyond_the_labels_counts_as_missed(gpuseg, tmp_path):
    nib.save(nib.Nifti1Image(np.ones((4, 4, 4), np.uint8), np.eye(4)), tmp_path / "labels.nii")
    wider = nib.affines.from_matvec(np.eye(3), [-3, 0, 0])
    nib.save(nib.Nifti1Image(np.ones((8, 4, 4), np.uint8), wider), tmp_path / "truth.nii")
    done = gpuseg.run("compare", tmp_path / "labels.nii", tmp_path / "truth.nii", "--json")
    assert json.loads(done.stdout)["labels"]["1"]["sensitivity"] == 0.5
