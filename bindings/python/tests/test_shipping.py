from pathlib import Path

import pytest

import spirvana

ROOT = Path(__file__).parents[3]
LIT = spirvana.assemble((ROOT / "examples/lit.spvasm").read_text())
GAIN = spirvana.assemble((ROOT / "bindings/testdata/variants.spvasm").read_text())


def test_equal_variants_share_a_module() -> None:
    specializer = spirvana.Specializer(GAIN, ["-Oz", "--strip-debug"])
    wanted = spirvana.combinations({"lit": [False, True], 7: [0.5, 2]})
    variants = specializer.specialize_all(wanted, jobs=2)
    assert wanted[2] == {"lit": True, 7: 0.5}
    assert variants.module_of == (0, 0, 1, 2)
    assert variants.modules[1] == specializer.specialize(wanted[2])
    assert variants.side_files == ()
    with pytest.raises(spirvana.SpirvError, match="neither true nor false"):
        specializer.specialize_all([{"lit": True}, {"lit": 3}])


def test_variants_have_side_files() -> None:
    variants = spirvana.Specializer(LIT).specialize_all([{"lit": True}, {"lit": False}], split_debug=True)
    assert spirvana.is_side_file_of(variants.side_files[1], variants.modules[1])
    assert not spirvana.is_side_file_of(variants.side_files[0], variants.modules[1])
    assert not spirvana.is_side_file_of(b"junk", variants.modules[1])


def test_a_side_file_leads_to_the_source() -> None:
    shipped, side_file = spirvana.split_debug(LIT)
    assert shipped == spirvana.optimize(LIT, ["-O", "--strip-debug"])
    lines = spirvana.disassemble(shipped, header=False).splitlines()
    index = next(index for index, line in enumerate(lines) if "OpFMul" in line)

    symbol = spirvana.symbolize(side_file, shipped, index=index)
    assert symbol.frames[0] == spirvana.Frame("shade", spirvana.SourceLine("shade.glsl", 2, 0, "    return x * x;"))
    assert symbol.frames[1].function == "main"
    assert spirvana.symbolize(side_file, offset=symbol.offset) == symbol
    assert "| return x * x;" in spirvana.disassemble_with_source(shipped, side_file)
    assert "; shade.glsl:2 |" in spirvana.disassemble_with_source(LIT)

    with pytest.raises(spirvana.SpirvError, match="belongs to another module"):
        spirvana.symbolize(side_file, LIT, index=0)
    with pytest.raises(spirvana.SpirvError, match="give one of"):
        spirvana.symbolize(side_file, index=0, word=5)


def test_a_module_without_lines_is_split_with_a_warning() -> None:
    with pytest.warns(spirvana.SpirvWarning, match="no source lines"):
        spirvana.split_debug(GAIN)
