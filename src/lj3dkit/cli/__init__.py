"""The command line. Each public module here holds one `command`, which parses and then calls the library."""

import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from lj3dkit.errors import Lj3dkitError
from lj3dkit.tuning import tune_process


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (Lj3dkitError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; try a coarser --resolution or fewer --models") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="lj3dkit")
def main() -> None:
    """Turn Hi-C contacts into 3D chromosome and genome structures."""
    # Our matrices are 3 wide: BLAS threads would only spin beside the annealing threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_process()
