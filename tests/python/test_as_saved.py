"""Tests folders and files as people and scanners leave them."""

import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image
from writers import (
    SPACING,
    aim_file,
    amira,
    detached_metaimage,
    dicom_frames,
    dicom_series,
    nrrd,
    pictures,
    raw,
)

VOLUME = np.random.default_rng(3).integers(256, size=(6, 12, 10), dtype=np.uint8)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scan").mkdir()
    return tmp_path / "scan"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_nrecon_log(gpuseg, folder, encoding):
    for z, pixels in enumerate(VOLUME):
        Image.fromarray(pixels).save(folder / f"m_rec{2 * z + 4:08}.bmp")
    for preview in ("m_rec_spr.bmp", "m_pp1.bmp", "m_pp2.bmp", ".hidden1.bmp", ".hidden2.bmp"):
        Image.new("RGB", (3, 3), "red").save(folder / preview)
    lines = ["[System]", "Pixel Size (um)=7.4", "User=Zähne", "[Reconstruction]", "Pixel Size (um)=8,5"]
    (folder / "m_rec.log").write_text(
        "\r\n".join([*lines, "Section to Section Step=2", "Sections Count=9"]), encoding
    )
    (folder / "another.log").write_text("[Reconstruction]\nPixel Size (um)=1")
    assert gpuseg.info(folder)["spacing_mm"] == pytest.approx([0.0085, 0.0085, 0.017])
    assert "6 of the 9 slices" in gpuseg.run("info", folder).stderr
    (folder / "m_rec.log").rename(folder / "third.log")
    assert "disagree" in gpuseg.refusal(folder)


def test_slices_that_do_not_belong_together(gpuseg, folder):
    pictures("png")(folder, VOLUME)
    assert "name the folder" in gpuseg.refusal(folder / "tooth 36_0002.png")
    Image.new("RGB", (10, 12), "red").save(folder / "tooth 36_0002.png")
    assert "0002.png: holds colour" in gpuseg.refusal(folder)
    Image.fromarray(VOLUME[2].astype(np.uint16) * 256).save(folder / "tooth 36_0002.png")
    assert "0002.png: has another pixel type" in gpuseg.refusal(folder)


@pytest.mark.parametrize(
    ("axes", "cause"), [("TYX", "Image > Properties"), ("ZCYX", "channels"), ("TZYX", "time series")]
)
def test_hyperstacks(gpuseg, folder, axes, cause):
    tifffile.imwrite(
        folder / "a.tif",
        VOLUME if len(axes) == 3 else VOLUME.reshape(3, 2, 12, 10),
        imagej=True,
        metadata={"axes": axes},
    )
    assert cause in gpuseg.refusal(folder / "a.tif")


def test_imagej_signed_values_and_a_missing_depth(gpuseg, folder):
    metadata = {"axes": "ZYX", "unit": "um", "cf": 0, "c0": -32768, "c1": 1}
    tifffile.imwrite(
        folder / "a.tif", VOLUME + np.uint16(32700), imagej=True, resolution=(0.1, 0.1), metadata=metadata
    )
    info = gpuseg.info(folder / "a.tif")
    assert (info["min"], info["spacing_mm"]) == (int(VOLUME.min()) - 68, None)


def test_headers_that_claim_too_much(gpuseg, folder):
    (scan,) = nrrd(folder, VOLUME)
    whole = scan.read_bytes()
    for sizes, cause in (
        (b"4100 4100 4100", "cut short"),
        (b"60000 60000 9", "limits"),
        (b"10 12 1e99", "damaged"),
    ):
        scan.write_bytes(whole.replace(b"10 12 6", sizes))
        assert cause in gpuseg.refusal(scan)
    words = raw(folder, VOLUME)
    assert "has 723 bytes" in gpuseg.refusal(*words[:-2], "--raw-offset", 9)
    VOLUME.tofile(words[0])
    assert "--raw-size" in gpuseg.refusal(words[0])


def test_dicom_slices_with_their_own_slopes(gpuseg, folder):
    dicom_series(folder, VOLUME.astype(np.int16), rescale=lambda z: (z + 1, -100 * z))
    (folder / "notes.txt").write_text("litter")
    expected = [(z + 1.0) * pixels - 100 * z for z, pixels in enumerate(VOLUME)]
    assert gpuseg.info(folder)["mean"] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"SeriesInstanceUID": "4.5.6"}, "missing between IM37 and IM111"),
        ({"ImagePositionPatient": [0, 0, 0]}, "same place"),
        ({"ImagePositionPatient": [0, 0, 0.75]}, "missing between IM37 and IM111"),
        ({"ImageOrientationPatient": [0, 1, 0, 0, 0, 1]}, "missing between IM37 and IM111"),
        ({"PhotometricInterpretation": "PALETTE COLOR"}, "missing between IM37 and IM111"),
        ({"Rows": 5000, "Columns": 5000}, "IM74: the file is cut short"),
    ],
)
def test_dicom_series_that_are_no_volume(gpuseg, folder, change, cause):
    dicom_series(folder, VOLUME)
    data = pydicom.dcmread(folder / "IM74")
    data.update(change)
    data.save_as(folder / "IM74")
    message = gpuseg.refusal(folder)
    assert cause in message
    assert "SECRET" not in message


def test_damaged_dicom_never_crashes_gpuseg(gpuseg, folder):
    (scan,) = dicom_frames(folder, VOLUME)
    whole, rng = np.fromfile(scan, np.uint8), np.random.default_rng(4)
    statuses = set()
    for _ in range(40):
        damaged = whole.copy()
        damaged[rng.integers(132, len(whole) - VOLUME.size, 4)] = rng.integers(256, size=4)
        damaged.tofile(scan)
        statuses.add(gpuseg.run("info", scan).returncode)
    assert 1 in statuses
    assert statuses <= {0, 1}


