"""The tools, over the native module."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, ParamSpec, TypeVar, Unpack

from . import _native
from ._diagnostics import Diagnostic, SpirvError, SpirvWarning
from ._options import AssembleOptions, DisassembleOptions, LinkOptions, ValidateOptions

Binary = bytes | bytearray | memoryview
ConstantValue = bool | int | float | str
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


def link(modules: Iterable[Binary], **options: Unpack[LinkOptions]) -> bytes:
    """Links modules into one. They are not validated."""
    return _run("link", options, modules)


class SpecConstant(NamedTuple):
    """A specialization constant that can be set."""

    spec_id: int
    name: str | None


class Specializer:
    """A module that is read and validated once, and then specialized any number of times, from any thread.

    Optimise the module beforehand. `flags` are as for `optimize`, and apply to each variant.
    """

    def __init__(self, module: Binary, flags: Sequence[str] = (), *, target_env: str | None = None) -> None:
        options = json.dumps({"flags": flags, "target_env": target_env})
        self._native = _call(_native.Specializer, options, _bytes(module))
        self.constants = tuple(SpecConstant(*pair) for pair in json.loads(self._native.constants()))

    def specialize(
        self, values: Mapping[int, ConstantValue] | Mapping[str, ConstantValue] | Mapping[int | str, ConstantValue]
    ) -> bytes:
        """The module with some constants fixed, each by its `SpecId` or its name. The others stay specializable."""
        pairs = [(str(key), _literal(value)) for key, value in values.items()]
        return _call(self._native.specialize, json.dumps(pairs))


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
