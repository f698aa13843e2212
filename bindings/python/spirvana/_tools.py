"""The tools, over the native module."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, product
from typing import NamedTuple, ParamSpec, TypeVar, Unpack

from . import _native
from ._diagnostics import Diagnostic, SpirvError, SpirvWarning
from ._options import AssembleOptions, DisassembleOptions, LinkOptions, ValidateOptions

Binary = bytes | bytearray | memoryview
ConstantValue = bool | int | float | str
Constants = Mapping[int, ConstantValue] | Mapping[str, ConstantValue] | Mapping[int | str, ConstantValue]
_Key = TypeVar("_Key", int, str, int | str)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def assemble(text: str | Binary, **options: Unpack[AssembleOptions]) -> bytes:
    """The module that assembly text describes. It is not validated."""
    return _run("assemble", options, [text.encode() if isinstance(text, str) else text])


def disassemble(module: Binary, **options: Unpack[DisassembleOptions]) -> str:
    """The assembly text of a module."""
    return _run("disassemble", options, [module]).decode()


def validate(
    module: Binary,
    *,
    device: str | Binary | Sequence[str | Binary] | None = None,
    profile: str | None = None,
    **options: Unpack[ValidateOptions],
) -> None:
    """Raises `SpirvError`, with a diagnostic for each fault, unless the module is valid.

    Each warning about a module that passes is a `SpirvWarning`.

    `device` is the contents of a Vulkan Profiles file, or a list of such: the module must then run on that device.
    """
    files = [] if device is None else [device] if isinstance(device, str | bytes | bytearray | memoryview) else device
    contents = [file.encode() if isinstance(file, str) else file for file in files]
    _run("validate", {**options, "profile": profile}, [module, *contents])


def optimize(module: Binary, flags: Sequence[str] = ("-O",), *, target_env: str | None = None) -> bytes:
    """Validates a module and optimises it. `flags` are the recipes, passes and settings of `spirvana opt`."""
    return _run("optimize", {"flags": flags, "target_env": target_env}, [module])


def optimization_report(
    module: Binary, flags: Sequence[str] = ("-O",), *, title: str = "module", target_env: str | None = None
) -> str:
    """The page of HTML that `spirvana opt --report` writes: what `optimize` does to the module."""
    return _run("report", {"flags": flags, "target_env": target_env}, [module, title.encode()]).decode()


def link(modules: Iterable[Binary], **options: Unpack[LinkOptions]) -> bytes:
    """Links modules into one. They are not validated."""
    return _run("link", options, modules)


class SpecConstant(NamedTuple):
    """A specialization constant that can be set."""

    spec_id: int
    name: str | None


class Variants(NamedTuple):
    """The results that differ, with their side files if those were asked for.

    `module_of` has, for each variant that was asked for, its position in `modules`.
    """

    modules: tuple[bytes, ...]
    side_files: tuple[bytes, ...]
    module_of: tuple[int, ...]


def combinations(choices: Mapping[_Key, Iterable[ConstantValue]]) -> list[dict[_Key, ConstantValue]]:
    """Every way to give each key one of its values. The last key changes fastest."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


class Specializer:
    """A module that is read and validated once, and then specialized any number of times, from any thread.

    `flags` are as for `optimize`, and apply to each variant. With no recipe, an unoptimised module gets `-O` first.
    """

    def __init__(self, module: Binary, flags: Sequence[str] = (), *, target_env: str | None = None) -> None:
        options = json.dumps({"flags": flags, "target_env": target_env})
        self._native = _call(_native.Specializer, options, _bytes(module))
        self.constants = tuple(SpecConstant(*pair) for pair in json.loads(self._native.constants()))

    def specialize(self, values: Constants) -> bytes:
        """The module with some constants fixed, each by its `SpecId` or its name. The others stay specializable."""
        return _call(self._native.specialize, json.dumps(_pairs(values)))

    def specialize_all(
        self, variants: Iterable[Constants], *, jobs: int | None = None, split_debug: bool = False
    ) -> Variants:
        """`specialize` for each of `variants`, `jobs` at once, with equal results kept once.

        `split_debug` strips each, and gives it a side file.
        """
        request = {"variants": [_pairs(values) for values in variants], "jobs": jobs, "split_debug": split_debug}
        files, module_of = _unpack(*_call(self._native.specialize_all, json.dumps(request)))
        count = len(set(module_of))
        return Variants(files[:count], files[count:], module_of)


def _pairs(values: Constants) -> list[tuple[str, str]]:
    return [(str(key), _literal(value)) for key, value in values.items()]


def _unpack(output: bytes, text: str) -> tuple[tuple[bytes, ...], tuple[int, ...]]:
    """The modules that stand one after another in a reply, and for variants which is whose."""
    details = json.loads(text)
    for fields in details["warnings"]:
        warnings.warn(SpirvWarning(Diagnostic._from_json(fields)), stacklevel=3)
    bounds = pairwise(accumulate(details["sizes"], initial=0))
    return tuple(output[start:end] for start, end in bounds), tuple(details["module_of"])


def _run(tool: str, options: Mapping[str, object], inputs: Iterable[Binary]) -> bytes:
    output, details = _call(_native.run, tool, json.dumps(options), [_bytes(data) for data in inputs])
    for fields in json.loads(details) if details else ():
        warnings.warn(SpirvWarning(Diagnostic._from_json(fields)), stacklevel=3)
    return output


def _bytes(data: Binary) -> bytes:
    """Copies what another thread could change while the GIL is released."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def _literal(value: ConstantValue) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _call(native: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
    """Calls into the native module, and raises its error as a `SpirvError`."""
    try:
        return native(*args, **kwargs)
    except _native.ToolError as error:
        fields = json.loads(error.args[0])
        diagnostics = tuple(map(Diagnostic._from_json, fields["diagnostics"]))
        raise SpirvError(fields["message"], fields["kind"], diagnostics) from None
