"""These functions label, train, compare and measure.

`device` and `threads` are the program's options; 0 threads is all cores.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import DEFAULT_DEVICE, CallOptions
from ._inputs import Numbers, PathLike, Scan, Spacing, in_library_of, lengths, source
from ._settings import (
    DEFAULT_METHOD,
    Kind,
    Method,
    Paper,
    Progress,
    brain_settings,
    filled,
    output_path,
    tooth_settings,
    warn,
)

if TYPE_CHECKING:
    from nibabel.nifti1 import Nifti1Image

_TRAINING = _core.Training()


@dataclass(frozen=True, eq=False, repr=False)
class TemplateSpace:
    """Holds a brain's tissues on a template's grid, by their names, and the fields between the two grids.

    The last axis of a field is a displacement in mm, in ITK's world, whose x points left and y backwards.
    """

    affine: NDArray[np.float64]
    """The affine takes the template's voxel indices to its world, in mm."""
    tissues: dict[str, NDArray[np.float32]]
    modulated: dict[str, NDArray[np.float32]]
    """These maps are multiplied by the Jacobian determinant, so each integrates to its tissue's volume."""
    smoothed: dict[str, NDArray[np.float32]]
    """With `smooth`, these are the modulated maps after smoothing."""
    to_template: NDArray[np.float32]
    """This field lies on the template's grid, and brings the scan's images there."""
    to_scan: NDArray[np.float32]
    """This field lies on the scan's grid, and brings the template's images there."""


def _in_template_space(maps: dict[str, Any], affine: Any) -> TemplateSpace:
    def tissues(ending: str) -> dict[str, Any]:
        names = {re.fullmatch(rf"space-\w+_label-([A-Z]+)_{ending}", key): key for key in maps}
        return {found[1]: maps[key] for found, key in names.items() if found}

    fields = {key.startswith("from-T1w_"): values for key, values in maps.items() if key.endswith("_xfm")}
    return TemplateSpace(
        np.array([*affine, [0, 0, 0, 1]]),
        tissues("probseg"),
        tissues("desc-modulated_probseg"),
        tissues("desc-smoothed_probseg"),
        to_template=fields[True],
        to_scan=fields[False],
    )


@dataclass(frozen=True, eq=False)
class Result:
    """A result holds the labels of one scan, on its grid, and what was measured on them.

    For an array on a GPU, the volumes are arrays of its library, on that GPU.
    """

    labels: NDArray[np.uint8] = field(repr=False)
    measurements: dict[str, Any] = field(repr=False)
    """This holds the sidecar's `tissues`, `measures`, `teeth`, `estimated`, `warnings` and any `canals`."""
    volumes: dict[str, float | None]
    """Each tissue's volume is in mm³, or None if the scan has no voxel size."""
    affine: NDArray[np.float64] | None = field(repr=False)
    """The affine takes voxel indices to the world, in mm."""
    mask: NDArray[np.bool_] | None = field(repr=False)
    """The mask marks the intracranial cavity of a whole head."""
    probabilities: dict[str, NDArray[np.float32]] = field(repr=False)
    corrected: NDArray[np.float32] | None = field(repr=False)
    """With `probabilities`, this is the brain's scan divided by its bias field."""
    bias_field: NDArray[np.float32] | None = field(default=None, repr=False)
    partial_volumes: dict[str, NDArray[np.float32]] = field(default_factory=dict, repr=False)
    """With `probabilities`, these maps give the share of each voxel that each tissue fills."""
    regions: NDArray[np.uint8] | None = field(default=None, repr=False)
    """Values 1 to 7 mark ventricles, deep grey, cortex, cerebellum, brainstem, white matter and outer CSF."""
    cracks: NDArray[np.bool_] | None = field(default=None, repr=False)
    """With `cracks`, this mask marks the cracks in the dentine."""
    structures: NDArray[np.uint8] | None = field(default=None, repr=False)
    """With `structures`, this map has FreeSurfer's numbers. Their volumes are among the measurements."""
    template: TemplateSpace | None = field(default=None, repr=False)
    """With `template`, this holds the maps in its space, unless the brain could not be registered."""
    atlas: NDArray[np.uint16] | None = field(default=None, repr=False)
    """With `atlas`, this map has its regions on the scan's grid. The measurements have their grey matter."""

    @property
    def status(self) -> Literal["ok", "check"]:
        """The status is `check` if the scan or its labels are implausible, and the warnings then say why."""
        return "check" if self.measurements["status"] == "check" else "ok"

    def to_nibabel(self) -> "Nifti1Image":
        """Returns the labels as a nibabel image that lies on the scan."""
        from nibabel.nifti1 import Nifti1Image

        if self.affine is None:
            raise _core.InputError(
                "the scan states no voxel size, and nibabel would make one up; give `spacing`"
            )
        image = Nifti1Image(self.labels, self.affine)
        image.header.set_xyzt_units("mm")
        return image


