"""Check a proof file from its own contents, and against the user's graph if one is given."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.blas import one_blas_thread
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.files.paths import FilePath, naming
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, node_numbers
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.simplify import Summation
from graphcert.problems.node_input import Pairs
from graphcert.problems.pairs import Constraints, constraints_on
from graphcert.programs import PROGRAMS, Program, load
from graphcert.proofs.format import Proof, number, read
from graphcert.proofs.identity import Fingerprints, stored_names
from graphcert.proofs.verify import subgraph
from graphcert.proofs.verify.arithmetic import Rejected, nearest, require, rounded_down, rounded_up
from graphcert.proofs.verify.conclusion import Conclusion
from graphcert.proofs.verify.pairs import constraints, require_allowed, stated_constraints
from graphcert.proofs.verify.verdict import Verdict

# The relative error that adding up some thousands of positive weights can make.
SUM_ROUNDING = 1e-12


@one_blas_thread
def verify(
    path: FilePath,
    graph: GraphLike = None,
    *,
    signal: NodeValues = None,
    must_link: Pairs = None,
    cannot_link: Pairs = None,
    fixed: NodeValues = None,
) -> Verdict:
    """Check a proof with no solver and no trust in floating point.

    Args:
        graph: A graph, or its file, that the proof must be about.
        signal: For a subgraph proof, the values at the nodes that it must be about.
        must_link, cannot_link, fixed: If any is given, the proof must be under just these
            constraints. `must_link=[]` asks that it be under none.

    Returns:
        What was proved, and for which graph. It is false, with a `reason`, if the proof fails.

    Raises:
        InputError: The file is no proof: damaged, malformed or of an unknown version.
    """
    given = None if graph is None else as_graph(graph)
    with naming(path):
        proof = read(Path(path).expanduser())
    known = None
    if any(part is not None for part in (must_link, cannot_link, fixed)):
        nodes = given or Graph.from_edges(proof.nodes, [], [])
        known = nodes, constraints_on(nodes, must_link, cannot_link, fixed)
    with naming(path):
        return judged(proof, given, signal, known)


# An overflow leaves a number that fails its test, or is refused as too large.
@np.errstate(all="ignore")
def conclusion_of(proof: Proof) -> Conclusion:
    """What the evidence proves, whatever the file claims."""
    program = _program(proof)
    if _is_constrained(proof):
        if program.variable != "Y":
            raise InputError("Only a clustering can be under constraints on pairs of nodes.")
        if "labels" in proof.arrays:
            require_allowed(proof, proof.positions("labels", proof.n, least=-1))
    found: Conclusion = load(program.verifier)(proof)
    return found


def _is_constrained(proof: Proof) -> bool:
    return any(part is not None for part in constraints(proof))


def _program(proof: Proof) -> Program:
    if proof.problem not in PROGRAMS:
        raise InputError(f"The problem must be one of {', '.join(map(repr, PROGRAMS))}.")
    return PROGRAMS[proof.problem]


def judged(
    proof: Proof,
    graph: Graph | None = None,
    signal: NodeValues = None,
    known: tuple[Graph, Constraints] | None = None,
) -> Verdict:
    """The verdict on a proof that has been read. `known` holds constraints on a graph's rows."""
    edges, fingerprints = proof.edges(), Fingerprints(proof.nodes)
    verdict = Verdict(
        n_nodes=proof.n,
        n_edges=len(edges[0]),
        directed=proof.directed,
        fingerprint=fingerprints.of_graph(*edges, proof.directed),
    )
    try:
        require(verdict.fingerprint == proof.fingerprint, "its graph is not the one that it names")
        compared = [] if graph is None else [_compare_graph(proof, graph, verdict.fingerprint)]
        compared += [] if signal is None else [_compare_signal(proof, signal)]
        compared += [] if known is None else [_compare_constraints(proof, *known)]
        found = conclusion_of(proof)
        _require_claim(proof, found)
        return _with_conclusion(
            replace(verdict, compared=tuple(compared)), proof, found, fingerprints
        )
    except Rejected as failure:
        return replace(verdict, reason=str(failure))


def _require_claim(proof: Proof, found: Conclusion) -> None:
    lower, upper = number(proof.claim, "lower"), number(proof.claim, "upper")
    if not isinstance(proof.claim.get("optimal"), bool):
        raise InputError("'optimal' must be true or false.")
    require(rounded_down(found.lower) >= lower, "the lower end that it claims is not reached")
    require(rounded_up(found.upper) <= upper, "the upper end that it claims is not reached")
    require(found.optimal or not proof.claim["optimal"], "its labels are not shown to be optimal")


