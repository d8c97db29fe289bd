"""Converts users' paths, arrays, images and raw files to the forms that the library takes."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from . import _core


@runtime_checkable
class Image(Protocol):
    """gpuseg reads these attributes of a nibabel image."""

    @property
    def dataobj(self) -> Any: ...
    @property
    def affine(self) -> Any: ...
    @property
    def header(self) -> Any: ...


@runtime_checkable
class Tensor(Protocol):
    """A tensor is an array of any library that has DLPack, such as CuPy, PyTorch or JAX."""

    def __dlpack__(self, *, stream: Any = None, max_version: tuple[int, int] | None = None) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class RawLayout:
    """Describes a file with no header, in which x runs fastest. `type` is a name such as "uint16"."""

    size: Sequence[int]
    type: str
    big_endian: bool = False
    offset: int = 0
    trailer: int = 0

    def for_library(self) -> _core.RawLayout:
        layout = _core.RawLayout()
        for name, value in vars(self).items():
            setattr(layout, name, value)
        return layout


@dataclass(frozen=True)
class RawFile:
    """Names a scan in a file with no header, and gives its layout."""

    path: PathLike
    layout: RawLayout


Scan: TypeAlias = PathLike | NDArray[Any] | Tensor | Image | RawFile
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Spacing: TypeAlias = float | Numbers | None

DLPACK_GPUS = (2, 13)  # These are DLPack's device types kDLCUDA and kDLCUDAManaged.
DLPACK_VERSION = (1, 0)  # This version is the first that can pass a read-only array.
LEGACY_STREAM = 1
MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def lengths(spacing: Spacing) -> list[float] | None:
    if spacing is None:
        return None
    numbers: list[float] = np.asarray(spacing, float).ravel().tolist()
    if len(numbers) not in (1, 3) or not min(numbers) > 0:
        raise _core.SettingError(f"spacing: expected one positive length in mm or three, not {spacing}")
    return numbers * (3 // len(numbers))


def is_on_gpu(scan: object) -> bool:
    return isinstance(scan, Tensor) and scan.__dlpack_device__()[0] in DLPACK_GPUS


def in_library_of(scan: object, result: Any) -> Any:
    """A result for an array on a GPU becomes an array of the same library. Any other is NumPy's already."""
    if not is_on_gpu(scan):
        return result
    if namespace := getattr(scan, "__array_namespace__", None):
        return namespace().from_dlpack(result)
    modules = (sys.modules[base.__module__.partition(".")[0]] for base in type(scan).__mro__)
    return next((module.from_dlpack(result) for module in modules if hasattr(module, "from_dlpack")), result)


def to_numpy(voxels: NDArray[Any] | Tensor) -> NDArray[Any]:
    """Returns a view of an array on the host. NumPy's own protocol comes first, since it has more types."""
    if np.ma.isMaskedArray(voxels):
        raise _core.InputError("a masked array's mask would be ignored; give its .filled(0) instead")
    has_only_dlpack = isinstance(voxels, Tensor) and not hasattr(voxels, "__array__")
    return np.from_dlpack(voxels) if has_only_dlpack else np.asarray(voxels)


def import_from_gpu(voxels: Tensor) -> _core.Tensor:
    # The array's library makes the legacy stream wait for pending work, and gpuseg follows that stream.
    try:
        return _core.Tensor(voxels.__dlpack__(stream=LEGACY_STREAM, max_version=DLPACK_VERSION))
    except TypeError:  # DLPack's standard asks for this second try, for libraries from before version 1.
        return _core.Tensor(voxels.__dlpack__(stream=LEGACY_STREAM))


def check_shape(shape: Sequence[int]) -> None:
    if len(shape) < 3 or any(size != 1 for size in shape[3:]):
        raise _core.InputError(f"expected one volume with three axes, not an array of shape {tuple(shape)}")


def borrow(
    voxels: NDArray[Any] | Tensor,
    slope: float = 1,
    intercept: float = 0,
    spacing: Sequence[float] | None = None,
    affine: Sequence[Sequence[float]] | None = None,
) -> _core.Array:
    if is_on_gpu(voxels):
        tensor = import_from_gpu(voxels)
        check_shape(tensor.shape)
        return _core.Array(tensor, False, slope, intercept, spacing, affine)
    voxels = to_numpy(voxels)
    check_shape(voxels.shape)
    if voxels.dtype == bool:
        voxels = voxels.view(np.uint8)
    elif voxels.dtype.kind not in "iuf":
        raise _core.InputError(f"expected an array of real numbers, not of {voxels.dtype}")
    elif voxels.dtype.kind == "f" and voxels.itemsize not in (4, 8):
        voxels = voxels.astype(np.float32)
    native = np.require(voxels.reshape(voxels.shape[:3]), requirements="A").view(
        voxels.dtype.newbyteorder("=")
    )
    return _core.Array(_core.Tensor(native), not voxels.dtype.isnative, slope, intercept, spacing, affine)


def borrow_image(image: Image) -> _core.Array:
    """The stored voxels and their slope are passed on, so the labels are those of the image's file."""
    header, stored = image.header, image.dataobj
    scaled = hasattr(stored, "get_unscaled") and np.isscalar(getattr(stored, "slope", None))
    scale = (float(stored.slope), float(stored.inter)) if scaled else (1.0, 0.0)
    voxels = np.asanyarray(stored.get_unscaled() if scaled else stored)
    if image.affine is None:
        return borrow(voxels, *scale)
    is_nifti = hasattr(header, "get_xyzt_units")
    unit = MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0) if is_nifti else 1.0
    # nibabel makes up an affine for a NIfTI file that has none, and that one is not passed on.
    placed = not is_nifti or header["sform_code"] > 0 or header["qform_code"] > 0
    spacing = [unit * float(length) for length in (*header.get_zooms(), 0, 0)[:3]]
    array = borrow(voxels, *scale, spacing, (unit * image.affine[:3]).tolist() if placed else None)
    array.sform_code = max(int(header["sform_code"]), 1) if is_nifti else 1
    return array


def source(scan: Scan, array_spacing: Spacing = None) -> Path | _core.Array | _core.RawFile:
    if isinstance(scan, str | os.PathLike):
        return Path(scan)
    if isinstance(scan, RawFile):
        return _core.RawFile(Path(scan.path), scan.layout.for_library())
    if isinstance(scan, Tensor):
        return borrow(scan, spacing=lengths(array_spacing))
    if isinstance(scan, Image):
        return borrow_image(scan)
    raise TypeError(f"expected a path, an array, a nibabel image or a RawFile, not {type(scan).__name__}")
