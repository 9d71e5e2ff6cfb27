"""Node-link JSON, as NetworkX and D3 write it."""

from json import loads

import networkx as nx

from graphcert._support.errors import InputError
from graphcert._support.text import listed
from graphcert.files.read.attributed import assembled
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.words import require_count
from graphcert.graphs.graph import Graph


def json(file: File, options: Options) -> Graph:
    data = loads(file.text)
    lists = (
        {key for key in data if isinstance(data[key], list)} if isinstance(data, dict) else set()
    )
    if "nodes" not in lists or len(lists & {"links", "edges"}) != 1:
        raise InputError('It needs a list "nodes", and a list "links" or "edges".')
    (key,) = lists & {"links", "edges"}
    # As a directed multigraph, it keeps every edge as it is listed.
    network = nx.node_link_graph({**data, "directed": True, "multigraph": True}, edges=key)
    if unlisted := list(network)[len(data["nodes"]) :]:
        raise InputError(f"Its edges mention {listed(unlisted)}, which are no node's id.")
    require_count(len(data["nodes"]), len(network), "distinct node")
    require_count(len(data[key]), network.number_of_edges(), "distinct edge")
    nodes = [(str(node), values) for node, values in network.nodes(data=True)]
    edges = [(str(u), str(v), values) for u, v, values in network.edges(data=True)]
    directed, multigraph = bool(data.get("directed")), bool(data.get("multigraph"))
    return assembled(nodes, edges, directed, options, multigraph=multigraph)
