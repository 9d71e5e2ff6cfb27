"""Save a result as a proof file. The verifier first checks all of it but the routing of flows."""

from dataclasses import replace
from typing import Any

from graphcert._support.blas import one_blas_thread
from graphcert._support.errors import InputError
from graphcert.files.paths import FilePath
from graphcert.files.write.output import atomic_write, check_output, check_replaceable
from graphcert.problems.solution import Bracket
from graphcert.programs import PROGRAMS, load
from graphcert.proofs.format import Proof, write
from graphcert.proofs.identity import Fingerprints, stored_names
from graphcert.proofs.verify.arithmetic import Rejected, rational, rounded_down, rounded_up
from graphcert.proofs.verify.conclusion import Conclusion
from graphcert.proofs.verify.verifier import conclusion_of
from graphcert.proofs.write.evidence import Parts
from graphcert.workflows.result import Result

# The claim is widened by this share, so that a verifier with other rounding bounds accepts it.
ALLOWANCE = 1e-10


def save_proof(result: Result | Bracket, path: FilePath) -> None:
    """Write the problem, the answer and the certificate, for `verify`.

    Args:
        result: What `cluster`, `judge`, `subgraph`, `scan`, `solve` or `check` returned.

    Raises:
        InputError: The file cannot be written, or the evidence does not pass the exact check.
    """
    if not isinstance(result, Bracket) and not hasattr(result, "solution"):
        raise InputError(f"A proof needs a result or a solution, not a {type(result).__name__}.")
    inputs = [(result.problem if isinstance(result, Bracket) else result).graph.file]
    check_output(path, inputs=inputs)
    check_replaceable(path, "proof")
    proof = proof_of(result)
    with atomic_write(path, inputs) as stream:
        write(proof, stream)


@one_blas_thread
def proof_of(result: Any) -> Proof:
    """The first draft that passes, with the claim that it was found to prove."""
    bracket = result if isinstance(result, Bracket) else result.solution
    problem = result.problem if bracket is None else bracket.problem
    if getattr(result, "status", None) == "unstructured":
        raise InputError("No clusters were found, so there is nothing to prove.")
    if problem.kind not in PROGRAMS:
        raise InputError("A proof file cannot hold added constraints, so no proof was saved.")
    cap = getattr(result, "weight_cap", None)
    graph, names = problem.graph, stored_names(problem.graph.nodes)
    i, j, weights = graph.edges_as_given()
    posed: Parts = {"sources": i, "targets": j}
    posed |= {"weights": weights} if (weights != 1).any() else {}
    if graph.sides is not None and problem.parameters.get("model") == "barber":
        posed["sides"] = graph.sides
    for name in ("together", "apart"):
        if (constraint := getattr(problem, name, None)) is not None:
            posed[name] = constraint.ravel()
    settings = {} if cap is None else {"weight_cap": cap}
    settings |= {"directed": True} if graph.directed else {}
    fingerprint = Fingerprints(names).of_graph(i, j, weights, graph.directed)
    failure: object = "its labels are not shown to be optimal"
    for draft in load(PROGRAMS[problem.kind].evidence)(problem, bracket, result):
        proof = Proof(
            problem=problem.kind,
            parameters=draft.parameters | settings,
            evidence=draft.evidence,
            claim={},
            fingerprint=fingerprint,
            nodes=names,
            arrays=posed | draft.arrays,
        )
        try:
            found = conclusion_of(replace(proof, arrays={**proof.arrays, **draft.stand_ins}))
            found = found._replace(upper=found.upper - rational(draft.gain))
            if found.optimal or not (draft.only_if_optimal or getattr(result, "certified", False)):
                return replace(proof, claim=_claim(found))
        except Rejected as error:
            failure = error
    raise InputError(f"No proof was saved, as the evidence fails the exact check: {failure}.")


def _claim(found: Conclusion) -> dict[str, Any]:
    lower, upper = rounded_down(found.lower), rounded_up(found.upper)
    allowance = ALLOWANCE * max(abs(lower), abs(upper))
    return {"lower": lower - allowance, "upper": upper + allowance, "optimal": bool(found.optimal)}
