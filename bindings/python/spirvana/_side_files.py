"""Debug side files. docs/side-files.md explains them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, Unpack

from . import _native
from ._diagnostics import SourceLine
from ._options import DisassembleOptions
from ._tools import Binary, _bytes, _call, _run, _unpack


class Split(NamedTuple):
    """The module to ship, and the same module with its names, lines and source."""

    module: bytes
    side_file: bytes


class Address(TypedDict, total=False):
    """An instruction of the shipped module, by one of these.

    `index` counts from zero, as the validation layers do, and `instruction` from one. `offset` is in bytes.
    """

    id: int
    index: int
    instruction: int
    offset: int
    word: int


@dataclass(frozen=True)
class Frame:
    """A function of the source and a line in it, as far as they are known."""

    function: str | None
    source: SourceLine | None


@dataclass(frozen=True)
class Symbol:
    """An instruction of the shipped module. `frames` has its own place, and then each inlined call outward."""

    id: int | None
    name: str | None
    index: int
    instruction: int
    offset: int
    word: int
    text: str
    frames: tuple[Frame, ...]


def split_debug(module: Binary, flags: Sequence[str] = ("-O",), *, target_env: str | None = None) -> Split:
    """Like `optimize` with `--strip-debug`, and also gives the side file."""
    options = json.dumps({"flags": flags, "target_env": target_env})
    files, _ = _unpack(*_call(_native.run, "split-debug", options, [_bytes(module)]))
    return Split(*files)


def symbolize(side_file: Binary, shipped: Binary | None = None, **address: Unpack[Address]) -> Symbol:
    """Where an instruction comes from. If `shipped` is given, a side file of any other module is refused."""
    fields = json.loads(_run("symbolize", address, [side_file] if shipped is None else [side_file, shipped]))
    frames = (Frame(it["function"], it["source"] and SourceLine(**it["source"])) for it in fields.pop("frames"))
    return Symbol(**fields, frames=tuple(frames))


def disassemble_with_source(
    module: Binary, side_file: Binary | None = None, **options: Unpack[DisassembleOptions]
) -> str:
    """The assembly text of a module, with the source lines of its side file, or else its own, as comments."""
    return _run("disassemble-with-source", options, [module] if side_file is None else [module, side_file]).decode()


def is_side_file_of(side_file: Binary, shipped: Binary) -> bool:
    """Whether it belongs to exactly this module."""
    return _run("is-side-file-of", {}, [side_file, shipped]) == b"true"
