"""Seeded damage to the text of a file."""

import json
import random
import re
from contextlib import suppress

from lj3dkit import InputError

WORDS = ["", "0", "-1", "1.5", "nan", "inf", "1e308", "1e-320", "9" * 12, "9" * 19, "9" * 400, "x", "²", *'#"\t\n,.!_']


def damaged(text, rng):
    lines = [re.split(r"([ \t,]+)", line) for line in text.splitlines()]
    line, word, kind = rng.choice(lines), rng.choice(WORDS), rng.random()
    column = rng.randrange(len(line))
    if kind > 0.85:
        return text[: rng.randrange(len(text))]
    for fields in [line] if kind < 0.65 else lines:
        fields[column : column + 1] = [word]
    return "".join("".join(fields) + "\n" for fields in lines)


def survives(read, text, path, times):
    """`read` must take the text itself; what it makes of a damaged one must be finite."""
    path.write_text(text)
    read(path)
    rng = random.Random(text)
    for _ in range(times):
        path.write_text(damaged(text, rng), encoding="utf-8")
        with suppress(InputError):
            json.dumps(read(path), allow_nan=False)
