"""The options that say where a result goes, and the printing and saving of it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cyclopts import Group, Parameter

from graphcert._support.errors import GraphcertError, InputError
from graphcert._support.interrupts import Interrupted
from graphcert.cli.main import ARGUMENTS
from graphcert.cli.options import Flag
from graphcert.cli.quoting import shareable
from graphcert.cli.terminal import describe, warn
from graphcert.files.read.tables import NodeTable
from graphcert.files.write.layers import LAYER_SUFFIXES
from graphcert.files.write.output import check_output, check_replaceable
from graphcert.files.write.results import RESULT_SUFFIXES
from graphcert.workflows.result import Result


@Parameter(name="*", group=Group("Output", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where the result goes.

    Attributes:
        out: Save the result as .csv, .tsv, .json, .parquet or .graphml; a map's also as .geojson
            or .gpkg.
        json: Print one JSON object instead of text.
        proof: Save a proof for `graphcert verify`.
        report: Save a report with pictures as .html.
    """

    out: Path | None = None
    json: Flag = False
    proof: Path | None = None
    report: Path | None = None

    def check(self, *inputs: Path | None) -> None:
        """Refuse, before the work starts, a file that could not be written or is an input."""
        tables = (*RESULT_SUFFIXES, *LAYER_SUFFIXES)
        wanted = [
            (self.out, tables),
            (self.proof, ()),
            (self.report, (".html", ".htm")),
        ]
        paths = [check_output(path, suffixes, inputs) for path, suffixes in wanted if path]
        if len(set(paths)) < len(paths):
            raise InputError("--out, --proof and --report each need a file of their own.")
        if self.proof:
            check_replaceable(self.proof, "proof")
        if self.report:
            check_replaceable(self.report, "report")

    def show(self, result: Result, table: NodeTable | None = None) -> None:
        """Print the result and write the files. A failure of one loses none of the others.

        Args:
            table: The nodes' table, whose coordinates the report draws on if it has any.
        """
        try:
            for note in result.notes:
                warn(f"Note: {note}")
            print(result.to_json() if self.json else describe(result), flush=True)
        finally:
            self._save(result, table)

    @contextmanager
    def even_if_interrupted(self, table: NodeTable | None) -> Iterator[None]:
        """After Ctrl-C, show and save the best result so far, and then end the command."""
        try:
            yield
        except Interrupted as stop:
            self.show(stop.result, table)
            raise

    def _save(self, result: Result, table: NodeTable | None) -> None:
        failures = []
        report: Callable[[Result, Path], None] = partial(self._save_report, table=table)
        wanted = [(self.out, Result.save), (self.proof, _save_proof), (self.report, report)]
        for path, save in wanted:
            if path is not None:
                try:
                    save(result, path)
                except GraphcertError as error:
                    failures.append(str(error))
                else:
                    warn(f"Wrote {path}")
        if failures:
            raise InputError(" ".join(failures))

    def _save_report(self, result: Result, path: Path, table: NodeTable | None) -> None:
        from graphcert.pictures.report import save_report

        files = [result.graph.file, table and table.path, self.out, self.proof, self.report]
        # A command may have read further tables. `Path.is_file` would raise on a very long word.
        words = (word.partition("=")[2] or word for word in ARGUMENTS.get())
        tables = list(filter(os.path.isfile, map(os.path.expanduser, words)))
        files = [*files, *tables]
        command = shareable(ARGUMENTS.get(), [Path(file) for file in files if file])
        save_report(result, path, command, positions=table)


def _save_proof(result: Result, path: Path) -> None:
    from graphcert.proofs.write.saving import save_proof

    save_proof(result, path)


# The default in a command's signature.
OUTPUT = Output()
