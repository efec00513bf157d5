"""Printing scores."""

import json
import math
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON; an undefined score is null.")


def as_strict_json(content: Any) -> str:
    """JSON has no NaN."""
    return json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None), indent=2)


def figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}" if math.isfinite(value) else "undefined"
