"""Labels many scans into one result folder, as the commands `tooth` and `brain` do it."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._core import DEFAULT_DEVICE, CallOptions
from ._inputs import PathLike, RawLayout
from ._settings import Kind, Progress, brain_settings, filled, output_path, tooth_settings

Outcome = dict[str, str]
Formats = Sequence[Literal["nrrd", "tiff", "fmriprep"]]


class ScansFailed(_core.Error):
    """Some scans failed; all the others are done. `outcomes` is what the call would have returned."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        super().__init__(outcomes)
        self.outcomes = outcomes

    def __str__(self) -> str:
        lines = [f"  {scan['input']}: {scan['cause']}" for scan in self.outcomes if "cause" in scan]
        return "\n".join([f"{len(lines)} of {len(self.outcomes)} scans failed:", *lines])


@dataclass(eq=False, repr=False)
class Study:
    """Holds the settings that a study's shards share, with absolute paths, so other processes can use it."""

    job: Kind
    scans: list[Path]
    out: Path
    shared: dict[str, Any]
    """These are the other fields of the library's `Share`."""
    raw: RawLayout | None
    options: dict[str, Any]

    @staticmethod
    def checked(
        job: Kind,
        scans: PathLike | Iterable[PathLike],
        out: PathLike,
        force: bool,
        update: bool,
        formats: Formats,
        participants: str | Iterable[str],
        raw: RawLayout | None,
        options: dict[str, Any],
    ) -> "Study":
        if job not in ("tooth", "brain"):
            raise _core.SettingError(f"job: expected tooth or brain, not {job!r}")
        paths = [
            Path(scan).absolute() for scan in ([scans] if isinstance(scans, str | os.PathLike) else scans)
        ]
        if not paths:
            raise _core.InputError("there are no scans to label")
        files = {
            name: Path(options[name]).absolute()
            for name in ("mask", "model", "template", "atlas")
            if options.get(name) is not None
        }
        subjects = [participants] if isinstance(participants, str) else list(participants)
        shared = {"force": force, "update": update, "formats": list(formats), "participants": subjects}
        study = Study(job, paths, output_path(out).absolute(), shared, raw, options | files)
        study.settings()  # An unknown option fails here, before any work.
        return study

    def settings(self) -> _core.ToothSettings | _core.BrainSettings:
        return tooth_settings(**self.options) if self.job == "tooth" else brain_settings(**self.options)

    def share(self, **fields: Any) -> _core.Share:
        raw = None if self.raw is None else self.raw.for_library()
        return filled(_core.Share(), scans=self.scans, folder=self.out, raw=raw, **self.shared, **fields)

    def count(self) -> int:
        return len(_core.list_scans(self.share(), self.job == "brain"))

    def label(self, shard: int, shards: int, options: CallOptions, **fields: Any) -> list[Outcome]:
        share = self.share(shard=shard, shards=shards, **fields)
        return list(json.loads(_core.label_share(share, self.settings(), options)))


def concluded(outcomes: list[Outcome]) -> list[Outcome]:
    outcomes.sort(key=lambda scan: scan["name"])
    if any("cause" in scan for scan in outcomes):
        raise ScansFailed(outcomes)
    return outcomes


def study(
    job: Kind,
    scans: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    force: bool = False,
    update: bool = False,
    formats: Formats = (),
    participants: str | Iterable[str] = (),
    raw: RawLayout | None = None,
    shard: tuple[int, int] = (1, 1),
    progress: Progress = None,
    device: str = DEFAULT_DEVICE,
    threads: int = 0,
    **options: Any,
) -> list[Outcome]:
    """Labels `scans`, or a BIDS dataset, on this machine, and leaves in `out` what the program would.

    `options` are those of `gpuseg.tooth` or `gpuseg.brain`, with paths for all their files.
    `shard` is (I, N). It takes all the GPUs that `device` names.

    Returns each scan's `input`, `name` and `status`, by name, and under `check` the reasons for any that
    should be looked at. Raises `ScansFailed` if any failed.
    """
    whole = Study.checked(job, scans, out, force, update, formats, participants, raw, options)
    return concluded(whole.label(*shard, CallOptions(device, threads, progress), all_gpus=True))


def read_scan_list(file: PathLike) -> list[Path]:
    """Returns the paths in a text file, as `--list` reads them."""
    return _core.read_scan_list(Path(file))
