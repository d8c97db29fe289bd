"""Each writer stores a volume, z first, with SPACING, and returns the words that name it to gpuseg."""

import gzip
import struct
import zipfile
import zlib

import nibabel as nib
import numpy as np
import pydicom
import SimpleITK as sitk
import tifffile
from PIL import Image

SPACING = (0.25, 0.5, 0.125)
ALL_TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def big_endian(volume):
    return volume.dtype.byteorder == ">"


def nifti(folder, volume, name="scan.nii.gz", kind=nib.Nifti1Image):
    header = kind.header_class(endianness=">" if big_endian(volume) else "<")
    nib.save(kind(volume.T, np.diag([*SPACING, 1]), header, dtype=volume.dtype), folder / name)
    return [folder / name]


def nifti2_pair(folder, volume):
    return nifti(folder, volume, "scan.img", nib.Nifti2Pair)


def nrrd(folder, volume, detached=False):
    name = {"f4": "float", "f8": "double"}.get(volume.dtype.str[1:], volume.dtype.name + "_t")
    lines = [
        "NRRD0004",
        "# a comment: with a colon",
        f"type: {name}",
        "dimension: 4",
        "kinds: list domain domain domain",
    ]
    lines += [
        "sizes: 1 {2} {1} {0}".format(*volume.shape),
        "spacings: nan 250 0.05 0.125",
        'units: "" "µm" "cm" "mm"',
    ]
    lines += [f"endian: {'big' if big_endian(volume) else 'little'}", "type:=not a field"]
    if detached:
        (folder / "the voxels").write_bytes(b"preamble" + volume.tobytes())
        (folder / "scan.nhdr").write_text(
            "\r\n".join([*lines, "encoding: raw", "byte skip: -1", "data file: the voxels"])
        )
        return [folder / "scan.nhdr"]
    (folder / "scan.nrrd").write_bytes(
        "\n".join([*lines, "encoding: gzip", "", ""]).encode() + gzip.compress(volume.tobytes())
    )
    return [folder / "scan.nrrd"]


def detached_nrrd(folder, volume):
    return nrrd(folder, volume, detached=True)


def metaimage(folder, volume, name="scan.mha", compress=True):
    image = sitk.GetImageFromArray(volume.astype(volume.dtype.newbyteorder("=")))
    image.SetSpacing(SPACING)
    sitk.WriteImage(image, folder / name, compress)
    return [folder / name]


def detached_metaimage(folder, volume):
    (header,) = metaimage(folder, volume, "scan.mhd", compress=False)
    volume.tofile(folder / "scan.raw")
    header.write_text(
        header.read_text().replace("MSB = False", f"MSB = {big_endian(volume)}"), encoding="utf-8-sig"
    )
    return [header]


def raw(folder, volume):
    (folder / "scan.raw").write_bytes(b"\x1f\x8b\x08" + volume.tobytes())
    size = "{2},{1},{0}".format(*volume.shape)
    order = "big" if big_endian(volume) else "little"
    return [
        folder / "scan.raw",
        "--raw-size",
        size,
        "--raw-type",
        volume.dtype.name,
        "--raw-endian",
        order,
        "--raw-offset",
        3,
    ]


def tiff(folder, volume, **options):
    options = {"photometric": "minisblack", "metadata": None} | options
    tifffile.imwrite(folder / "scan.tif", volume, byteorder=">" if big_endian(volume) else "<", **options)
    return [folder / "scan.tif"]


def tiled_bigtiff(folder, volume):
    return tiff(folder, volume, bigtiff=True, tile=(16, 16), compression="zlib")


def imagej(folder, volume, truncate=False):
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 125}
    return tiff(
        folder, volume, imagej=True, truncate=truncate, resolution=(1 / 250, 1 / 500), metadata=metadata
    )


def imagej_with_one_directory(folder, volume):
    return imagej(folder, volume, truncate=True)


def ome(folder, volume):
    metadata = {
        "axes": "ZYX",
        "PhysicalSizeX": 250,
        "PhysicalSizeY": 0.5,
        "PhysicalSizeYUnit": "mm",
        "PhysicalSizeZ": 125,
    }
    return tiff(folder, volume, ome=True, metadata=metadata)


