"""Run a command and print its cost as JSON: python _meter.py SECONDS COMMAND...

A process inherits its parent's peak memory, so the command has to be started from a small one such as this. The command
and its descendants are killed at the time limit, or when standard input closes because the harness has gone.
"""

import json
import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress


def main(limit: float, command: list[str]) -> None:
    streams = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0), (os.POSIX_SPAWN_DUP2, 2, 1)]
    started = time.perf_counter()
    try:
        child = os.posix_spawn(
            command[0], command, os.environ, file_actions=streams, setpgroup=0, setsigdef=[signal.SIGPIPE]
        )
    except OSError as error:
        sys.exit(f"cannot start {command[0]}: {error.strerror}")

    def kill() -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)

    def watch() -> None:
        select.select([sys.stdin], [], [], limit)
        kill()

    threading.Thread(target=watch, daemon=True).start()
    _, status, usage = os.wait4(child, 0)
    wall = time.perf_counter() - started
    kill()  # whatever it left behind
    cost = {
        "exit": os.waitstatus_to_exitcode(status),
        "wall_seconds": wall,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }
    print(json.dumps(cost))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
