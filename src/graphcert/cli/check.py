"""`graphcert check`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from graphcert._support.errors import InputError
from graphcert._support.figures import interval
from graphcert.cli.options import POSITIVE, Flag
from graphcert.cli.progress import gap_bar
from graphcert.cli.terminal import aligned, paragraphs, warn
from graphcert.files.write.output import check_output, strict_json

if TYPE_CHECKING:
    from graphcert.testing.grading import Grade


def check(
    problem: Path,
    answer: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    dual: Path | None = None,
    factor: Flag = False,
    tol: Annotated[float, POSITIVE] = 1e-3,
    time_limit: Annotated[float | None, POSITIVE] = None,
    proof: Path | None = None,
    json: Flag = False,
) -> int:
    """Check another solver's answer against a proved bracket on the optimum.

    The exit status is 0 if the answer is proved right to the tolerance, and otherwise 1.

    Args:
        problem: A .mat file, as graphcert export writes it.
        answer: The n×n matrix or an n×r factor, as text, .mat or .npy; or CSDP's or SDPA's output.
        dual: A dual point, which must prove a bound that is as accurate.
        factor: The answer is a factor U of UUᵀ, even though it is square.
        tol: The violation of a constraint, and the relative error in the objective, that may pass.
        time_limit: Seconds in which to bracket the optimum.
        proof: Save the proof of that bracket, for graphcert verify.
        json: Print one JSON object instead of text.
    """
    from graphcert.testing.answers import SolverFault, checked_answer
    from graphcert.testing.files.answers import read_answer
    from graphcert.testing.files.mat import read_problem
    from graphcert.testing.grading import grade_alone

    if proof is not None:
        check_output(proof, inputs=[problem, answer, dual])
    posed = read_problem(problem)
    arrays = read_answer(posed, answer, dual, lambda note: warn(f"Note: {note}"))
    try:
        given = checked_answer(posed, arrays, factor)
        if given.note:
            warn(f"Note: {given.note}")
        with gap_bar("Bracketing the optimum", tol / 20) as callback:
            grade = grade_alone(posed, given, tol, time_limit, callback)
    except SolverFault as fault:
        raise InputError(f"For {posed!r}, {fault}") from None
    outcome, message = _verdict(grade)
    if json:
        print(strict_json({"outcome": outcome, "message": message, **_figures(grade)}))
    else:
        print(aligned(_facts(grade)), paragraphs(message), sep="\n\n")
    if proof is not None:
        from graphcert.proofs.write.saving import save_proof

        save_proof(grade.optimum, proof)
        warn(f"Wrote {proof}")
    return 0 if outcome == "passed" else 1


def _verdict(grade: "Grade") -> tuple[str, str]:
    if (fault := grade.fault) is not None:
        return fault[0], f"Failed, {fault[0]}: {fault[1]}"
    if not grade.is_decided:
        return "undecided", (
            "Undecided: the bracket on the optimum is too wide to tell whether the error is within "
            "the allowance. Allow more time, or give a dual point or a larger --tol."
        )
    return "passed", f"Passed: the answer is feasible and optimal to {grade.tol:g}."


def _facts(grade: "Grade") -> dict[str, str]:
    optimum = grade.optimum
    facts = {
        "Problem": repr(optimum.problem),
        "Optimum within": f"{interval(optimum.lower, optimum.upper)}, proved by {optimum.basis}",
        "Answer's objective": f"{grade.objective:.9g}",
        "Error": f"from {grade.error:.2g} to {grade.largest_error:.2g}",
        "Allowance": f"{grade.allowance:.2g}",
        "Violation": f"{grade.violation:.2g} ({grade.constraint})" if grade.violation else "none",
    }
    if grade.dual_bound is not None:
        facts["Dual point's bound"] = f"{grade.dual_bound:.9g}"
    return facts


def _figures(grade: "Grade") -> dict[str, Any]:
    names = ["tol", "objective", "error", "largest_error", "allowance", "constraint", "violation"]
    return {
        "passed": grade.fault is None and grade.is_decided,
        "program": grade.optimum.problem.kind,
        "lower": grade.optimum.lower,
        "upper": grade.optimum.upper,
        **{name: getattr(grade, name) for name in (*names, "dual_bound")},
    }
