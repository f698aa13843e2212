"""Reflection, over the native module."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from ._tools import Binary, Constants, _pairs, _run
from .reflection import Reflection

Modules = Binary | Mapping[str, Binary] | Iterable[Binary]


def reflect(modules: Modules, *, constants: Constants | None = None, entry_points: Sequence[str] = ()) -> Reflection:
    """What a host must know to make a pipeline of one module or several. They are not validated.

    A mapping gives the modules names for messages. `constants` sets specialization constants, each by its `SpecId` or
    its name. If there are `entry_points`, only those count.
    """
    reflection: Reflection = json.loads(_reflect(modules, constants, entry_points, None))
    return reflection


def host_structs(modules: Modules, language: Literal["c", "rust"], *, constants: Constants | None = None) -> str:
    """Source code that declares a struct for each block, with explicit padding and checks of its offsets."""
    return _reflect(modules, constants, (), language)


def _reflect(modules: Modules, constants: Constants | None, entry_points: Sequence[str], language: str | None) -> str:
    if isinstance(modules, Binary):
        modules = [modules]
    if not isinstance(modules, Mapping):
        modules = {f"modules[{index}]": module for index, module in enumerate(modules)}
    request = {
        "names": list(modules),
        "set": _pairs(constants or {}),
        "entry_points": entry_points,
        "language": language,
    }
    return _run("reflect", request, modules.values()).decode()