def tiff_slices(folder, volume):
    for z, pixels in enumerate(volume):
        tifffile.imwrite(
            folder / f"s{z + 8}.TIF", pixels, byteorder=">" if big_endian(volume) else "<", rowsperstrip=5
        )
    return [folder]


def planar_rgb_slices(folder, volume):
    for z, pixels in enumerate(volume):
        tifffile.imwrite(
            folder / f"{z}.tiff", np.stack([pixels] * 3), photometric="rgb", planarconfig="separate"
        )
    return [folder]


def pictures(extension, mode=None):
    def write(folder, volume):
        for z, pixels in enumerate(volume):
            image = Image.fromarray(pixels.astype(pixels.dtype.newbyteorder("=")))
            if mode == "P":  # The palette is deliberately out of order.
                image = Image.fromarray(255 - pixels)
                image.putpalette([255 - i for i in range(256) for _ in range(3)])
            (image.convert(mode) if mode else image).save(folder / f"tooth 36_{z:04}.{extension}")
        return [folder]

    write.__name__ = f"{extension}_{mode}"
    return write


def dataset(pixels):
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    big = big_endian(pixels)
    data.file_meta.TransferSyntaxUID = (
        pydicom.uid.ExplicitVRBigEndian if big else pydicom.uid.ImplicitVRLittleEndian
    )
    data.SOPClassUID = pydicom.uid.CTImageStorage if pixels.ndim == 2 else pydicom.uid.EnhancedCTImageStorage
    data.SOPInstanceUID, data.SeriesInstanceUID = pydicom.uid.generate_uid(), "1.2.3"
    data.PatientName, data.PatientID, data.Modality = "SECRET^NAME", "SECRET", "CT"
    data.Rows, data.Columns = pixels.shape[-2:]
    data.SamplesPerPixel, data.PhotometricInterpretation = 1, "MONOCHROME2"
    data.BitsAllocated = data.BitsStored = 8 * pixels.itemsize
    data.HighBit, data.PixelRepresentation = data.BitsStored - 1, int(pixels.dtype.kind == "i")
    data.add_new("PixelData", "OW" if pixels.itemsize > 1 else "OB", pixels.tobytes())
    return data


def numbers(values):
    return [f"{value:.8g}" for value in values]


def dicom_series(folder, volume, axes=None, origin=(0, 0, 0), rescale=lambda z: (1, 0)):
    axes = np.eye(3) if axes is None else axes
    for z, pixels in enumerate(volume):
        data = dataset(pixels)
        data.InstanceNumber = len(volume) - z
        data.ImageOrientationPatient = numbers(axes[:2].ravel())
        data.ImagePositionPatient = numbers(origin + z * SPACING[2] * axes[2])
        data.PixelSpacing = numbers(SPACING[1::-1])
        data.RescaleSlope, data.RescaleIntercept = rescale(z)
        data.save_as(folder / f"IM{z * 37 % 1009}", enforce_file_format=True)
    return [folder]


def item(**attributes):
    data = pydicom.Dataset()
    data.update(attributes)
    return [data]


def dicom_frames(folder, volume, axes=None, origin=(0, 0, 0)):
    axes = np.eye(3) if axes is None else axes
    data = dataset(volume)
    data.NumberOfFrames = len(volume)
    data.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=numbers(SPACING[1::-1]), SliceThickness=SPACING[2]),
        PlaneOrientationSequence=item(ImageOrientationPatient=numbers(axes[:2].ravel())),
    )
    places = [
        item(ImagePositionPatient=numbers(origin + z * SPACING[2] * axes[2])) for z in range(len(volume))
    ]
    data.PerFrameFunctionalGroupsSequence = [item(PlanePositionSequence=place)[0] for place in places]
    data.save_as(folder / "scan.dcm", enforce_file_format=True)
    return [folder / "scan.dcm"]


