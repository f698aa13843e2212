import math
from array import array
from pathlib import Path

import numpy as np
import pytest

import spirvana
from spirvana import SpirvError

TESTDATA = Path(__file__).parents[2] / "testdata"
SCALE_TEXT = (TESTDATA / "scale.spvasm").read_text()
SCALE = spirvana.assemble(SCALE_TEXT)


@pytest.mark.parametrize(
    "values",
    [[1, 2, 3, 4], array("f", [1, 2, 3, 4]), np.array([1, 0, 2, 0, 3, 0, 4, 0], np.float32)[::2], {0: np.arange(1, 5)}],
)
def test_a_buffer_is_a_list_or_any_bytes(values: object) -> None:
    results = spirvana.run(SCALE, {"buffers": {"values": values}, "push_constants": np.float32(2)})
    assert results.data["buffers"]["values"] == {"0": [2, 4, 6, 8]}
    assert array("f", results.raw["values"]).tolist() == [2, 4, 6, 8]


def test_infinity_passes_and_expectations_fail_readably() -> None:
    job = {"buffers": {"values": [1, 1, 1, 1]}, "push_constants": {"factor": math.inf}}
    spirvana.run(SCALE, {**job, "expect": {"buffers": {"values": np.full(4, np.inf)}}})
    with pytest.raises(SpirvError, match="and 7 was expected") as caught:
        spirvana.run(SCALE, {**job, "expect": {"buffers": {"values": [7, "inf", "inf", "inf"]}}})
    assert [found.code for found in caught.value.diagnostics] == ["unexpected-result"]


def test_images_go_in_as_arrays_and_files(tmp_path: Path) -> None:
    job = {"buffers": {"values": [0, 1, 0, 1]}, "push_constants": 1}
    given = {"texels": np.full((2, 4), 0.25, np.float32), "size": [4, 2], "format": "r32f"}
    image = spirvana.run(SCALE, {**job, "images": {"picture": given}}).images["picture"]
    assert image.size == (4, 2, 1)
    assert np.frombuffer(image.texels)[::4].tolist() == [0, 1, 0, 1, 0.25, 0.25, 0.25, 0.25]

    golden = tmp_path / "golden.png"
    golden.write_bytes(image.png)
    expect = {"images": {"picture": {"file": golden}}}
    spirvana.run(SCALE, {**job, "images": {"picture": {"file": image.png}}, "expect": expect})
    with pytest.raises(SpirvError, match=r"texel \[0, 1, 0\]"):
        spirvana.run(SCALE, {**job, "images": {"picture": {"size": [4, 2]}}, "expect": expect})


def test_options_reach_the_run() -> None:
    job = {"buffers": {"values": [1]}, "push_constants": 3}
    results = spirvana.run(SCALE, job, workgroups=(1, 2), allow=["data-race"], robust_access=True)
    assert results.data["buffers"]["values"] == {"0": [9]}
    with pytest.raises(SpirvError, match="no check is called `races`"):
        spirvana.run(SCALE, job, allow=["races"])
    with pytest.raises(SpirvError, match="unknown option `workgroup`"):
        spirvana.run(SCALE, job, workgroup=2)


def test_verify_reports_a_difference_with_its_inputs() -> None:
    report = spirvana.verify(SCALE, spirvana.assemble(SCALE_TEXT.replace("OpFMul", "OpFAdd")), trials=3)
    (entry,) = report.entry_points
    assert (report.verdict, entry.name, entry.diagnostics[0].code) == ("different", "main", "difference")
    assert any("push constants" in line for line in entry.inputs)
    with pytest.raises(SpirvError, match="no specialization constant `7`"):
        spirvana.verify(SCALE, SCALE, {7: True})


def test_lint_gives_its_warnings() -> None:
    assert spirvana.lint(SCALE) == ()
    (warning,) = spirvana.lint(spirvana.assemble((TESTDATA / "divergent.spvasm").read_text()))
    assert "OpDPdx" in warning.places[0].text
