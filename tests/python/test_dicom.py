"""Tests DICOM as cone-beam and micro-CT scanners export it."""

import json
import shutil
import zipfile

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from writers import SPACING, dataset, dicom_frames, dicom_series, item, pictures, zipped

VOLUME = np.random.default_rng(5).integers(200, size=(24, 12, 10)).astype(np.uint16)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scan").mkdir()
    return tmp_path / "scan"


def edit(folder, tags, syntax=None):
    """`tags(z)` gives each slice's changes, with None for those to remove."""
    for z in range(len(VOLUME)):
        data = pydicom.dcmread(file := folder / f"IM{z * 37 % 1009}")
        for name, value in tags(z).items():
            delattr(data, name) if value is None else setattr(data, name, value)
        data.file_meta.TransferSyntaxUID = syntax or data.file_meta.TransferSyntaxUID
        pydicom.dcmwrite(
            file,
            data,
            enforce_file_format=True,
            implicit_vr=None if syntax is None else False,
            little_endian=True,
        )


def assert_reads(gpuseg, scan, volume=VOLUME, spacing=SPACING):
    """The voxels are small whole numbers, so they compare as labels."""
    np.ascontiguousarray(volume, np.uint8).tofile(gpuseg.out.parent / "truth.raw")
    truth = gpuseg.out.parent / "truth.mhd"
    truth.write_text(
        "NDims = 3\nDimSize = {2} {1} {0}\nElementType = MET_UCHAR\nElementDataFile = truth.raw\n".format(
            *volume.shape
        )
    )
    done = gpuseg.run("compare", scan, truth, "--json")
    assert done.returncode == 0, done.stderr
    assert {label["dice"] for label in json.loads(done.stdout)["labels"].values()} == {1}
    assert gpuseg.info(scan)["spacing_mm"] == pytest.approx(spacing, rel=1e-3)


def test_monochrome1_and_overlay_bits(gpuseg, folder):
    dicom_series(folder, (4095 - VOLUME) | 0x8000)
    edit(folder, lambda _: {"PhotometricInterpretation": "MONOCHROME1", "BitsStored": 12, "HighBit": 11})
    assert_reads(gpuseg, folder)


@pytest.mark.parametrize(("step", "digits"), [(0.148, 1), (0.04, 1), (0.0173, 2)])
def test_rounded_positions(gpuseg, folder, step, digits):
    dicom_series(folder, VOLUME)
    edit(folder, lambda z: {"ImagePositionPatient": [0, 0, f"{z * step:.{digits}f}"], "SliceThickness": step})
    assert_reads(gpuseg, folder, spacing=(*SPACING[:2], step))
    (folder / "IM370").unlink()
    assert "IM" in gpuseg.refusal(folder)


def test_a_gap_is_not_taken_for_rounding(gpuseg, folder):
    dicom_series(folder, VOLUME)
    edit(folder, lambda z: {"ImagePositionPatient": [0, 0, z + (z > 11)]})
    assert "missing between IM407 and IM444" in gpuseg.refusal(folder)


@pytest.mark.parametrize(
    "tags",
    [
        lambda z: {"ImagePositionPatient": None, "SliceLocation": z * SPACING[2]},
        lambda z: {"ImagePositionPatient": None, "InstanceNumber": z, "SpacingBetweenSlices": SPACING[2]},
        lambda z: {
            "ImagePositionPatient": [1, 2, 3],
            "InstanceNumber": z,
            "SpacingBetweenSlices": SPACING[2],
        },
        lambda z: {
            "ImageOrientationPatient": None,
            "ImagePositionPatient": [-z * SPACING[2], 0, 0],
            "InstanceNumber": z,
        },
        lambda z: {"SeriesInstanceUID": f"1.2.{z}"},
    ],
)
def test_what_exporters_leave_out(gpuseg, folder, tags):
    dicom_series(folder, VOLUME)
    edit(folder, tags)
    assert_reads(gpuseg, folder)


