"""AnnData, in which single-cell tools keep their cells and the graph of their neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.graphs.columns import Weight
from graphcert.graphs.counting import Counting
from graphcert.graphs.graph import Graph
from graphcert.graphs.matrices import from_matrix


def from_anndata(data: Any, weight: Weight, counting: Counting) -> Graph:
    """The graph in `obsp`, with `obs_names` as nodes and the columns of `obs` as attributes.

    Args:
        weight: The key in `obsp`, if it is not the one that `scanpy.pp.neighbors` recorded.
    """
    usual = data.uns.get("neighbors", {}).get("connectivities_key", "connectivities")
    key = weight if isinstance(weight, str) else usual
    if key not in data.obsp:
        present = listed(list(data.obsp)) or "none"
        raise InputError(
            f"The AnnData has no graph {quoted(key)} in obsp; it has {present}. "
            "Run scanpy.pp.neighbors first, or name the graph with as_graph(adata, weight=KEY)."
        )
    if not data.obs_names.is_unique:
        raise InputError("Some observations share a name. Call obs_names_make_unique() first.")
    counting = counting._replace(directed=bool(counting.directed))
    graph = from_matrix(data.obsp[key], tuple(data.obs_names), counting)
    attributes = {name: column.to_numpy(copy=True) for name, column in data.obs.items()}
    if "X_umap" in data.obsm:
        attributes.setdefault("pos", np.array(data.obsm["X_umap"])[:, :2])
    graph = replace(graph, attributes=attributes)
    return graph.with_unit_weights() if weight is False else graph


def observation_names(data: Any, graph: Graph) -> Sequence[Any]:
    """The observations as nodes of `graph`. A bare matrix has no names, and goes by position."""
    if not isinstance(graph.nodes, range):
        return list(data.obs_names)
    if graph.n_nodes != data.n_obs:
        raise InputError(
            f"The graph has {graph.n_nodes:,} rows and no names, and the AnnData has "
            f"{data.n_obs:,} observations. Give the AnnData itself as the graph."
        )
    return graph.nodes


def set_observation_column(data: Any, key: str, values: Sequence[Any]) -> None:
    """Write a column of `obs`. Whole numbers become categories of text, like scanpy's clusters."""
    import pandas

    distinct = set(values) - {None}
    if all(type(value) is int for value in distinct):
        texts = [None if value is None else str(value) for value in values]
        data.obs[key] = pandas.Categorical(texts, list(map(str, sorted(distinct))))
    else:
        data.obs[key] = pandas.Series(values, index=data.obs_names)
