from pathlib import Path

import spirvana

TINT = spirvana.assemble((Path(__file__).parents[3] / "examples/tint.spvasm").read_text())


def test_the_report_has_its_title_and_passes() -> None:
    page = spirvana.optimization_report(TINT, ["--ssa-rewrite"], title="tint & größe")
    assert "<h1>tint &amp; größe</h1>" in page
    assert "ssa-rewrite" in page
