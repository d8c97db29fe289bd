"""A small array library on the simulated GPU, which exchanges arrays by DLPack as CuPy does.

Run as a program, on the simulated library, it checks gpuseg with them.
"""

import ctypes as c
import sys
import weakref

import gpuseg
import numpy as np

library = c.CDLL("libgpuseg.so." + gpuseg.__version__.rpartition(".")[0])
upload = library._ZN6gpuseg9simulated6uploadEPKvm
upload.restype, upload.argtypes = c.c_void_p, [c.c_void_p, c.c_size_t]
download = library._ZN6gpuseg9simulated8downloadEPvPKvm
download.argtypes = [c.c_void_p, c.c_void_p, c.c_size_t]
pointer_in = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))
CUDA = 2


class Header(c.Structure):
    """The start of DLPack's DLTensor."""

    _fields_ = [("data", c.c_void_p), ("device_type", c.c_int32), ("device_id", c.c_int32),
                ("ndim", c.c_int32), ("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16),
                ("shape", c.POINTER(c.c_int64)), ("strides", c.POINTER(c.c_int64))]  # fmt: skip


class Array:
    def __init__(self, values):
        self.values = values
        self.memory = upload(values.ctypes.data, values.nbytes)

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream=None):
        assert stream == 1
        capsule = self.values.__dlpack__()
        header = Header.from_address(pointer_in(capsule, b"dltensor"))
        header.data, header.device_type = self.memory, CUDA
        return capsule


class ReadOnlyArray(Array):
    """Such an array can be passed only by version 1 of DLPack, whose DLTensor follows 32 other bytes."""

    def __dlpack__(self, *, stream=None, max_version=None):
        capsule = np.broadcast_to(self.values, self.values.shape).__dlpack__(max_version=max_version)
        header = Header.from_address(pointer_in(capsule, b"dltensor_versioned") + 32)
        header.data, header.device_type = self.memory, CUDA
        return capsule


def from_dlpack(result):
    """Returns a copy on the host."""
    assert tuple(result.__dlpack_device__()) == (CUDA, 0)
    capsule = result.__dlpack__(stream=1)
    header = Header.from_address(pointer_in(capsule, b"dltensor"))
    values = np.empty(header.shape[: header.ndim], "iuf"[header.code] + str(header.bits // 8), order="F")
    assert [step * values.itemsize for step in header.strides[: header.ndim]] == list(values.strides)
    assert download(values.ctypes.data, header.data, values.nbytes) == 0
    return values


def main(brain):
    rng = np.random.default_rng(1)
    image = rng.integers(0, 256, (9, 34, 21), np.uint8)
    start = np.asfortranarray(rng.random(image.shape) < 0.5)
    assert (gpuseg.pcnn(Array(image)) == gpuseg.pcnn(image, device="cpu")).all()
    assert (
        gpuseg.entropy(Array(image), (40, 90, 200)) == gpuseg.entropy(image, (40, 90, 200), device="cpu")
    ).all()
    found, expected = (
        gpuseg.gfrls(*arrays, iterations=3) for arrays in [(Array(image), Array(start)), (image, start)]
    )
    assert (found.inside == expected.inside).all()

    scan = np.load(brain)
    found, expected = (gpuseg.brain(voxels, 4, probabilities=True) for voxels in (Array(scan), scan))
    assert found.measurements["device"].startswith("cuda:0") and found.volumes == expected.volumes
    assert (found.labels == expected.labels).all()
    assert (found.probabilities["GM"] == expected.probabilities["GM"]).all()

    assert gpuseg.info(ReadOnlyArray(image)) == gpuseg.info(image)

    released = weakref.ref(values := image.copy())
    assert gpuseg.info(Array(values)) == gpuseg.info(image)
    del values
    assert released() is None


if __name__ == "__main__":
    main(sys.argv[1])
