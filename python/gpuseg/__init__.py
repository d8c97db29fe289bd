"""gpuseg labels tissues in CT scans of teeth and T1 MRI scans of brains, on NVIDIA GPUs or the CPU.

A scan is a path, an array on the CPU or a GPU, a nibabel image or a `RawFile`. Arrays are indexed [x, y, z].
`gpuseg.study` labels many scans into a folder, and `gpuseg.cluster` spreads that over a Dask cluster.
"""

from . import cluster
from ._change import PairsFailed, change, changes
from ._core import (
    Cancelled,
    DeviceError,
    Error,
    InputError,
    OutOfMemory,
    OutputError,
    SettingError,
    __version__,
)
from ._inputs import RawFile, RawLayout
from ._jobs import Result, TemplateSpace, brain, compare, measure, tooth, train
from ._kernels import LevelSet, entropy, gfrls, pcnn
from ._settings import Paper
from ._study import ScansFailed, read_scan_list, study
from ._tools import LoadCase, MeshPart, Phantom, StressPeak, devices, fracture, info, mesh, phantom

__all__ = [
    "Cancelled",
    "DeviceError",
    "Error",
    "InputError",
    "LevelSet",
    "MeshPart",
    "OutOfMemory",
    "OutputError",
    "PairsFailed",
    "Paper",
    "Phantom",
    "RawFile",
    "RawLayout",
    "Result",
    "TemplateSpace",
    "ScansFailed",
    "SettingError",
    "__version__",
    "brain",
    "change",
    "changes",
    "cluster",
    "compare",
    "devices",
    "entropy",
    "gfrls",
    "info",
    "measure",
    "mesh",
    "fracture",
    "LoadCase",
    "StressPeak",
    "pcnn",
    "phantom",
    "read_scan_list",
    "study",
    "tooth",
    "train",
]
