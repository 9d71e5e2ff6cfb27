"""Put a map in structural order, and remember the set-up that a power study would repeat.

The caches are keyed by content, since a matrix or a NetworkX graph becomes a new Graph each time.
"""

import pkgutil
import zlib
from functools import lru_cache

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, dense_ranks
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert._support.validation import positive, whole
from graphcert.graphs.graph import Graph
from graphcert.graphs.node_order import NodeOrder
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.detection import Search
from graphcert.scan_statistic.models import Gaussian, NullModel

SIGNS = {"high": (1,), "low": (-1,), "both": (1, -1)}
# Classes are named, not imported, so that the SDP's solver loads only for those who use it.
FAMILIES = {
    "trees": "graphcert.scan_statistic.trees:RandomTrees",
    "sdp": "graphcert.scan_statistic.rooted:SdpChains",
    "growth": "graphcert.scan_statistic.rooted:GrowthChains",
}
# Enough rounds of refinement for one alarm to tell apart the corners of a 300×300 grid.
PATIENCE = 50


def prepare(
    graph: Graph,
    data: NullModel,
    *,
    population: Floats | None = None,
    points: Floats | None = None,
    direction: str = "high",
    dispersion: float | str = 1,
    max_share: float = 0.5,
    max_nodes: int | None = None,
    family: str = "trees",
) -> tuple[Search, Ints]:
    """The search on the nodes in structural order, and their rows in the graph.

    Args:
        population: What `max_share` is a share of, if not of the exposure.
        points: The coordinates, if any, with NaN for a node that has none.
    """
    if direction not in SIGNS:
        raise InputError(f"The direction must be 'high', 'low' or 'both', not {direction!r}.")
    if family not in FAMILIES:
        raise InputError(f"No candidates {family!r}; choose {', '.join(FAMILIES)}.")
    if positive(max_share, "max_share") >= 1:
        raise InputError(f"max_share is a fraction below 1, such as 0.5, not {max_share!r}.")
    most = graph.n_nodes if max_nodes is None else whole(max_nodes, "max_nodes", least=1)
    phi = _variance_factor(dispersion, data)
    order = _structural_order(graph, data, points)
    model = data.reordered(order.rows)
    people = model.exposure if population is None else population[order.rows]
    caps = float(max_share), min(most, graph.n_nodes)
    shares = (people / people.sum()).tobytes()
    places = b"" if points is None else points[order.rows].tobytes()
    candidates = _candidates_for(_pattern(order.graph), shares, places, *caps, family)
    if not candidates.eligible.any():
        raise InputError(f"Every node alone is above max_share, {max_share:g} of the population.")
    if isinstance(model, Gaussian):
        model = model.with_common_variance()
        if model.extremes.any():
            return Search(model.ranked(), candidates, SIGNS[direction], phi, model), order.rows
    return Search(model, candidates, SIGNS[direction], phi), order.rows


def forget() -> None:
    """Free the remembered set-up."""
    _order_for.cache_clear()
    _candidates_for.cache_clear()


def _variance_factor(dispersion: float | str, data: NullModel) -> float | None:
    if dispersion == "auto":
        return None
    if isinstance(dispersion, str) or not 1 <= positive(dispersion, "The dispersion") <= 1e15:
        raise InputError(f"The dispersion is 'auto' or a number from 1, not {quoted(dispersion)}.")
    if dispersion != 1 and isinstance(data, Gaussian):
        raise InputError("A dispersion applies to counts. The variance of values is estimated.")
    return float(dispersion)


def _structural_order(graph: Graph, data: NullModel, points: Floats | None) -> NodeOrder:
    """The order that the random trees and the replicates follow, whatever the names.

    The p-values need the same candidates for the data and the replicates, so the order comes from
    the graph and the exposures. A symmetric map, such as a uniform grid, has several such orders.
    Its coordinates choose one. Without them one is drawn at random, with a checksum of the data as
    the seed. That is as if the data had been turned or mirrored at random, which under the null
    hypothesis changes nothing.
    """
    pattern, fixed = _pattern(graph), dense_ranks(data.exposure)
    order = _order_for(pattern, fixed.tobytes())
    if order.has_ties and points is not None:
        fixed = dense_ranks(dense_ranks(np.nan_to_num(points) @ [1, 1j]) + 1j * fixed)
        order = _order_for(pattern, fixed.tobytes())
    if not order.has_ties:
        return order
    observations = dense_ranks(data.observed)
    by_data = NodeOrder(graph, [fixed, observations], patience=PATIENCE)
    generator = np.random.default_rng(zlib.crc32(by_data.ordered(observations).tobytes()))
    return NodeOrder(graph, [fixed], ties=generator.permutation(by_data.rows).astype(np.int64))


def _pattern(graph: Graph) -> tuple[bytes, bytes]:
    A = graph.adjacency
    return A.indptr.astype(np.int32).tobytes(), A.indices.astype(np.int32).tobytes()


def _graph(pattern: tuple[bytes, bytes]) -> Graph:
    indptr, indices = (np.frombuffer(array, np.int32) for array in pattern)
    n = len(indptr) - 1
    return Graph(sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=(n, n)), range(n))


@lru_cache(maxsize=2)
def _order_for(pattern: tuple[bytes, bytes], ranks: bytes) -> NodeOrder:
    return NodeOrder(_graph(pattern), [np.frombuffer(ranks)])


@lru_cache(maxsize=2)
def _candidates_for(
    pattern: tuple[bytes, bytes],
    shares: bytes,
    points: bytes,
    max_share: float,
    max_nodes: int,
    family: str,
) -> Candidates:
    kind: type[Candidates] = pkgutil.resolve_name(FAMILIES[family])
    places = np.frombuffer(points).reshape(-1, 2)
    return kind(_graph(pattern), np.frombuffer(shares), places, max_share, max_nodes)