def nrecon_log(folder, size, first=0):
    lines = [
        "[Acquisition]",
        "Number Of Files=4",
        "Number Of Columns=7",
        "Number Of Rows=5",
        "[Reconstruction]",
    ]
    lines += [f"Result Image Width (pixels)={size[0]}", f"Result Image Height (pixels)={size[1]}"]
    lines += [f"Sections Count={size[2]}", f"First Section={first}", "Pixel Size (um)=20"]
    (folder / "m_rec.log").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("size", "first", "advice"),
    [((20, 24, 12), 0, "0.04 if they were resized"), ((10, 12, 12), 400, "--spacing 0.02")],
)
def test_a_log_of_other_slices_gives_no_voxel_size(gpuseg, folder, size, first, advice):
    pictures("png")(folder, VOLUME)
    nrecon_log(folder, size, first)
    assert gpuseg.info(folder)["spacing_mm"] is None
    assert advice in gpuseg.run("info", folder).stderr


def test_projections_are_not_slices(gpuseg, folder):
    pictures("tif")(folder, VOLUME[:4, :5, :7])
    nrecon_log(folder, (10, 12, 6))
    assert "holds projections" in gpuseg.refusal(folder)
    (inner := folder / "m_Rec").mkdir()
    for z, pixels in enumerate(VOLUME):
        Image.fromarray(pixels).convert("RGB").save(inner / f"m_rec{z:04}.jpg", quality=100)
    nrecon_log(inner, (10, 12, 6))
    info = gpuseg.info(folder)
    assert (info["size"], info["spacing_mm"]) == ([10, 12, 6], [0.02] * 3)
    assert info["mean"] == pytest.approx(VOLUME.mean(), abs=0.2)
    (inner / "m_rec0003.jpg").write_bytes((inner / "m_rec0003.jpg").read_bytes()[:-60])
    assert "m_rec0003.jpg: is damaged" in gpuseg.refusal(folder)


@pytest.mark.parametrize(("newline", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16")])
def test_a_header_from_any_editor(gpuseg, folder, newline, encoding):
    (header,) = detached_metaimage(folder, VOLUME)
    header.write_text(header.read_text("utf-8-sig").replace(" = ", "\xa0= "), encoding, newline=newline)
    assert gpuseg.info(header)["spacing_mm"] == list(SPACING)


def test_a_header_with_a_size_left_out(gpuseg, folder):
    (header,) = detached_metaimage(folder, VOLUME)
    header.write_text("NDims = 2\nDimSize = 10 12\nElementType = MET_UCHAR\nElementDataFile = scan.raw")
    assert "6 times the voxels" in gpuseg.refusal(header)


def test_decimal_commas_in_a_header_are_refused(gpuseg, folder):
    (header,) = detached_metaimage(folder, VOLUME)
    lines = ["NDims = 3", "DimSize = 10 12 6", "ElementSpacing = 0,5 0,5 0,5", "ElementType = MET_UCHAR"]
    header.write_text("\n".join([*lines, "ElementDataFile = scan.raw"]))
    assert "decimal commas" in gpuseg.refusal(header)


def test_bytes_around_raw_voxels(gpuseg, folder):
    voxels, other = np.full((6, 12, 10), 100, np.uint8).tobytes(), b"\0" * 7
    words = [folder / "a.raw", "--raw-size", "10,12,6", "--raw-type", "uint8"]
    words[0].write_bytes(voxels + other)
    assert "--raw-trailer 7" in gpuseg.refusal(*words)
    words[0].write_bytes(other + voxels + other)
    assert gpuseg.info(*words, "--raw-offset", 7)["mean"] == 100
    words[0].write_bytes(other + voxels)
    assert "--raw-offset 7" in gpuseg.refusal(*words)
    words[0].write_bytes(voxels + bytes(72))  # The file is as long as if its width were 11.
    assert "--raw-trailer 72" in gpuseg.refusal(*words)
    assert gpuseg.info(*words, "--raw-trailer", 72)["mean"] == 100


def test_voxels_as_text_and_units_without_quotes(gpuseg, folder):
    lines = [
        "NRRD0004",
        "type: short",
        "dimension: 3",
        "sizes: 10 12 6",
        "encoding: ascii",
        "spacings: 250 500 125",
    ]
    (folder / "a.nrrd").write_text("\n".join([*lines, "units: um um um", "", *map(str, VOLUME.ravel())]))
    for scan in (folder / "a.nrrd", *amira(folder, VOLUME, "ASCII")):
        info = gpuseg.info(scan)
        assert [info["mean"], *info["spacing_mm"]] == pytest.approx([VOLUME.mean(), *SPACING])


@pytest.mark.parametrize(
    ("code", "runs"),
    [(0x150001, [0, 127, 20, 255, 46, 255, 146]), (0x80002, [0, 20, 127, 255, 127, 45, 0, 200, 0, 200])],
)
def test_scanco_runs(gpuseg, folder, code, runs):
    info = gpuseg.info(*aim_file(folder, VOLUME.shape, code, bytes(4) + bytes(runs), border=2))
    assert (info["size"], info["mean"]) == ([10, 12, 6], pytest.approx(127 * 300 / 720))


def test_two_volumes_in_one_tiff(gpuseg, folder):
    tifffile.imwrite(folder / "a.tif", np.stack([VOLUME] * 2), photometric="minisblack")
    assert "2 volumes" in gpuseg.refusal(folder / "a.tif")
