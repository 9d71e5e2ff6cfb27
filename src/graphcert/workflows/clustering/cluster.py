"""`cluster`: order the nodes, select labels, prove what can be proved, and build the result."""

from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.interrupts import Interrupted, finished
from graphcert._support.text import counted
from graphcert.graph_input import as_graph
from graphcert.graphs.align import OUTLIER, NodeValues
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.node_order import NodeOrder
from graphcert.problems.models import valid_model
from graphcert.problems.node_input import Pairs, known_labels, partial_labels
from graphcert.problems.pairs import constraints_on
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.solvers.driver import Callback
from graphcert.solvers.leiden.levels import SIZE
from graphcert.solvers.leiden.runs import Partition
from graphcert.solvers.selection.budget import labels_only_budget, search_budgets
from graphcert.solvers.selection.choice import select
from graphcert.solvers.selection.outcome import Choice
from graphcert.solvers.selection.weight_cap import capped, choose_cap
from graphcert.workflows.clustering import bounding
from graphcert.workflows.clustering.proving import Prover
from graphcert.workflows.clustering.request import Request, with_threshold
from graphcert.workflows.clustering.result import ClusterResult

ProgramChoice: TypeAlias = Literal["auto", "psd", "nuclear"]


@one_blas_thread
def cluster(
    graph: GraphLike,
    n_clusters: int | None = None,
    *,
    program: ProgramChoice = "auto",
    model: Model | None = None,
    resolution: float | None = None,
    threshold: float | None = None,
    weight_cap: float | None = None,
    must_link: Pairs = None,
    cannot_link: Pairs = None,
    fixed: NodeValues = None,
    start: NodeValues = None,
    pair_weights: Any = None,
    unobserved: Pairs = None,
    bound: bool = True,
    solver: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> ClusterResult:
    """Find the clusters of a graph, and prove how near to the best they are.

    The model, its resolution and the number of clusters come from the graph unless they are given.
    A graph with no clusters beyond chance gets the status "unstructured", and no proof.
    At the time limit it returns the best labels and bound so far. Ctrl-C raises `Interrupted`,
    whose `result` holds the same.

    Args:
        graph: Anything that `as_graph` takes.
        n_clusters: Met exactly, or refused with the reason.
        program: "auto" tries the closed form. Then for about 10 s it tries cuts and branching,
            or on a large graph flows and the spectral bound.
            "psd" is the plain semidefinite tightening, and "nuclear" is program (2).
        model: "modularity", which allows for uneven degrees; "barber", its form for two-mode
            graphs; "planted"; or "correlation", the default where weights are negative.
        resolution: As in `PartitionProblem`. Given without a model, it is that of the graph's
            default model.
        threshold: For the model "correlation", which it implies: the weight above which a pair
            of nodes gains by sharing a cluster. The default is 0.
        weight_cap: Heavier edges count as this much. By default very skewed weights are capped,
            unless a resolution is given; `math.inf` keeps them as they are.
        must_link, cannot_link: Pairs of nodes that must, or cannot, share a cluster: a list, an
            array or a table of two columns, or its path. The proof is about the clusterings that
            meet them.
        fixed: Labels for some nodes, as a dict, sets of nodes, a table's path, or an array with −1
            or a blank for the others. Nodes with one label share a cluster, and no others do.
        start: Labels in the same forms, from which the search also starts. They bind nothing.
        pair_weights: For program (2), how much each pair counts: an n×n matrix or mask, a dict from
            pairs of nodes to weights, or a file of pairs with weights. A pair not listed counts 1.
        unobserved: For program (2), pairs of nodes that cost nothing either way, given as
            `must_link` is.
        bound: If False, only a quick search is run and the status is "unproved". Given a time
            limit, it goes on improving the labels until they are settled or the time is up.
        solver: The solver of the bound. One that is named is run even if a certificate would do.
        time_limit: Seconds. The proof goes on until it is certified or they are up; `math.inf`
            means until certified.
        callback: Called with the `Progress` of the bound; it may raise StopIteration.
    """
    if program not in get_args(ProgramChoice):
        raise InputError(f"The program must be 'auto', 'psd' or 'nuclear', not {program!r}.")
    if program != "nuclear" and not (pair_weights is None and unobserved is None):
        raise InputError("pair_weights and unobserved belong to the program 'nuclear'.")
    if program == "nuclear" and weight_cap is not None:
        raise InputError("The program 'nuclear' ignores weights, so it takes no weight cap.")
    model, resolution = with_threshold(model, resolution, threshold)
    request = Request(
        n_clusters=n_clusters,
        model=model,
        resolution=resolution,
        weight_cap=weight_cap,
        seed=seed,
        deadline=Deadline(time_limit),
        bound=bound,
        cuts=program == "auto",
        solver=solver,
        callback=callback,
        pair_weights=pair_weights,
        unobserved=unobserved,
    )
    if program != "nuclear":
        request.check_solver("partition")
    graph = as_graph(graph)
    known = {} if fixed is None else known_labels(graph, fixed, "the fixed labels")
    request = replace(
        request,
        constraints=constraints_on(graph, must_link, cannot_link, known or None),
        fixed=known,
        start=None if start is None else _start(graph, start),
    )
    if program == "nuclear":
        # Only those who ask for program (2) load its solvers.
        from graphcert.workflows.clustering.nuclear import cluster_nuclear

        return cluster_nuclear(graph, request)
    return cluster_as_requested(graph, request)


def cluster_as_requested(graph: Graph, request: Request) -> ClusterResult:
    """`cluster` under the partition models, once its arguments have been read."""
    valid_model(graph, request.model)
    order, ordered, in_order = request.in_order_of(graph)
    cap = _weight_cap(ordered, request)
    return finished(
        lambda: _select_and_prove(capped(ordered, cap), in_order),
        lambda found: _result(graph, request, order, cap, *found),
    )


def _start(graph: Graph, labels: NodeValues) -> Ints:
    """The labels from which the search starts. A node that has none starts alone."""
    z = partial_labels(graph, labels, "the start")[0]
    return np.where(z == OUTLIER, z.max() + np.cumsum(z == OUTLIER), z)


def _weight_cap(graph: Graph, request: Request) -> float | None:
    """The cap that was given or chosen, or None if it would change no weight."""
    if request.weight_cap is not None:
        heaviest = np.abs(graph.edges_as_given()[2]).max(initial=0)
        return float(request.weight_cap) if request.weight_cap < heaviest else None
    if request.resolution is not None or request.model == "correlation":
        return None
    return choose_cap(graph, request.seed, request.deadline.share(1 / 4))


def _select_and_prove(graph: Graph, request: Request) -> tuple[Choice, Prover]:
    """Search with ever larger budgets until the closed form holds; if it never does, bound."""
    if request.bound:
        # Half of a time limit is kept for the bound.
        searching = replace(request, deadline=request.deadline.share(1 / 2))
        budgets = search_budgets(graph, cuts=request.cuts and request.solver is None)
    else:
        # The planted model is worth trying only for its proofs.
        searching = replace(request, model=valid_model(graph, request.model))
        budgets = [labels_only_budget(request.n_clusters, request.resolution)]

    def with_prover(choice: Choice) -> tuple[Choice, Prover]:
        problem = PartitionProblem(graph, choice.model, choice.resolution)
        problem = problem.under(request.constraints)
        return choice, Prover(problem, choice.partition, request, choice.value)

    found: tuple[Choice, Prover] | None = None
    try:
        for budget in budgets:
            try:
                choice = select(graph, searching, budget, found and found[0])
            except Interrupted as stop:
                found = with_prover(stop.result)
                raise
            _, prover = found = with_prover(choice)
            if not request.bound or request.deadline.has_passed():
                return found
            last = budget is budgets[-1] or searching.deadline.has_passed()
            if last and choice.unstructured:
                return found
            if request.solver is None and (last or choice.conclusive):
                prover.try_closed_form()
            if prover.answer.certified or last:
                break
        if not prover.answer.certified:
            bounding.bound(prover)
    except KeyboardInterrupt:
        if found is None:
            raise
        raise Interrupted(found) from None
    return choice, prover


def _result(
    graph: Graph,
    request: Request,
    order: NodeOrder,
    cap: float | None,
    choice: Choice,
    prover: Prover,
) -> ClusterResult:
    problem = PartitionProblem(capped(graph, cap), choice.model, choice.resolution)
    problem = problem.under(request.constraints)
    rules = _weight_rules(graph, cap, request)
    if not (graph.is_signed or request.constraints):
        rules += _component_rules(choice.components, request.n_clusters)
    remarks = [choice.reason] if choice.reason else []
    if not choice.unstructured:
        remarks += prover.caveats()
    return ClusterResult(
        graph=graph,
        problem=problem,
        **prover.answer.restored(order, problem)._asdict(),
        unstructured=choice.unstructured,
        profile=choice.profile,
        evidence=choice.evidence,
        null_test=choice.null_test,
        weight_cap=cap,
        fixed=request.fixed,
        seed=request.seed,
        remarks=tuple(remarks),
        notes=(*problem.graph.notes, *rules),
    )


def _weight_rules(graph: Graph, cap: float | None, request: Request) -> list[str]:
    if graph.is_signed:
        return ["Edge weights are signed: a positive edge binds, and a negative one repels."]
    if not graph.is_weighted:
        return []
    rules = ["Edge weights are taken as strengths: a heavier edge binds more."]
    if cap is not None and request.weight_cap is None:
        weights = graph.edges_as_given()[2]
        heavier = int(np.count_nonzero(weights > cap))
        change = f"capped at {cap:.4g}, which lowers {heavier:,} of {len(weights):,}"
        if cap == weights.min():
            change = f"capped at the lightest, {cap:.4g}, which makes all edges count alike"
        rules.append(
            f"The weights are very skewed, and the clusters are clearer with them {change}. "
            "A weight cap of inf keeps them as they are."
        )
    return rules


def _component_rules(components: Partition, n_clusters: int | None) -> list[str]:
    """The rules for isolated nodes and components that this graph called for."""
    rules: list[str] = []
    if components.n_clusters == 1:
        return rules
    if isolated := int(np.count_nonzero(components.tally[:, SIZE] == 1)):
        rules.append(f"Each isolated node is a cluster of its own: {counted(isolated, 'node')}.")
    if (linked := components.n_clusters - isolated) > 1:
        rules.append(f"No cluster spans two of the {linked:,} components that have edges.")
    if n_clusters is not None:
        rules.append("Every component, however small, counts towards the clusters asked for.")
    return rules
