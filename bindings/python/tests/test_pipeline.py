from pathlib import Path

import pytest

import spirvana

TEXT = (Path(__file__).parents[2] / "testdata/pipeline.spvasm").read_text()
MODULE = spirvana.assemble(TEXT)


def test_an_error_says_which_module_it_quotes() -> None:
    spirvana.validate_pipeline([MODULE], entry_points=["plain"])
    stray = spirvana.assemble(TEXT.replace("%constant_in Location 1", "%constant_in Location 2"))
    with pytest.raises(spirvana.SpirvError) as caught:
        spirvana.validate_pipeline([stray], entry_points=["plain"])
    assert caught.value.diagnostics[0].code == "pipeline-missing-output"
    assert caught.value.diagnostics[0].places[0].file == "modules[0]"


def test_a_constant_needs_no_location() -> None:
    modules, [interface] = spirvana.optimize_pipeline([MODULE], ["-O3"], entry_points=["plain"])
    assert interface == ("vertex", "fragment", (2, 2), (0, 0))
    assert spirvana.verify_pipeline([MODULE], modules, entry_points=["plain"], trials=2).verdict == "same"


def test_another_constant_is_a_difference() -> None:
    other = spirvana.assemble(TEXT.replace("0.5", "0.25"))
    assert spirvana.verify_pipeline([MODULE], [other], entry_points=["plain"], trials=2).verdict == "different"