def zipped(write):
    def write_zip(folder, volume):
        (folder / "inner").mkdir()
        write(folder / "inner", volume)
        with zipfile.ZipFile(folder / "scan.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("__MACOSX/CT/._IM0.dcm", "litter")
            for file in (folder / "inner").iterdir():
                archive.write(file, f"CT/{file.name}")
        return [folder / "scan.zip"]

    write_zip.__name__ = f"zipped_{write.__name__}"
    return write_zip


def little(volume):
    return volume.astype(volume.dtype.newbyteorder("<"))


def isq(folder, volume):
    header = bytearray(1024)
    size = volume.shape[::-1]
    struct.pack_into("<16si", header, 0, b"CTDATA-HEADER_V1", 3)
    struct.pack_into(
        "<6i", header, 44, *size, *(round(1000 * mm * n) for mm, n in zip(SPACING, size, strict=True))
    )
    struct.pack_into("<i", header, 508, 1)
    (folder / "C0000001.ISQ;1").write_bytes(header + volume.astype("<i2").tobytes() + bytes(10))
    return [folder / "C0000001.ISQ;1"]


def vax(values):
    return (4 * np.asarray(values, "<f4").reshape(-1)).view("<u2").reshape(-1, 2)[:, ::-1].tobytes()


def aim_file(folder, shape, code, data, wide=False, position=(0, 0, 0), border=0):
    words = [*position, *(side + 2 * border for side in shape[::-1]), *[border] * 3, *[0] * 12]
    if wide:
        image = struct.pack("<4i24q16x", 24, 0, 0, code, *words, *(round(1e6 * mm) for mm in SPACING))
        start = b"AIMDATA_V030   \0" + struct.pack("<5q", 40, len(image), 6, len(data), 0)
    else:
        image = struct.pack("<27i", 16, 0, 0, 0, 0, code, *words) + vax(SPACING) + bytes(20)
        start = struct.pack("<5i", 20, len(image), 6, len(data), 0)
    (folder / "scan.aim").write_bytes(start + image + b"SECRET" + data)
    return [folder / "scan.aim"]


def aim(folder, volume, wide=False):
    code = {"u1": 0x160001, "i1": 0x10001, "i2": 0x20002, "f4": 0x40004}[volume.dtype.str[1:]]
    return aim_file(
        folder, volume.shape, code, vax(volume) if code == 0x40004 else little(volume).tobytes(), wide
    )


def aim_version_3(folder, volume):
    return aim(folder, volume, wide=True)


def vgi(folder, volume):
    kind = {"u": "unsigned integer", "i": "integer", "f": "float"}[volume.dtype.kind]
    lines = [
        "{volume1}",
        "[representation]",
        "size = 1 1 1",
        "bitsperelement = 16",
        "[file1]",
        "SkipHeader = 4",
    ]
    lines += ["Size = {2} {1} {0}".format(*volume.shape), r"Name = D:\CT\old name.vol", f"Datatype = {kind}"]
    lines += [f"BitsPerElement = {8 * volume.itemsize}", "{volumeprimitive1}", "[geometry]"]
    lines += ["resolution = 250 500 125,0", "unit = µm", "{camera1}", "[geometry]", "resolution = 1 1 1"]
    (folder / "scan.vgi").write_text("\r\n".join(lines), "cp1252")
    (folder / "scan.vol").write_bytes(b"head" + little(volume).tobytes())
    return [folder / "scan.vol"]


def pcr(folder, volume):
    """A .pcr file has one voxel size for all three axes."""
    lines = ["[ImageData]", "Format=3", "[VolumeData]"]
    lines += [f"Volume_Size{axis}={side}" for axis, side in zip("XYZ", volume.shape[::-1], strict=True)]
    lines += ["VoxelSizeRec=0,125", f"Format={ {'u1': 1, 'u2': 5, 'f4': 10}[volume.dtype.str[1:]] }"]
    (folder / "scan.pcr").write_text("\r\n".join(lines))
    little(volume).tofile(folder / "scan.vol")
    return [folder / "scan.vol"]


def amira(folder, volume, encoding="", materials=""):
    kind = {"u1": "byte", "i2": "short", "u2": "ushort", "i4": "int", "f4": "float"}[volume.dtype.str[1:]]
    form, data = "BINARY" if big_endian(volume) else "BINARY-LITTLE-ENDIAN", volume.tobytes()
    if encoding == "ASCII":
        form, encoding, data = encoding, "", "\n".join(map(repr, volume.ravel().tolist())).encode()
    elif encoding == "HxZip":
        data = zlib.compress(data)
    elif encoding:
        data = b"".join(
            bytes([1, data[i], 0x80 + len(data[i + 1 : i + 9])]) + data[i + 1 : i + 9]
            for i in range(0, len(data), 9)
        )
    box = " ".join(
        f"1000 {1000 + 1000 * mm * (n - 1)}" for mm, n in zip(SPACING, volume.shape[::-1], strict=True)
    )
    lines = [f"# Avizo {form} 3.0", "define Lattice {2} {1} {0}".format(*volume.shape), "Parameters {"]
    lines += [materials, "Units {", 'Coordinates "µm"', "}", 'Content "a { brace",', f"BoundingBox {box},"]
    lines += ["History {", "BoundingBox 0 1 0 1 0 1", "}", 'CoordType "uniform"', "}"]
    lines += [
        f"Lattice {{ {kind} Data }} @1" + (f"({encoding},{len(data)})" if encoding else ""),
        "",
        "@1",
        "",
    ]
    (folder / "scan.am").write_bytes("\n".join(lines).encode() + data + b"\n")
    return [folder / "scan.am"]


def amira_zip(folder, volume):
    return amira(folder, volume, "HxZip")


def amira_runs(folder, volume):
    return amira(folder, volume, "HxByteRLE")


def mgz(folder, volume):
    nib.save(nib.MGHImage(little(volume).T, np.diag([*SPACING, 1])), folder / "orig.mgz")
    return [folder / "orig.mgz"]


def tiff_with_one_directory(folder, volume):
    return tiff(folder, volume, truncate=True, metadata={})


def metaimage_slices(folder, volume):
    (header,) = detached_metaimage(folder, volume)
    (folder / "scan.raw").unlink()
    for z, pixels in enumerate(volume):
        pixels.tofile(folder / f"s.{z + 1:03}")
    header.write_text(header.read_text().replace("scan.raw", f"s.%03d 1 {len(volume)} 1"))
    return [header]


def nrrd_list(folder, volume):
    (header,) = detached_nrrd(folder, volume)
    (folder / "the voxels").unlink()
    for z, pixels in enumerate(volume):
        (folder / f"slice {z}").write_bytes(b"two\nlines\n" + pixels.tobytes())
    names = "".join(f"\nslice {z}" for z in range(len(volume)))
    header.write_text(
        header.read_text().replace("byte skip: -1", "line skip: 2").replace("the voxels", "LIST" + names)
    )
    return [header]


# Each entry has a writer, the types that it can store, and whether it states the voxel size.
FORMATS = [
    *[
        (write, ALL_TYPES, True)
        for write in (nifti, nifti2_pair, nrrd, detached_nrrd, metaimage, detached_metaimage)
    ],
    *[(write, ALL_TYPES, False) for write in (raw, tiff, tiled_bigtiff, tiff_slices)],
    *[(write, ["u1", "u2", "f4"], True) for write in (imagej, imagej_with_one_directory, ome)],
    *[
        (write, ["u1", "u2", "i2"], True)
        for write in (dicom_series, dicom_frames, zipped(dicom_series), zipped(dicom_frames))
    ],
    *[
        (write, ["u1", "i2", "f4"], True)
        for write in (vgi, amira, amira_zip, mgz, metaimage_slices, nrrd_list)
    ],
    *[(write, ["i1", "i2", "f4"], True) for write in (aim, aim_version_3)],
    *[(write, ["u2"], False) for write in (tiff_with_one_directory, zipped(tiff_slices))],
    (isq, ["i2"], True),
    (amira_runs, ["u1"], True),
    *[(write, ["u1", "u2"], False) for write in (planar_rgb_slices, pictures("png"))],
    *[
        (pictures(extension, mode), ["u1"], False)
        for extension in ("png", "bmp", "tif")
        for mode in ("P", "RGB", "RGBA")
    ],
]
