from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

_Scan: TypeAlias = Path | Array | RawFile
_Spacing: TypeAlias = Sequence[float] | None
_Affine: TypeAlias = Sequence[Sequence[float]] | None
_JobSettings: TypeAlias = ToothSettings | BrainSettings

__version__: str
DEFAULT_DEVICE: str

class Error(RuntimeError): ...
class InputError(Error): ...
class SettingError(InputError): ...
class OutputError(Error): ...
class OutOfMemory(Error, MemoryError): ...
class DeviceError(Error): ...
class Cancelled(Error): ...

class Tensor:
    @property
    def shape(self) -> list[int]: ...
    def __init__(self, array_or_capsule: object, /) -> None: ...

_Peak: TypeAlias = tuple[float, list[float], float, bool]

class Array:
    sform_code: int
    def __init__(
        self,
        voxels: Tensor,
        big_endian: bool,
        slope: float,
        intercept: float,
        spacing: _Spacing,
        affine: _Affine,
        /,
    ) -> None: ...

class RawFile:
    def __init__(self, path: Path, layout: RawLayout, /) -> None: ...

class CallOptions:
    def __init__(
        self, device: str, threads: int, progress: Callable[[str, float, float], object] | None, /
    ) -> None: ...

# The settings are filled by name, so only the fields whose defaults the package shows are declared here.
class LevelSetSettings:
    alpha: float
    sigma: float
    iterations: int

class NetworkSettings:
    decays: list[float]
    gains: list[float]
    beta: float
    levels: int
    iterations: int

class ToothSettings:
    method: Literal["default", "paper"]

class ChangeSettings: ...

class Training:
    features: Literal["intensity", "neighbours", "entropy", "neighbour-entropy", "all"]
    classifier: Literal["mlp", "bayes"]
    seed: int

class PhantomSettings:
    seed: int

class RawLayout: ...

class PaperSettings:
    gfrls: LevelSetSettings

class BrainSettings: ...
class Share: ...
class MeshSettings: ...
class FractureSettings: ...

def label(
    scan: _Scan, settings: _JobSettings, options: CallOptions, /
) -> tuple[_Affine, Any, dict[str, Any], str, _Affine]: ...
def label_share(share: Share, settings: _JobSettings, options: CallOptions, /) -> str: ...
def list_scans(share: Share, of_brains: bool, /) -> list[Path]: ...
def read_scan_list(file: Path, /) -> list[Path]: ...
def read_pair_table(file: Path, /) -> list[list[Path]]: ...
def changes(
    teeth: list[list[Path]], share: Share, settings: ChangeSettings, options: CallOptions, /
) -> str: ...
def train(training: Training, model: Path, options: CallOptions, /) -> dict[str, float]: ...
def compare(labels: _Scan, truth: _Scan, spacing: _Spacing, options: CallOptions, /) -> str: ...
def measure(
    labels: _Scan,
    kind: str,
    spacing: _Spacing,
    scan: _Scan | None,
    canals: Path | None,
    profiles: Path | None,
    centre_lines: Path | None,
    force: bool,
    options: CallOptions,
    /,
) -> tuple[str, list[str]]: ...
def mesh(
    labels: _Scan, output: Path, settings: MeshSettings, options: CallOptions, /
) -> tuple[list[tuple[str, int, float, float]], list[str]]: ...
def fracture(
    labels: _Scan, folder: Path, settings: FractureSettings, options: CallOptions, /
) -> tuple[list[tuple[str, tuple[_Peak, _Peak, _Peak, _Peak]]], list[float], list[str]]: ...
def info(scan: _Scan, options: CallOptions, /) -> tuple[str, list[str]]: ...
def phantom(settings: PhantomSettings, folder: Path, options: CallOptions, /) -> tuple[Path, Path]: ...
def devices(check: bool, options: CallOptions, /) -> str: ...
def gfrls(
    image: Array, start: Array, settings: LevelSetSettings, options: CallOptions, /
) -> tuple[Any, int, bool]: ...
def pcnn(stimulus: Array, settings: NetworkSettings, options: CallOptions, /) -> Any: ...
def entropy(image: Array, centres: Sequence[float], options: CallOptions, /) -> Any: ...
