"""The entry point of the `tiltyard` console script."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's SIGINT handler would not run until the native call returned.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["tiltyard", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
