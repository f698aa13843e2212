import pickle
import subprocess
import sys
import threading
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata, resources
from pathlib import Path
from typing import get_type_hints

import pytest

import spirvana
from spirvana import SpirvError

BINDINGS = Path(__file__).parents[2]
TINT_PATH = BINDINGS.parent / "examples/tint.spvasm"
TINT_TEXT = TINT_PATH.read_text()
TINT = spirvana.assemble(TINT_TEXT)
EXPORTS, IMPORTS, VARIANTS = (
    spirvana.assemble((BINDINGS / f"testdata/{name}.spvasm").read_text()) for name in ("exports", "imports", "variants")
)


def failure(tool: Callable[..., object], *arguments: object, **options: object) -> SpirvError:
    with pytest.raises(SpirvError) as caught:
        tool(*arguments, **options)
    return caught.value


def test_text_round_trips() -> None:
    text = spirvana.disassemble(TINT, friendly_names=False)
    assert "%luminance" in spirvana.disassemble(TINT)
    assert "%luminance" not in text
    assert spirvana.assemble(text, preserve_numeric_ids=True) == TINT


def test_the_version_comes_from_the_text_unless_it_is_given() -> None:
    assert "; Version: 1.0" in spirvana.disassemble(TINT)
    assert "; Version: 1.3" in spirvana.disassemble(spirvana.assemble(TINT_TEXT, target_env="vulkan1.1"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_files_may_have_a_byte_order_mark(encoding: str) -> None:
    assert spirvana.assemble(TINT_TEXT.replace("\n", "\r\n").encode(encoding)) == TINT


def test_modules_may_be_any_buffer_in_either_byte_order() -> None:
    swapped = array("I", TINT)
    swapped.byteswap()
    assert spirvana.optimize(bytearray(TINT)) == spirvana.optimize(TINT)
    assert spirvana.disassemble(memoryview(swapped)) == spirvana.disassemble(TINT)
    with pytest.raises(TypeError):
        spirvana.validate(TINT_TEXT)


def test_a_mistake_in_text_has_its_place() -> None:
    error = failure(spirvana.assemble, "OpCapability Shader\n  OpRetrun")
    (diagnostic,) = error.diagnostics
    assert (error.kind, diagnostic.places[0].line, diagnostic.places[0].column) == ("text", 2, 3)
    assert "OpReturn" in diagnostic.help[0]
    assert diagnostic.message in str(error)


def test_validation_follows_the_environment() -> None:
    module = spirvana.assemble(TINT_TEXT.replace("OriginUpperLeft", "OriginLowerLeft"))
    spirvana.validate(module)
    error = failure(spirvana.validate, module, target_env="vulkan1.0")
    assert error.kind == "invalid"
    assert error.diagnostics[0].vuid == "VUID-StandaloneSpirv-OriginLowerLeft-04653"
    assert failure(spirvana.optimize, module, target_env="vulkan1.0").diagnostics == error.diagnostics


def test_errors_keep_their_source_lines_through_pickling() -> None:
    text = TINT_TEXT.replace("OpName %main", '%file = OpString "tint.frag" OpName %main')
    text = text.replace("%scale = OpFMul", "OpLine %file 7 5 %scale = OpIMul")
    error = failure(spirvana.validate, spirvana.assemble(text))
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.kind, copy.diagnostics) == (str(error), "invalid", error.diagnostics)
    assert copy.diagnostics[0].places[0].source == spirvana.SourceLine("tint.frag", 7, 5, None)


@pytest.mark.parametrize("data", [b"", TINT[:-1], TINT[:24]])
def test_damaged_binaries_are_refused(data: bytes) -> None:
    assert failure(spirvana.optimize, data).kind == "binary"


def test_limits_reach_the_validator() -> None:
    assert failure(spirvana.validate, TINT, max_local_variables=1).kind == "invalid"


def test_optimize_runs_the_flags_that_it_is_given() -> None:
    optimized = spirvana.optimize(TINT)
    spirvana.validate(optimized, target_env="vulkan1.0")
    assert "OpFunctionCall" not in spirvana.disassemble(optimized)
    assert "OpName" not in spirvana.disassemble(spirvana.optimize(TINT, ["--strip-debug"]))
    assert spirvana.optimize(TINT, []) == TINT


def test_what_a_pass_says_is_a_warning_at_the_caller() -> None:
    kernel = spirvana.assemble("OpCapability Kernel OpCapability Linkage OpMemoryModel Logical OpenCL")
    with pytest.warns(spirvana.SpirvWarning, match="RelaxedPrecision") as caught:
        spirvana.optimize(kernel, ["--relax-float-ops"])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("tool", "options", "message"),
    [
        (spirvana.optimize, {"flags": ["--strip-debgu"]}, "did you mean `--strip-debug`"),
        (spirvana.optimize, {"flags": "-O"}, "`flags` must be a list of strings"),
        (spirvana.validate, {"target_env": "vulkan9"}, "not a target environment"),
        (spirvana.validate, {"max_errors": -1}, "`max_errors` must be"),
        (spirvana.disassemble, {"raw_id": True}, "unknown option `raw_id`"),
    ],
)
def test_bad_options_are_named(tool: Callable[..., object], options: dict[str, object], message: str) -> None:
    error = failure(tool, TINT, **options)
    assert error.kind == "options"
    assert message in str(error)


