"""Write the sparse SDPA format, and read the solution files of CSDP and SDPA."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.files.read.opening import parsing
from graphcert.formulations.standard_form import Blocks, StandardForm
from graphcert.problems.problem import Problem
from graphcert.programs import PROGRAMS
from graphcert.testing.programs import support_for

# CSDP writes the vector x on one line, and then a line "matrix block i j value" for each entry.
_CSDP = re.compile(rb"([ \t]*[-+\d.e]+[ \t])[^\n,;]*\n1 1 1 1 \S+e[-+]\d+ *\r?\n")
_SDPA = re.compile(rb"(?>.*?^xMat =)\s*(\{.*?^\})\s*^yMat =\s*(\{.*?^\})", re.M | re.S)
_OTHER_PROBLEM = "It solves another problem: its blocks do not have the sizes of this one's."


def write_problem(problem: Problem, stream: BinaryIO) -> None:
    """Write the problem's standard form."""
    form = support_for(problem.kind).standard_form(problem)
    write_form(form, PROGRAMS[problem.kind].title, stream)


def write_form(form: StandardForm, comment: str, stream: BinaryIO) -> None:
    """Write any standard form. Seventeen digits give back each number exactly."""
    head = [f"* {comment}", len(form.c), len(form.sizes)]
    head.append(" ".join(map(str, form.sizes)))
    stream.write("".join(f"{line}\n" for line in head).encode())
    np.savetxt(stream, [form.c], "%.17g")
    # The format counts blocks, rows and columns from 1.
    np.savetxt(stream, form.entries + np.array([0, 1, 1, 1, 0]), "%d %d %d %d %.17g")


def is_solution(content: bytes) -> bool:
    """Whether CSDP or SDPA wrote this text."""
    return bool(_CSDP.match(content)) or b"\nphase.value" in content


def read_solution(
    problem: Problem, content: bytes, note: Callable[[str], object]
) -> tuple[Floats, Floats]:
    """The program's matrix and dual point, from a solution of what `write_problem` wrote."""
    form = support_for(problem.kind).standard_form(problem)
    if re.search(rb"yMat =[\s{]*[-+]\d\.\d{3}e", content):
        note(
            "SDPA has printed only four digits, which alone can fail the check. "
            "Set XPrint and YPrint to %+.16e in its parameter file."
        )
    read = _csdp_blocks if _CSDP.match(content) else _sdpa_blocks
    return form.points(*read(form, content))


def _csdp_blocks(form: StandardForm, content: bytes) -> list[Blocks]:
    x, _, rest = content.partition(b"\n")
    if len(x.split()) != len(form.c):
        raise InputError(_OTHER_PROBLEM)
    with parsing("a solution file of CSDP"):
        table = np.loadtxt(io.BytesIO(rest), ndmin=2)
        matrix, block, i, j = table[:, :4].T.astype(int)
        values = table[:, 4]

    def dense(which: int, number: int, size: int) -> Floats:
        chosen = (matrix == which) & (block == number)
        rows, columns = i[chosen] - 1, j[chosen] - 1
        if not chosen.any():
            raise InputError("The solution file is cut short.")
        if not ((rows >= 0) & (rows <= columns) & (columns < abs(size))).all():
            raise InputError(_OTHER_PROBLEM)
        if size < 0:
            return np.bincount(rows, values[chosen], -size).astype(np.float64)
        entries = np.zeros((size, size))
        entries[rows, columns] = entries[columns, rows] = values[chosen]
        return entries

    return [[dense(which, *pair) for pair in enumerate(form.sizes, 1)] for which in (1, 2)]


def _sdpa_blocks(form: StandardForm, content: bytes) -> list[Blocks]:
    if (found := _SDPA.match(content)) is None:
        raise InputError("This output of SDPA does not hold both xMat and yMat in full.")
    shapes = [(size, size) if size > 0 else (-size,) for size in form.sizes]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def blocks(text: bytes) -> Blocks:
        with parsing("the output of SDPA"):
            numbers = np.array(re.findall(rb"[^\s,{}]+", text), np.float64)
        if len(numbers) != ends[-1]:
            raise InputError(_OTHER_PROBLEM)
        return list(map(np.reshape, np.split(numbers, ends[:-1]), shapes))

    return [blocks(text) for text in found.groups()]