def test_a_thickness_is_the_distance_only_of_cubes(gpuseg, folder):
    dicom_series(folder, VOLUME)
    edit(folder, lambda z: {"ImagePositionPatient": None, "InstanceNumber": z, "SliceThickness": 1})
    assert gpuseg.info(folder)["spacing_mm"] is None
    assert "--spacing 0.25,0.5,1 " in gpuseg.run("info", folder).stderr
    edit(folder, lambda _: {"PixelSpacing": [1, 1]})
    assert_reads(gpuseg, folder, spacing=(1, 1, 1))


@pytest.mark.parametrize("vector", ["SliceLocationVector", "GridFrameOffsetVector"])
def test_frames_placed_by_a_vector(gpuseg, folder, vector):
    data = dataset(VOLUME[::-1])
    data.update({"NumberOfFrames": len(VOLUME), "PixelSpacing": [0.5, 0.25], "SliceThickness": 1})
    data.save_as(scan := folder / "scan.dcm", enforce_file_format=True)
    assert gpuseg.info(scan)["spacing_mm"] is None
    data.update({vector: [-z * SPACING[2] for z in range(len(VOLUME))]})
    data.save_as(scan, enforce_file_format=True)
    assert_reads(gpuseg, scan)


@pytest.mark.parametrize(
    "tags", [{"EchoNumbers": 2}, {"EchoTime": 7}, {"ImageType": ["ORIGINAL", "PRIMARY", "P"]}], ids=str
)
def test_slices_of_another_echo_or_the_phase_are_not_stacked(gpuseg, folder, tags):
    usual = {"EchoNumbers": 1, "EchoTime": 2, "ImageType": ["ORIGINAL", "PRIMARY", "M"]}
    dicom_series(folder, VOLUME)
    edit(folder, lambda z: usual | (tags if z == 2 else {}))
    assert "IM74 is of another echo" in gpuseg.refusal(folder)
    edit(folder, lambda z: usual | (tags if z > 21 else {"EchoTime": 2 + z % 2 / 1000}))
    assert_reads(gpuseg, folder, VOLUME[:22])


@pytest.mark.parametrize(
    "groups",
    [
        lambda volume: {"FrameContentSequence": item(TemporalPositionIndex=volume + 1)},
        lambda volume: {"FrameContentSequence": item(StackID=str(volume))},
        lambda volume: {"MREchoSequence": item(EffectiveEchoTime=2.0 + volume)},
        lambda volume: {
            "MRImageFrameTypeSequence": item(ComplexImageComponent=["MAGNITUDE", "PHASE"][volume])
        },
        None,
    ],
)
def test_the_volumes_of_one_file_are_series(gpuseg, folder, groups):
    """Volumes that tags tell apart take turns, and the others follow each other."""
    volumes = np.stack([VOLUME, VOLUME // 2])
    order = sorted(np.ndindex(2, len(VOLUME)), key=lambda frame: frame[::-1] if groups else frame)
    (scan,) = dicom_frames(folder, np.stack([volumes[frame] for frame in order]))
    data = pydicom.dcmread(scan)
    for own, (volume, z) in zip(data.PerFrameFunctionalGroupsSequence, order, strict=True):
        own.PlanePositionSequence = item(ImagePositionPatient=[0, 0, z * SPACING[2]])
        own.update(groups(volume) if groups else {})
    data.save_as(scan)
    assert "holds two series" in gpuseg.refusal(scan)
    for number, volume in enumerate(volumes, 1):
        assert_reads(gpuseg, f"{scan}#{number}", volume)


def test_decimal_commas_and_no_preamble(gpuseg, folder):
    dicom_series(folder, VOLUME)
    for file in folder.iterdir():
        stored = file.read_bytes().replace(b"0.5\\0.25", b"0,5\\0,25")
        file.write_bytes(stored[stored.index(b"\x08\x00\x16\x00") :])
    assert_reads(gpuseg, folder)


def test_deflated(gpuseg, folder):
    dicom_series(folder, VOLUME)
    edit(folder, lambda _: {}, uid.DeflatedExplicitVRLittleEndian)
    assert_reads(gpuseg, folder)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.DeflatedExplicitVRLittleEndian, None),
        (uid.RLELossless, None),
        (
            uid.JPEGLosslessSV1,
            lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=16),
        ),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (
            uid.JPEG2000Lossless,
            lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True),
        ),
    ],
)
def test_compressed_frames(gpuseg, folder, syntax, encode):
    (scan,) = dicom_frames(folder, VOLUME)
    data = pydicom.dcmread(scan)
    if syntax == uid.RLELossless:
        data.compress(syntax)
    elif encode:
        data.PixelData = pydicom.encaps.encapsulate([encode(pixels) for pixels in VOLUME], 3, has_bot=False)
        data["PixelData"].VR = "OB"
    data.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(scan, data, enforce_file_format=True)
    assert_reads(gpuseg, scan)


