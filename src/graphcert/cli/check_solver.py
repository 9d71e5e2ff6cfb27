"""`graphcert check-solver`"""

from pathlib import Path
from typing import Annotated

from graphcert._support.errors import InputError
from graphcert.cli.options import POSITIVE, Flag, ProgramName
from graphcert.cli.progress import count_bar
from graphcert.cli.terminal import paragraphs, warn
from graphcert.files.write.output import atomic_write, check_output, strict_json


def check_solver(
    *command: str,
    program: ProgramName,
    max_nodes: Annotated[int, POSITIVE] = 100,
    examples: int = 50,
    ill_conditioned: Flag = False,
    seed: int = 0,
    tol: Annotated[float, POSITIVE] = 1e-3,
    factor: Flag = False,
    time_limit: Annotated[float, POSITIVE] = 60,
    out: Path | None = None,
    json: Flag = False,
) -> int:
    """Test a solver in any language on many instances.

    For each instance it runs COMMAND with two more arguments: PROBLEM.mat, and ANSWER.csv for the
    n×n matrix or a factor. The exit status is 0 if every answer passes, and otherwise 1.

    Args:
        command: The solver and its own arguments, after two hyphens. No shell is used.
        program: Program (2) (clustering), its tightening (partition), or the subgraph SDP.
        max_nodes: The size of the largest instances, at most 400.
        examples: The number of small random instances.
        ill_conditioned: Also try the subgraph instances on which conic solvers lose accuracy.
        seed: The same seed gives the same instances.
        tol: The violation of a constraint, and the relative error in the objective, that may pass.
        factor: Each answer is a factor U of UUᵀ, even when it is square.
        time_limit: Seconds for each run of the command.
        out: Save the counterexample as a .mat file.
        json: Print one JSON object instead of text.
    """
    from graphcert.testing import harness
    from graphcert.testing.command import Command
    from graphcert.testing.files.mat import write_problem

    if not command:
        raise InputError("Give the solver's command after --, as in: -- octave solve.m")
    if out is not None:
        check_output(out, [".mat"], command)
    with count_bar("Testing") as progress:
        report = harness.check_solver(
            Command(command, time_limit),
            program,
            tol=tol,
            examples=examples,
            max_nodes=max_nodes,
            ill_conditioned=ill_conditioned,
            factor=factor,
            seed=seed,
            progress=progress,
        )
    found = report.counterexample
    if json:
        shrunk = found and {"cause": found.cause, "detail": found.detail, "python": found.snippet}
        summary = {"passed": report.passed, "tol": tol, "untried": report.untried}
        print(strict_json({**summary, "instances": report.rows(), "counterexample": shrunk}))
    else:
        print(report.listing(), paragraphs(report.verdict()), sep="\n\n")
        if found is not None:
            advice = "" if out else "\nTo save this problem, add --out FILE.mat."
            print(f"\n{paragraphs(found.headline + advice)}")
    if found is not None and out is not None:
        with atomic_write(out) as stream:
            write_problem(found.problem, stream)
        warn(f"Wrote {out}")
    return 0 if report.passed else 1
