"""The tools that look at what a module does: `run`, `verify` and `lint`."""

import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

from . import _native
from ._diagnostics import Diagnostic, SpirvWarning
from ._options import ValidateOptions
from ._tools import Binary, ConstantValue, _bytes, _call, _literal

Verdict = Literal["same", "inconclusive", "different"]
Check = Literal["data-race", "divergent-barrier", "divergent-derivative", "non-uniform-index", "false-uniform"]


class RunOptions(ValidateOptions, total=False):
    """Named after the flags of `spirvana run`. The rest say how the module is validated."""

    entry_point: str
    workgroups: int | Sequence[int]
    workgroup_size: int | Sequence[int]
    subgroup_size: int
    max_instructions: int
    robust_access: bool
    allow: Sequence[Check]


class VerifyOptions(ValidateOptions, total=False):
    """Named after the flags of `spirvana verify`. The rest say how both modules are validated."""

    seed: int
    trials: int
    assume_no_aliasing: bool
    assume_in_bounds: bool
    strict_floats: bool


@dataclass(frozen=True)
class Image:
    """An image that a shader wrote to. `texels` has four doubles for each, row after row."""

    size: tuple[int, int, int]
    texels: bytes
    png: bytes


@dataclass(frozen=True)
class Results:
    """What a run did. `data` is what `spirvana run` prints, and `raw` has the bytes of its buffers and memory."""

    data: dict[str, Any]
    raw: dict[str, bytes]
    images: dict[str, Image]


@dataclass(frozen=True)
class EntryPointReport:
    """What `verify` found for one entry point, and how much it tested."""

    name: str
    verdict: Verdict
    trials: int
    agreed: int
    values: int
    blocks_run: int
    blocks: int
    diagnostics: tuple[Diagnostic, ...]
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """What `verify` found. `verdict` is the worst of any entry point."""

    verdict: Verdict
    entry_points: tuple[EntryPointReport, ...]


def run(module: Binary, data: Mapping[str, Any] | None = None, **options: Unpack[RunOptions]) -> Results:
    """Executes one entry point without a GPU. `data` has the form of the JSON input of `spirvana run`.

    Any buffer, such as a NumPy array, may stand for the bytes of a buffer, argument or block of memory, of the push
    constants, or of an image's `texels` or `file`. A failed check or expectation raises `SpirvError`.
    """
    job = _Job(data or {})
    settings = {**options, "data": _plain(job.data), "raw": list(job.raw), "files": list(job.files)}
    inputs = [_bytes(module), *job.raw.values(), *job.files.values()]
    output, details = _call(_native.run, "run", json.dumps(settings), inputs)
    reply = json.loads(details)
    for fields in reply["warnings"]:
        warnings.warn(SpirvWarning(Diagnostic._from_json(fields)), stacklevel=2)
    raw = {name: output[slice(*span)] for name, span in reply["raw"].items()}
    images = {
        name: Image(tuple(image["size"]), output[slice(*image["texels"])], output[slice(*image["png"])])
        for name, image in reply["images"].items()
    }
    return Results(reply["data"], raw, images)


def verify(
    before: Binary,
    after: Binary,
    constants: Mapping[Any, ConstantValue] | None = None,
    **options: Unpack[VerifyOptions],
) -> Report:
    """Looks for inputs on which `after` does something that `before` does not allow. It is testing, not proof.

    `constants` pins specialization constants, each by its `SpecId` or its name.
    """
    pinned = [(str(key), _literal(value)) for key, value in (constants or {}).items()]
    settings = json.dumps({**options, "set": pinned})
    _, details = _call(_native.run, "verify", settings, [_bytes(before), _bytes(after)])
    reply = json.loads(details)
    for entry in reply["entry_points"]:
        entry.update(diagnostics=tuple(map(Diagnostic._from_json, entry["diagnostics"])), inputs=tuple(entry["inputs"]))
    return Report(reply["verdict"], tuple(EntryPointReport(**entry) for entry in reply["entry_points"]))


def lint(module: Binary, *, target_env: str | None = None) -> tuple[Diagnostic, ...]:
    """The warnings about derivatives, barriers and descriptor indices where invocations may diverge."""
    _, details = _call(_native.run, "lint", json.dumps({"target_env": target_env}), [_bytes(module)])
    return tuple(map(Diagnostic._from_json, json.loads(details)))


class _Job:
    """The input of a run, split into what goes as JSON and what goes as bytes."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.raw: dict[str, bytes] = {}
        self.files: dict[str, bytes] = {}
        self.data = {key: self._section(key, value) for key, value in data.items()}
        if self._take("push_constants", self.data.get("push_constants")):
            del self.data["push_constants"]

    def _section(self, key: str, section: object) -> object:
        if not isinstance(section, Mapping):
            return section
        if key in ("buffers", "memory", "arguments"):
            return {name: value for name, value in section.items() if not self._take(name, value)}
        if key == "images":
            return {name: self._image(image, name) for name, image in section.items()}
        if key == "expect" and isinstance(images := section.get("images"), Mapping):
            return {**section, "images": {name: self._image(image) for name, image in images.items()}}
        return section

    def _take(self, name: object, value: object) -> bool:
        """Sends `value` as the bytes of `name`, if it is a buffer."""
        contents = _contents(value)
        if contents is not None:
            self.raw[str(name)] = contents
        return contents is not None

    def _image(self, image: object, name: object = None) -> object:
        """`image` without its bytes. Only one that is given, and so has a `name`, can have raw texels."""
        if not isinstance(image, Mapping):
            return image
        described = dict(image)
        if name is not None and "format" in described and self._take(name, described.get("texels")):
            del described["texels"]
        file = described.get("file")
        contents = Path(file).read_bytes() if isinstance(file, str | os.PathLike) else _contents(file)
        if contents is not None:
            described["file"] = str(len(self.files))
            self.files[described["file"]] = contents
        return described


def _contents(value: object) -> bytes | None:
    """The bytes of anything that has the buffer protocol, in C order."""
    try:
        return memoryview(value).tobytes()  # type: ignore[arg-type]
    except TypeError:
        return None


def _plain(value: object) -> object:
    """`value` as JSON can hold it: arrays as lists, and infinities and NaN as text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
