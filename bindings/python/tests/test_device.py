from pathlib import Path

import pytest

import spirvana

DATA = Path(__file__).parents[2] / "testdata"
PROFILES = (DATA / "device.json").read_bytes()
MODULE = spirvana.assemble((DATA / "workgroup.spvasm").read_text())


def test_a_device_decides() -> None:
    spirvana.validate(MODULE, device=PROFILES, profile="desktop")
    spirvana.validate(MODULE, device=[PROFILES.decode()], profile="desktop")
    with pytest.raises(spirvana.SpirvError) as caught:
        spirvana.validate(MODULE, device=PROFILES, profile="phone")
    assert [found.vuid for found in caught.value.diagnostics] == ["VUID-RuntimeSpirv-x-06432"]


def test_a_profile_must_be_chosen_and_needs_a_device() -> None:
    with pytest.raises(spirvana.SpirvError, match="several profiles"):
        spirvana.validate(MODULE, device=PROFILES)
    with pytest.raises(spirvana.SpirvError, match="needs a `device`"):
        spirvana.validate(MODULE, profile="phone")
