"""Assembles a shader, optimises it for Vulkan and prints the result: `python optimize.py FILE.spvasm`."""

import sys
from pathlib import Path

import spirvana


def main(path: Path) -> None:
    module = spirvana.assemble(path.read_bytes())
    optimized = spirvana.optimize(module, ["-O"], target_env="vulkan1.3")
    print(spirvana.disassemble(optimized), end="")
    print(f"; {len(module)} bytes before, {len(optimized)} after")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except (OSError, spirvana.SpirvError) as error:
        sys.exit(str(error))
