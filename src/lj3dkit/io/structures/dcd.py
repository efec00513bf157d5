"""DCD, CHARMM's binary trajectory, which PyMOL, ChimeraX and VMD play over the atoms of a model."""

import struct
from typing import IO

import numpy as np

CHARMM_VERSION = 24


def write_dcd(frames: np.ndarray, file: IO[bytes]) -> None:
    """`frames` is (frames, atoms, 3), in ångströms."""

    def record(content: bytes) -> None:  # Fortran's: its length on both sides
        file.write(struct.pack(f"<i{len(content)}si", len(content), content, len(content)))

    count, first_step, interval, time_step = len(frames), 0, 1, 1.0
    record(struct.pack("<4s4i20xf36xi", b"CORD", count, first_step, interval, count, time_step, CHARMM_VERSION))
    record(struct.pack("<i80s", 1, b"REMARKS Snapshots of a fold by lj3dkit".ljust(80)))
    record(struct.pack("<i", frames.shape[1]))
    for frame in frames:
        for axis in frame.T:
            record(axis.astype("<f4").tobytes())
