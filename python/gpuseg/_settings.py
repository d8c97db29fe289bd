"""Converts users' keyword arguments to the library's settings, which hold the defaults."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from . import _core
from ._inputs import Numbers, PathLike, Scan, Spacing, lengths, source

Kind: TypeAlias = Literal["tooth", "brain"]
Method: TypeAlias = Literal["default", "paper"]
Progress: TypeAlias = Callable[[str, float, float], object] | None
"""A progress callback receives the activity, the work done and the total. Its exceptions stop the call."""

DEFAULT_METHOD = _core.ToothSettings().method
Settings = TypeVar("Settings")


class Paper(TypedDict, total=False):
    """Holds the parameters of the published tooth method, as `gpuseg tooth --help` explains them."""

    seed_point: Numbers
    radius: int
    enamel_threshold: float
    erosion: int
    gfrls: Mapping[str, Any]
    """The level set takes any of `alpha`, `sigma` and `iterations`."""
    pcnn: Mapping[str, Any]
    """The PCNN takes any of `decays`, `gains`, `beta`, `levels` and `iterations`."""


def filled(settings: Settings, /, **fields: Any) -> Settings:
    """Sets each field of `settings` for which a value other than None is given, and returns `settings`."""
    for name, value in fields.items():
        if not hasattr(type(settings), name):
            raise TypeError(f"there is no setting {name!r}")
        try:
            if value is not None:
                setattr(settings, name, value)
        except TypeError:
            raise TypeError(f"{name}: cannot be {value!r}") from None
    vars(settings)["given"] = fields  # This keeps alive the arrays that the library only points at.
    return settings


def output_path(path: PathLike) -> Path:
    if not os.fspath(path):  # pathlib would turn an empty path into the current folder.
        raise _core.SettingError("output: expected a name, not nothing")
    return Path(path)


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """Raises the warnings in the user's code, which is `depth` of the package's functions away."""
    for message in messages:
        warnings.warn(message, stacklevel=depth + 2)


def paper_settings(paper: Paper) -> _core.PaperSettings:
    steps = {
        "gfrls": filled(_core.PaperSettings().gfrls, **paper.get("gfrls", {})),
        "pcnn": filled(_core.NetworkSettings(), **paper.get("pcnn", {})),
    }
    return filled(_core.PaperSettings(), **{**paper, **steps})


def tooth_settings(
    spacing: Spacing = None,
    method: Method = DEFAULT_METHOD,
    levels: Numbers | None = None,
    without: Literal["gfrls", "pcnn", "refinement"] | None = None,
    paper: Paper | None = None,
    cracks: bool = False,
    measures: bool = True,
) -> _core.ToothSettings:
    return filled(
        _core.ToothSettings(),
        spacing=lengths(spacing),
        method=method,
        levels=None if levels is None else list(map(float, levels)),
        without=without,
        paper=None if paper is None else paper_settings(paper),
        cracks=bool(cracks),
        measures=bool(measures),
    )


def brain_settings(
    spacing: Spacing = None,
    mask: Scan | None = None,
    model: PathLike | None = None,
    probabilities: bool = False,
    regions: bool = False,
    structures: bool = False,
    template: Scan | None = None,
    atlas: Scan | None = None,
    smooth: float | None = None,
) -> _core.BrainSettings:
    return filled(
        _core.BrainSettings(),
        spacing=lengths(spacing),
        mask=None if mask is None else source(mask),
        model=None if model is None else Path(model),
        probabilities=bool(probabilities),
        regions=bool(regions),
        structures=bool(structures),
        template=None if template is None else source(template),
        atlas=None if atlas is None else source(atlas),
        smooth=None if smooth is None else float(smooth),
    )
