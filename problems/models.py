"""The models of a partition, each as the terms of one matrix B = A − ρ (wvᵀ + vwᵀ)/2.

A = (G + Gᵀ)/2, where G holds the weight of the arcs from each node to each other. An undirected
edge is an arc each way. With T the total of G, which is 2m for m undirected edges:

    "modularity"   w = G1, v = Gᵀ1, ρ = γ/T    ⟨B,HHᵀ⟩/T is the modularity at resolution γ, for
                                               directed graphs that of Leicht and Newman (2008)
    "barber"       the same, with each edge of a two-mode graph as one arc from side 0 to side 1:
                                               the modularity of Barber (2007)
    "planted"      w = v = 1, ρ = t            the planted partition likelihood, or constant Potts
    "correlation"  w = v = 1, ρ = t, B_ii = 0  the signed weight inside clusters, less t for a pair
"""

from numbers import Real
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Sparse, frozen
from graphcert._support.errors import InputError
from graphcert._support.validation import coefficient, positive
from graphcert.graphs.graph import Graph

Model: TypeAlias = Literal["modularity", "barber", "planted", "correlation"]

# The models whose w and v are degrees.
MODULARITIES = ("modularity", "barber")


class Terms(NamedTuple):
    """The attributes of a `PartitionProblem` that define B."""

    model: Model
    resolution: float
    arcs: Sparse
    adjacency: Sparse
    node_weights: Floats
    in_weights: Floats
    penalty: float
    total_weight: float


def valid_model(graph: Graph, model: Model | None) -> Model:
    """The model if the graph can have it, or for None the one that suits the graph."""
    if model is None:
        if graph.is_signed:
            return "correlation"
        # Directed modularity is Barber's already, if all edges start on one side.
        return "modularity" if graph.sides is None or graph.directed else "barber"
    if model not in get_args(Model):
        raise InputError(
            f"The model must be 'modularity', 'barber', 'planted' or 'correlation', not {model!r}."
        )
    if model != "correlation":
        graph.refuse_negative_weights(f"The model {model!r}")
    if model == "barber" and graph.sides is None:
        raise InputError(
            "The model 'barber' needs a two-mode graph. Say that it is one with --two-mode or "
            "as_graph(graph, two_mode=True), or mark a NetworkX graph's nodes with 'bipartite'."
        )
    return model


def terms_of(graph: Graph, model: Model | None, resolution: float | None) -> Terms:
    """The terms of B. None stands for the default."""
    model = valid_model(graph, model)
    G, n = _arcs(graph, model), graph.n_nodes
    if G is graph.adjacency:
        A, w, v = G, graph.degrees, graph.degrees
    else:
        A = (G + G.T.tocsr()) * 0.5
        w, v = frozen(np.asarray(G @ np.ones(n))), frozen(np.asarray(G.T @ np.ones(n)))
        v = w if np.array_equal(w, v) else v
    if G.nnz and (graph.is_weighted or G is not graph.adjacency):
        coefficient(max(G.data.max(), -G.data.min()), "The largest edge weight")
    if model == "correlation":
        resolution = _threshold(resolution)
        A = sparse.csr_array(A - sparse.diags_array(A.diagonal()))
        total = float(np.abs(A.data).sum())
        # A node is not a pair, so this diagonal takes back the threshold that ρwvᵀ charges it.
        A = sparse.csr_array(A + sparse.diags_array(np.full(n, resolution)))
    else:
        total = float(w.sum())
        if resolution is None:
            resolution = total / n**2 if model == "planted" and total else 1.0
        resolution = positive(resolution, "The resolution")
    coefficient(max(resolution, 1), "The resolution")
    for array in (A.data, A.indices, A.indptr):
        frozen(array)
    if model in MODULARITIES:
        return Terms(model, resolution, G, A, w, v, resolution / (total or 1), total)
    ones = frozen(np.ones(n))
    return Terms(model, resolution, G, A, ones, ones, resolution, total)


def _threshold(given: object) -> float:
    if given is None:
        return 0.0
    if not isinstance(given, Real) or not 0 <= float(given) < np.inf:
        raise InputError(f"The threshold must be a finite number of at least 0, not {given!r}.")
    return abs(float(given))


def _arcs(graph: Graph, model: Model) -> Sparse:
    """G."""
    G = graph.adjacency if graph.arcs is None else graph.arcs
    if model != "barber":
        return G
    on_side_0 = sparse.diags_array(np.asarray(graph.sides == 0, np.float64))
    return sparse.csr_array(on_side_0 @ (G + G.T if graph.directed else G)).sorted_indices()