def _label(scan: Scan, settings: _core.ToothSettings | _core.BrainSettings, options: CallOptions) -> Result:
    affine, labels, found, text, template_affine = _core.label(source(scan), settings, options)
    record = json.loads(text)
    warn(record["warnings"], depth=2)
    maps = {name: in_library_of(scan, values) for name, values in found.items()}

    def label_map(description: str, dtype: type) -> Any:
        values = maps.get(f"desc-{description}_dseg")
        return values.astype(dtype) if isinstance(values, np.ndarray) else values

    tissues = record["tissues"]
    return Result(
        labels=in_library_of(scan, labels),
        measurements=record,
        volumes={name: tissue["volume_mm3"] for name, tissue in tissues.items()},
        affine=None if affine is None else np.array([*affine, [0, 0, 0, 1]]),
        mask=maps["desc-brain_mask"] > 0 if "desc-brain_mask" in maps else None,
        probabilities={name: maps[key] for name in tissues if (key := f"label-{name}_probseg") in maps},
        corrected=maps.get("desc-biascorr_T1w"),
        bias_field=maps.get("desc-bias_fieldmap"),
        partial_volumes={
            name: maps[key] for name in tissues if (key := f"label-{name}_desc-pve_probseg") in maps
        },
        regions=label_map("regions", np.uint8),
        structures=label_map("aseg", np.uint8),
        template=None if template_affine is None else _in_template_space(maps, template_affine),
        atlas=label_map("atlas", np.uint16),
        cracks=maps["desc-cracks_mask"] > 0 if "desc-cracks_mask" in maps else None,
    )


def tooth(
    scan: Scan,
    spacing: Spacing = None,
    *,
    method: Method = DEFAULT_METHOD,
    levels: Numbers | None = None,
    without: Literal["gfrls", "pcnn", "refinement"] | None = None,
    paper: Paper | None = None,
    cracks: bool = False,
    measures: bool = True,
    progress: Progress = None,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> Result:
    """Labels 1 enamel, 2 dentine, 3 pulp and 4 filling in a CT scan of extracted teeth.

    `spacing` is the voxel size in mm, as one length or as x, y and z. `levels` fixes the values of
    background, pulp, dentine and any enamel and filling, which are otherwise estimated. `without` puts a
    plain threshold in place of one algorithm, and `paper` sets the parameters of the method "paper".
    `cracks` also maps, counts and measures the cracks in the dentine. Without `measures`, only the
    volumes are measured, and the labels are not checked for a plausible anatomy.
    """
    return _label(
        scan,
        tooth_settings(spacing, method, levels, without, paper, cracks, measures),
        CallOptions(device, threads, progress),
    )


def brain(
    scan: Scan,
    spacing: Spacing = None,
    *,
    mask: Scan | None = None,
    model: PathLike | None = None,
    probabilities: bool = False,
    regions: bool = False,
    structures: bool = False,
    template: Scan | None = None,
    atlas: Scan | None = None,
    smooth: float | None = None,
    progress: Progress = None,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> Result:
    """Labels 1 CSF, 2 grey matter and 3 white matter in a T1 scan, stripped or of a whole head.

    `mask` is placed by its geometry; a plain array must have the scan's shape. `model` is from `train`.
    `template` is a T1 image to register the brain to, and `atlas` a label map in its space. `smooth` is the
    full width at half maximum, in mm, with which the modulated maps are also smoothed.
    """
    return _label(
        scan,
        brain_settings(spacing, mask, model, probabilities, regions, structures, template, atlas, smooth),
        CallOptions(device, threads, progress),
    )


def train(
    scans: Scan | Sequence[Scan],
    labels: Scan | Sequence[Scan],
    model: PathLike,
    *,
    masks: Scan | Sequence[Scan] = (),
    spacing: Spacing = None,
    features: Literal["intensity", "neighbours", "entropy", "neighbour-entropy", "all"] = _TRAINING.features,
    classifier: Literal["mlp", "bayes"] = _TRAINING.classifier,
    seed: int = _TRAINING.seed,
    force: bool = False,
    progress: Progress = None,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> dict[str, float]:
    """Writes a brain model, and returns each tissue's Dice on held-out voxels. Label 0 means not labelled.

    `spacing` is the voxel size of those scans that are plain arrays.
    """

    def sources(given: Scan | Sequence[Scan]) -> list[object]:
        several = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        return [source(scan, spacing) for scan in several]

    training = filled(
        _core.Training(),
        scans=sources(scans),
        labels=sources(labels),
        masks=sources(masks),
        features=features,
        classifier=classifier,
        seed=seed,
        force=force,
    )
    return _core.train(training, output_path(model), CallOptions(device, threads, progress))


def compare(
    labels: Scan,
    truth: Scan,
    spacing: Spacing = None,
    *,
    override_spacing: Spacing = None,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> dict[str, Any]:
    """Returns overlap, distance and volume measures, as `gpuseg compare --json` prints them.

    `spacing` is the voxel size of plain arrays; without one, distances are in voxels. `override_spacing`
    replaces the voxel size of any input, as the command's `--spacing` does.
    """
    maps = source(labels, spacing), source(truth, spacing)
    return dict(
        json.loads(_core.compare(*maps, lengths(override_spacing), CallOptions(device, threads, None)))
    )


def measure(
    labels: Scan,
    spacing: Spacing = None,
    *,
    kind: Kind | None = None,
    scan: Scan | None = None,
    canals: PathLike | None = None,
    profiles: PathLike | None = None,
    centre_lines: PathLike | None = None,
    force: bool = False,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
) -> dict[str, Any]:
    """Measures labels that were corrected, and returns what `gpuseg measure --json` prints.

    Without `kind` or a sidecar, the anatomy is guessed, with a warning. For a tooth, `canals` and
    `profiles` are CSV files to write, and `centre_lines` is one for 3D Slicer.
    """
    values = None if scan is None else source(scan)
    table, steps, lines = (
        None if file is None else output_path(file) for file in (canals, profiles, centre_lines)
    )
    text, warnings = _core.measure(
        source(labels),
        kind or "",
        lengths(spacing),
        values,
        table,
        steps,
        lines,
        force,
        CallOptions(device, threads, None),
    )
    warn(warnings)
    return dict(json.loads(text))
