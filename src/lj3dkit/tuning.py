"""Settings for a process of our own: the command line, or a worker. A caller's process is left as it is."""

import atexit
import gc


def tune_process() -> None:
    # Modules and Biopython's atoms are many and stay alive, so collecting often, or at exit, only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays and does not map each anew.
    bytes(30 << 20)
