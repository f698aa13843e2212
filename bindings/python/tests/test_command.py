import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import spirvana

COMMAND = Path(sysconfig.get_path("scripts"), "spirvana")
TINT = spirvana.assemble((Path(__file__).parents[3] / "examples/tint.spvasm").read_text())


def test_the_command_optimizes_through_pipes() -> None:
    done = subprocess.run([COMMAND, "opt", "-O", "-", "-o", "-"], input=TINT, capture_output=True, check=True)
    assert done.stdout == spirvana.optimize(TINT, ["-O"])


def test_a_failure_has_its_message_and_status(tmp_path: Path) -> None:
    done = subprocess.run([COMMAND, "val", tmp_path / "影.spv"], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 1
    assert "影.spv" in done.stderr
    assert "Traceback" not in done.stderr


def test_shims_start_the_command_and_not_the_interpreter(tmp_path: Path) -> None:
    subprocess.run([COMMAND, "shims", tmp_path], check=True)
    shim = shutil.which("spirv-dis", path=tmp_path)
    assert shim is not None
    done = subprocess.run([shim, "-"], input=TINT, capture_output=True, check=True)
    assert done.stdout.decode() == spirvana.disassemble(TINT)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a named pipe and a signal")
def test_an_interrupt_ends_the_command_at_once(tmp_path: Path) -> None:
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    # A background job ignores interrupts, and passes that on unless it handles them.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The pipe opens only when the command has come as far as reading it.
    with subprocess.Popen([COMMAND, "val", pipe], stderr=subprocess.PIPE) as command, pipe.open("wb"):
        signal.signal(signal.SIGINT, previous)
        command.send_signal(signal.SIGINT)
        _, messages = command.communicate(timeout=60)
    assert (command.returncode, messages) == (-signal.SIGINT, b"")