def _with_conclusion(
    verdict: Verdict, proof: Proof, found: Conclusion, fingerprints: Fingerprints
) -> Verdict:
    if proof.problem == "subgraph":
        verdict = replace(verdict, **subgraph.stated(proof, fingerprints))
    elif found.value is not None:
        labels = dict(zip(proof.nodes, proof.vector("labels").tolist(), strict=True))
        verdict = replace(verdict, labels=labels)
    if (model := found.parameters.get("model")) in ("modularity", "barber"):
        arcs_per_edge = 1 if proof.directed or model == "barber" else 2
        verdict = replace(verdict, total_weight=arcs_per_edge * math.fsum(proof.edges()[2]))
    if _is_constrained(proof):
        verdict = replace(verdict, **stated_constraints(proof))
    return replace(
        verdict,
        valid=True,
        problem=proof.problem,
        parameters=found.parameters,
        lower=rounded_down(found.lower),
        upper=rounded_up(found.upper),
        value=None if found.value is None else nearest(found.value),
        optimal=bool(found.optimal),
        tight=bool(found.lower == found.upper),
        arithmetic=found.arithmetic,
        failure_probability=found.failure_probability,
    )


def _names_with_added(proof: Proof, graph: Graph) -> list[str | int]:
    """An edge list cannot hold a node without edges, so the proof may have more of those."""
    names = stored_names(graph.nodes)
    known = set(map(str, names))
    return [*names, *(name for name in proof.nodes if str(name) not in known)]


def _compare_graph(proof: Proof, graph: Graph, fingerprint: str) -> str:
    names, uses_weights = _names_with_added(proof, graph), _program(proof).uses_edge_weights
    simplified = graph.arcs is not None and not proof.keeps_graph_as_given
    graph = graph.simple() if simplified else graph
    i, j, weights = graph.edges_as_given()
    ignored = graph.is_weighted and not uses_weights and not graph.is_signed
    weights = np.ones(len(i)) if ignored else weights
    cap = proof.positive("weight_cap") if "weight_cap" in proof.parameters else None
    weights = weights if cap is None else np.clip(weights, -cap, cap)
    summed = proof.version == 1 and any(isinstance(note, Summation) for note in graph.notes)
    compared = _rounded_as_stored(proof, names, i, j, weights) if summed else weights
    require(
        Fingerprints(names).of_graph(i, j, compared, graph.directed) == fingerprint,
        f"it is about another graph: the one given has {counted(graph.n_nodes, 'node')} and "
        f"{counted(len(i), 'directed edge' if graph.directed else 'edge')}, and they differ in "
        f"names, edges or weights{_reading_hint(proof, graph)}",
    )
    if proof.parameters.get("model") == "barber" and graph.sides is not None:
        stored = dict(zip(map(str, proof.nodes), proof.vector("sides", proof.n) == 0, strict=True))
        agree = np.array([stored[str(name)] for name in names])[i] == (graph.sides[i] == 0)
        require(agree.all() or not agree.any(), "it puts the graph's nodes on other sides")
    added = len(names) - graph.n_nodes
    return (
        "It is the graph that was given"
        + f", with {counted(added, 'more node')} that no edge mentions" * bool(added)
        + ", but without its directions, self-loops and repeated edges" * simplified
        + ", with its repeated edges added in another order" * bool((compared != weights).any())
        + ("" if cap is None else f", with its weights capped at {cap:g}")
        + ("; this program ignores edge weights." if ignored else ".")
    )


def _rounded_as_stored(
    proof: Proof, names: list[str | int], i: Ints, j: Ints, weights: Floats
) -> Floats:
    """The weights, with the proof's in place of those that differ from them only by rounding.

    In a file of version 1, the weights of repeated edges were added in no fixed order.
    """
    place = {str(name): k for k, name in enumerate(proof.nodes)}
    # A name that the proof lacks may stand anywhere, since the fingerprints will differ.
    rows = np.array([place.get(str(name), 0) for name in names])
    first, second, stored = proof.edges()
    upper = sparse.csr_array((stored, (first, second)), (proof.n, proof.n))
    theirs = upper[np.minimum(rows[i], rows[j]), np.maximum(rows[i], rows[j])]
    return np.where(np.isclose(theirs, weights, rtol=SUM_ROUNDING, atol=0), theirs, weights)


def _reading_hint(proof: Proof, graph: Graph) -> str:
    """The option for reading a file that would explain a difference, if one would."""
    if proof.directed != graph.directed:
        kind = "directed" if proof.directed else "undirected"
        return f". The proof's edges are {kind}, so try --{kind}"
    i, j, _ = graph.edges_as_given()
    if (proof.vector("sources") == proof.vector("targets")).any() and not (i == j).any():
        return ". The proof counts self-loops, so try --multigraph"
    return ""


def _compare_constraints(proof: Proof, graph: Graph, given: Constraints) -> str:
    names = _names_with_added(proof, graph)
    together = np.append(given.groups(graph.n_nodes), np.arange(graph.n_nodes, len(names)))
    require(
        Fingerprints(names).of_constraints(together, given.apart)
        == Fingerprints(proof.nodes).of_constraints(*constraints(proof)),
        "it is under other constraints than those given",
    )
    return "It is under the constraints that were given." if given else "It has no constraints."


def _compare_signal(proof: Proof, signal: NodeValues) -> str:
    require(proof.problem == "subgraph" and "signal" in proof.arrays, "it is not about a signal")
    given = node_numbers(Graph.from_edges(proof.nodes, [], []), signal, "the signal")
    require(np.array_equal(given, proof.vector("signal")), "it is about another signal")
    return "It is the signal that was given."
