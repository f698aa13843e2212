"""The `spirvana` command, which runs in the native module."""

import signal
import sys
from pathlib import Path

from . import _native


def main() -> int:
    # Python's handler would wait for the native call to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    launcher = Path(sys.argv[0])
    if sys.platform == "win32":
        # Installers take the suffix off the script's name.
        launcher = launcher.with_suffix(".exe")
    return _native.command(launcher, sys.argv)