@pytest.mark.parametrize(
    ("tool", "argument", "declared"),
    [
        (spirvana.assemble, TINT_TEXT, spirvana.AssembleOptions),
        (spirvana.disassemble, TINT, spirvana.DisassembleOptions),
        (spirvana.validate, TINT, spirvana.ValidateOptions),
        (spirvana.link, [TINT], spirvana.LinkOptions),
    ],
    ids=["assemble", "disassemble", "validate", "link"],
)
def test_every_declared_option_exists(tool: Callable[..., object], argument: object, declared: type) -> None:
    for name, kind in get_type_hints(declared).items():
        expected = {bool: "a boolean", int: "an unsigned", tuple[int, int]: "a positive size"}.get(kind, "a string")
        assert f"`{name}` must be {expected}" in str(failure(tool, argument, **{name: []}))


def test_link_resolves_imports() -> None:
    linked = spirvana.link([IMPORTS, EXPORTS])
    spirvana.validate(linked)
    assert "LinkageAttributes" not in spirvana.disassemble(linked)
    assert failure(spirvana.link, [IMPORTS]).kind == "failed"
    assert "Import" in spirvana.disassemble(spirvana.link([IMPORTS], allow_partial_linkage=True))


def test_one_specializer_serves_many_threads() -> None:
    specializer = spirvana.Specializer(VARIANTS)
    assert specializer.constants == ((0, "lit"), (7, None))
    gains = [0.5, 2, "0.25"]
    with ThreadPoolExecutor() as pool:
        variants = pool.map(lambda gain: specializer.specialize({"lit": True, 7: gain}), gains)
    for gain, text in zip(gains, map(spirvana.disassemble, variants), strict=True):
        assert f"OpConstant %float {gain}\n" in text
        assert "OpSelect" not in text
    assert "did you mean `lit`" in str(failure(specializer.specialize, {"lid": True}))


def test_the_gil_is_released() -> None:
    """With no forced switches, this thread can run while the worker is in its loop only if `optimize` lets it."""
    seen = threading.Event()
    released: list[bool] = []

    def work() -> None:
        for _ in range(1000):
            if seen.is_set():
                break
            spirvana.optimize(TINT)
        released.append(seen.is_set())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert released == [True]


def test_the_package_is_typed_and_has_the_version_of_the_library() -> None:
    assert (resources.files(spirvana) / "py.typed").is_file()
    assert spirvana.__version__ == metadata.version("spirvana")


def test_the_example_runs() -> None:
    printed = subprocess.check_output([sys.executable, BINDINGS / "python/examples/optimize.py", TINT_PATH], text=True)
    assert printed.startswith(spirvana.disassemble(spirvana.optimize(TINT, target_env="vulkan1.3")))


def test_a_warning_of_the_validator_fails_only_when_it_is_denied() -> None:
    module = spirvana.assemble((BINDINGS / "testdata/warned.spvasm").read_text())
    with pytest.warns(spirvana.SpirvWarning, match="block"):
        spirvana.validate(module)
    assert failure(spirvana.validate, module, deny_warnings=True).kind == "invalid"


def test_a_descriptor_layout_is_two_positive_numbers() -> None:
    spirvana.validate(TINT, image_descriptor_layout=(32, 16))
    assert failure(spirvana.validate, TINT, image_descriptor_layout=(32, 0)).kind == "options"
