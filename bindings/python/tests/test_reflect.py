import json
from pathlib import Path

import pytest

import spirvana
from spirvana import reflection

BINDINGS = Path(__file__).parents[2]
TEXT = (BINDINGS / "testdata/block.spvasm").read_text()
UNIFORM = spirvana.assemble(TEXT)
STORAGE = spirvana.assemble(TEXT.replace(" Uniform", " StorageBuffer"))


def test_reflects_after_constants_are_set() -> None:
    pipeline = spirvana.reflect(UNIFORM, constants={"count": 3}, entry_points=["main"])
    assert pipeline["bindings"][0]["descriptor_type"] == "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER"
    assert pipeline["structs"][0]["size"] == 36
    assert spirvana.reflect([UNIFORM, UNIFORM])["bindings"][0]["modules"] == [0, 1]


def test_a_clash_names_both_modules() -> None:
    with pytest.raises(spirvana.SpirvError, match=r"in a\.spv but .* in b\.spv"):
        spirvana.reflect({"a.spv": UNIFORM, "b.spv": STORAGE})


def test_writes_host_structs() -> None:
    assert "member0[4];" in spirvana.host_structs(UNIFORM, "c", constants={1: 4})
    assert "pub struct Data {" in spirvana.host_structs(UNIFORM, "rust")


def test_the_types_have_the_keys_of_the_schema() -> None:
    schema = json.loads((BINDINGS.parent / "docs/reflect.schema.json").read_text())
    for name, definition in {**schema["$defs"], "Reflection": schema}.items():
        if "properties" in definition:
            assert getattr(reflection, name).__annotations__.keys() == definition["properties"].keys()