def test_greys_stored_as_rgb(gpuseg, folder):
    dicom_series(folder, VOLUME.astype(np.uint8))
    tags = {"PhotometricInterpretation": "RGB", "SamplesPerPixel": 3, "PlanarConfiguration": 0}
    edit(folder, lambda z: tags | {"PixelData": VOLUME[z].astype(np.uint8).repeat(3).tobytes()})
    assert_reads(gpuseg, folder)


def test_a_disc_with_a_localizer_a_screenshot_a_report_and_a_copy(gpuseg, folder):
    (inner := folder / "DICOM/ST0/SE1").mkdir(parents=True)
    dicom_series(inner, VOLUME)
    shutil.copy(inner / "IM37", inner / "IM37 - Copy")
    (folder / "DICOMDIR").write_bytes(bytes(128) + b"DICM")
    pictures("png")(folder, VOLUME[:3].astype(np.uint8))
    for name, tags in {
        "scout": {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]},
        "screen": {"PhotometricInterpretation": "YBR_FULL", "SeriesInstanceUID": "7.8"},
        "report": {"SOPClassUID": uid.XRayRadiationDoseSRStorage},
    }.items():
        data = dataset(VOLUME[0])
        data.update(tags)
        if name == "report":
            del data.Rows, data.PixelData
        data.save_as(inner / name, enforce_file_format=True)
    for scan in (folder, folder / "DICOMDIR", inner / "IM74"):
        assert_reads(gpuseg, scan)
    assert "left out" in gpuseg.run("info", folder).stderr


def test_choosing_a_series(gpuseg, tmp_path, folder):
    for name, volume in (("a", VOLUME), ("b", VOLUME[::-1, :8])):
        (folder / name).mkdir()
        dicom_series(folder / name, volume)
    archive = shutil.make_archive(tmp_path / "both", "zip", folder)
    for scan in (folder, archive):
        message = gpuseg.refusal(scan)
        assert "--series" in message
        assert "2: 10 x 8 x 24 voxels, 0.25 mm wide, from b/IM0" in message
        assert_reads(gpuseg, f"{scan}#2", VOLUME[::-1, :8])
        assert gpuseg.info(scan, "--series", 1)["size"] == [10, 12, 24]
        assert "holds two series" in gpuseg.refusal(scan, "--series", 3)


def test_a_wildcard_names_its_series_once_and_a_study_resumes(gpuseg, folder, tooth):
    dicom_series(folder, tooth[0])
    for words, name in (([*sorted(folder.iterdir())], "IM0"), ([folder, "--series", 1], "scan_series-1")):
        assert gpuseg.run("tooth", *words, "-o", gpuseg.out).stdout.startswith(f"{name}:")
        stamp = (gpuseg.out / f"{name}_dseg.nii.gz").stat().st_mtime_ns
        assert gpuseg.run("tooth", *words, "-o", gpuseg.out).returncode == 0
        assert (gpuseg.out / f"{name}_dseg.nii.gz").stat().st_mtime_ns == stamp
    assert len(list(gpuseg.out.glob("*_dseg.json"))) == 2


def test_an_archive_writes_nothing_and_is_bounded(gpuseg, tmp_path, folder):
    (archive,) = zipped(dicom_series)(folder, VOLUME)
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("../escaped.txt", "text")
    assert_reads(gpuseg, archive)
    assert not list(tmp_path.rglob("escaped.txt"))
    whole = bytearray(archive.read_bytes())
    size = whole.rindex(b"PK\x01\x02") + 24
    archive.write_bytes(whole[:size] + b"\xff\xff\xff\x7f" + whole[size + 4 :])
    assert "damaged" in gpuseg.refusal(archive)
    archive.write_bytes(whole[: len(whole) // 2])
    assert "cut short" in gpuseg.refusal(archive)
