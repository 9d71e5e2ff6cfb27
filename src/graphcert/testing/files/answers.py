"""Read a solver's answer: a table of numbers, a .mat or .npy file, or CSDP's or SDPA's output."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert._support.text import listed
from graphcert.files.paths import FilePath, naming
from graphcert.files.read.delimited import read_delimited
from graphcert.files.read.grid import BLANK, Grid
from graphcert.files.read.numbers import is_word, read_numbers
from graphcert.files.read.opening import parsing, reading
from graphcert.graphs.graph import Graph
from graphcert.problems.problem import Problem
from graphcert.programs import PROGRAMS
from graphcert.testing.answers import SolverAnswer
from graphcert.testing.files import sdpa
from graphcert.testing.files.mat import Variables


def read_answer(
    problem: Problem,
    path: FilePath,
    dual_path: FilePath | None = None,
    note: Callable[[str], object] = lambda _: None,
) -> SolverAnswer:
    """The arrays in one or two files. Their shapes are left for the caller to judge.

    Args:
        note: Called with each remark on how a file was read.
    """
    answer = _read(problem, path, PROGRAMS[problem.kind].variable, note)
    if dual_path is None:
        return answer
    # A solution file holds both points, and any other file one.
    second = _read(problem, dual_path, "dual", note)
    return SolverAnswer(answer.primal, second.primal if second.dual is None else second.dual)


def _read(
    problem: Problem, path: FilePath, name: str, note: Callable[[str], object]
) -> SolverAnswer:
    suffix = Path(path).suffix.lower()
    if suffix in (".mat", ".npy"):
        with naming(path):
            return SolverAnswer(_mat_array(path, name) if suffix == ".mat" else _npy_array(path))
    with reading(path, None) as file:
        if not file.text:
            raise InputError("An answer must be text, or a file whose name ends in .mat or .npy.")
        if sdpa.is_solution(content := file.text.encode()):
            return SolverAnswer(*sdpa.read_solution(problem, content, note))
        grid = read_delimited(file.text, None, None)
        grid = grid.trimmed(lambda row: all(is_word(cell) for cell in row if cell))
        for remark in grid.notes:
            note(remark)
        return SolverAnswer(_table(grid, problem.graph))


def _mat_array(path: FilePath, name: str) -> Floats:
    variables = Variables(path)
    return variables.matrix(next(iter(variables.names)) if len(variables.names) == 1 else name)


def _npy_array(path: FilePath) -> Floats:
    content = Path(path).expanduser().read_bytes()
    with parsing("a .npy file of numbers"):
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        return array.astype(np.float64, casting="same_kind")


def _table(grid: Grid, graph: Graph) -> Floats:
    """The numbers, without the header and the row labels that pandas and R add by default."""
    n = graph.n_nodes
    header: list[str] = []
    if len(grid) == n + 1 and _are_labels(names := _column_names(grid.row(0)), graph):
        header, grid = names, grid.rows(slice(1, None))
    labels = grid.column(0)
    # Without a header, a first column of 0 and 1 on one or two nodes may well be data.
    labelled = grid.width > max(len(header), 1) and (bool(header) or n > 2)
    labelled = (labelled or any(map(is_word, labels))) and _are_labels(labels, graph)
    codes = grid.codes[int(labelled) :]
    if (blank := (codes == BLANK).any(axis=0)).any():
        raise InputError(f"The row {grid.shown(int(blank.argmax()))} is short or has a blank cell.")
    entries = read_numbers(grid, codes.ravel(), "the matrix", None).reshape(codes.shape).T
    rows = _order(labels, graph) if labelled else slice(None)
    return entries[rows][:, _order(header[-len(codes) :], graph)]


def _column_names(row: Sequence[str]) -> list[str]:
    """A header's cells, without a corner that is blank or names the column of labels."""
    names = [cell for cell in row if cell]
    corner = len(names) > 1 and is_word(names[0]) and not any(map(is_word, names[1:]))
    return names[1:] if corner else names


def _are_labels(cells: Sequence[str], graph: Graph) -> bool:
    return all(map(is_word, cells)) or _counts(cells) or _names_all_nodes(cells, graph)


def _counts(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(start + k) for k in range(len(cells))] for start in (0, 1))


def _names_all_nodes(cells: Sequence[str], graph: Graph) -> bool:
    rows = {graph.find(cell) for cell in cells} - {None}
    return len(cells) == len(rows) == graph.n_nodes


def _order(labels: Sequence[str], graph: Graph) -> slice | list[int]:
    """Where each node stands among labels that are the nodes' names. Others change nothing."""
    if not _names_all_nodes(labels, graph):
        return slice(None)
    order = np.argsort([graph.position(label) for label in labels]).tolist()
    if _counts(labels) and order != sorted(order):
        raise InputError(
            f"Its labels {listed(labels, 3)} could count the rows or name the nodes, which the "
            f"problem has in the order {listed(graph.nodes, 3)}. Save it without labels."
        )
    return list(order)
