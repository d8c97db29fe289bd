"""Starts the `gpuseg` program. This module is outside the package, so it need not wait for NumPy to load."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.dirname(__file__)), "gpuseg", "bin", "gpuseg")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # The program must not inherit Python's ignored SIGPIPE.
    os.execv(program, [program, *sys.argv[1:]])
