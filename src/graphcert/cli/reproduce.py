"""`graphcert reproduce`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from graphcert._support.errors import InputError
from graphcert._support.text import text_table
from graphcert.cli.options import Flag
from graphcert.cli.progress import count_bar
from graphcert.cli.terminal import paragraphs, warn
from graphcert.files.write.output import atomic_write, check_output, strict_json

if TYPE_CHECKING:
    from graphcert.theory import Reproduction


def reproduce(
    *names: str,
    thorough: Flag = False,
    out: Path | None = None,
    json: Flag = False,
    c1: Annotated[float, Parameter(name="--c1")] = 16.0,
    checkpoint: Path | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> int:
    """Reproduce what the papers claim, by experiments on random instances.

    Args:
        names: scaling, detection, mirror-descent or theorem-1; by default all four.
        thorough: Use larger graphs and more trials, as the manual does. It takes minutes.
        out: A folder for each experiment's picture, NAME.png, and its runs, NAME.csv.
        json: Print one JSON object instead of text.
        c1: What stands for the 16 in Theorem 1's weights.
        checkpoint: A file that keeps each finished run, so that the command can resume.
        seed: The same seed gives the same answer.
        workers: The number of processes; by default all cores.
    """
    from graphcert.theory.reproduction import experiments

    wanted = dict.fromkeys(map(experiments.valid_name, names or experiments.EXPERIMENTS))
    if out is not None:
        if out.expanduser().is_file():
            raise InputError(f"--out names a folder here, but {out} is a file.")
        out.expanduser().mkdir(parents=True, exist_ok=True)
        for file in (out / f"{name}.{ending}" for name in wanted for ending in ("csv", "png")):
            check_output(file, inputs=[checkpoint])
    finished = {}
    try:
        for name in wanted:
            with count_bar(name) as bar:
                result = experiments.reproduce(
                    name,
                    thorough=thorough,
                    seed=seed,
                    c1=c1,
                    checkpoint=checkpoint,
                    workers=workers,
                    callback=bar,
                )
            finished[name] = result.to_dict()
            if not json:
                parts = result.title, text_table(result.table()), paragraphs(result.conclusion)
                print(*parts, sep="\n\n", end="\n\n", flush=True)
            if out is not None:
                _save(result, out)
    finally:
        if json and finished:
            print(strict_json(finished))
    return 0


def _save(result: "Reproduction", folder: Path) -> None:
    from graphcert.pictures.reproductions import draw

    table, picture = (folder / f"{result.name}.{ending}" for ending in ("csv", "png"))
    with atomic_write(table) as stream:
        stream.write(result.rows.write_csv().encode())
    with atomic_write(picture) as stream:
        draw(result).savefig(stream, format="png")
    warn(f"Wrote {table} and {picture}")
