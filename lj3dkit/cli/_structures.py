"""Options shared by the commands that read one structure."""

import click

model_option = click.option("--model", type=int, metavar="N", help="Model N of a result, and not the selected one.")
track_option = click.option("--track", metavar="FILE", help="A bigWig or bedGraph of values, such as CpG density.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace what is there.")
