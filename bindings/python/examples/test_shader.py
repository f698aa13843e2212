"""Unit tests for a compute shader, which need no GPU: `pytest bindings/python/examples/test_shader.py`."""

from pathlib import Path

import numpy as np
import pytest

import spirvana

# Multiplies four `values` by the push constant `factor`. Yours would be `Path("shader.spv").read_bytes()`.
SHADER = spirvana.assemble((Path(__file__).parents[2] / "testdata/scale.spvasm").read_text())


@pytest.mark.parametrize("factor", [0.0, 0.5, -3.0])
def test_it_agrees_with_numpy(factor: float) -> None:
    values = np.linspace(0, 1, 4, dtype=np.float32)
    results = spirvana.run(SHADER, {"buffers": {"values": values}, "push_constants": {"factor": factor}})
    np.testing.assert_array_equal(np.frombuffer(results.raw["values"], np.float32), values * factor)


def test_a_second_workgroup_would_race_with_the_first() -> None:
    with pytest.raises(spirvana.SpirvError, match="data-race"):
        spirvana.run(SHADER, {"buffers": {"values": [1, 2, 3, 4]}}, workgroups=2)


def test_optimising_changes_nothing() -> None:
    assert spirvana.verify(SHADER, spirvana.optimize(SHADER)).verdict == "same"
