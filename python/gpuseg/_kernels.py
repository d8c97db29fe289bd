"""These functions run the papers' three kernels on their own. They take uint8 arrays, indexed [x, y, z].

For an array on a GPU, the result is an array of its library, on that GPU.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import DEFAULT_DEVICE, CallOptions
from ._inputs import Tensor, borrow, in_library_of, is_on_gpu, to_numpy
from ._settings import filled

_GFRLS = _core.LevelSetSettings()
_PCNN = _core.NetworkSettings()


class LevelSet(NamedTuple):
    inside: NDArray[np.bool_]
    iterations: int
    converged: bool


def gfrls(
    image: NDArray[np.uint8] | Tensor,
    start: NDArray[Any] | Tensor,
    *,
    alpha: float = _GFRLS.alpha,
    sigma: float = _GFRLS.sigma,
    iterations: int = _GFRLS.iterations,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> LevelSet:
    """Evolves the level set from the mask `start` until nothing changes. The bright region ends up inside."""
    settings = filled(_core.LevelSetSettings(), alpha=alpha, sigma=sigma, iterations=iterations)
    inside, done, converged = _core.gfrls(
        borrow(image),
        borrow(start if is_on_gpu(start) else to_numpy(start).astype(bool, copy=False)),
        settings,
        CallOptions(device, threads, None),
    )
    return LevelSet(in_library_of(image, inside) > 0, done, converged)


def pcnn(
    stimulus: NDArray[np.uint8] | Tensor,
    *,
    decays: Sequence[float] = tuple(_PCNN.decays),
    gains: Sequence[float] = tuple(_PCNN.gains),
    beta: float = _PCNN.beta,
    levels: int = _PCNN.levels,
    iterations: int = _PCNN.iterations,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> NDArray[np.uint8]:
    """Returns the PCNN's last output in each slice of constant z, from 1 to `levels`.

    A stimulus of 255 stands for 1. `decays` and `gains` are those of feeding, linking and threshold.
    """
    settings = filled(
        _core.NetworkSettings(), decays=decays, gains=gains, beta=beta, levels=levels, iterations=iterations
    )
    output = _core.pcnn(borrow(stimulus), settings, CallOptions(device, threads, None))
    return cast(NDArray[np.uint8], in_library_of(stimulus, output))


def entropy(
    image: NDArray[np.uint8] | Tensor,
    centres: Sequence[float],
    *,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> NDArray[np.float32]:
    """Returns the entropies in bits of three k-means clusters in each 3×3×3 window, along a fourth axis.

    The clusters start from the three rising intensities `centres`. Voxels that are 0 belong to none.
    """
    bits = _core.entropy(borrow(image), centres, CallOptions(device, threads, None))
    return cast(NDArray[np.float32], in_library_of(image, bits))
