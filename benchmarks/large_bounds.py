"""Proved gaps at resolution 1 on graphs that are too large for cuts, through `gc.cluster`.

    python benchmarks/large_bounds.py real|others [--limit S] [--clusters K] [--verify] [NAME ...]
    python benchmarks/large_bounds.py families [--nodes N] [--verify] [NAME ...]

"At stake" is the gap as a share of 1 − Q, so its complement is the share that is a proved loss.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import families
import igraph
import numpy as np
from timing import DATA, print_table, timed

import graphcert as gc

REAL = ("power", "pgp", "mesh_4elt", "astro_ph", "wiki_vote")
# No constant of the bounds was chosen on these.
OTHERS = (
    "hotspots/water_network_bwsn",
    "hotspots/us_county_vehicle_deaths",
    "hotspots/lymphoma_ppi",
    "labelled/citation-learning",
    "labelled/citation-systems",
    "labelled/neighbours-digits",
    "labelled/text-5",
)
FAMILIES = ("grid", "geometric", "lfr")
COLUMNS = ["Graph", "Nodes", "Q", "Bound", "Gap", "At stake", "By", "Seconds", "× igraph's Leiden"]


def row(name, graph, options):
    peer = igraph.Graph(graph.n_nodes, np.column_stack(graph.edges))
    leiden = timed(partial(peer.community_leiden, "modularity"))[0]
    settings = {"resolution": 1, "time_limit": options.limit, "n_clusters": options.clusters}
    seconds, result = timed(partial(gc.cluster, graph, **settings))
    cells = [name, f"{graph.n_nodes:,}", f"{result.modularity:.6f}"]
    cells += [f"{result.modularity_bound:.6f}", f"{result.gap:.3%}", f"{result.gap_at_stake:.1%}"]
    cells += [result.solution.basis[:10], f"{seconds:.1f}", f"{seconds / leiden:.1f}"]
    return cells + (verified(result) if options.verify else [])


def verified(result):
    with tempfile.TemporaryDirectory() as folder:
        gc.save_proof(result, file := Path(folder) / "bound.proof")
        seconds, verdict = timed(partial(gc.verify, file))
        assert verdict.valid
        assert verdict.upper <= result.bound * (1 + 1e-9)
        return [f"{file.stat().st_size / 1e6:.1f}", f"{seconds:.1f}"]


def graphs(options):
    usual = {"real": REAL, "others": OTHERS, "families": FAMILIES}
    for name in options.names or usual[options.kind]:
        if options.kind == "real":
            yield name, gc.as_graph(DATA / "modularity" / f"{name}.csv.gz")
        elif options.kind == "others":
            yield Path(name).name, gc.as_graph(DATA / name / "edges.csv")
        else:
            yield name, getattr(families, name)(options.nodes, np.random.default_rng(2027))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=["real", "others", "families"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--limit", type=float)
    parser.add_argument("--clusters", type=int)
    parser.add_argument("--nodes", type=int, default=10**6)
    parser.add_argument("--verify", action="store_true")
    options = parser.parse_intermixed_args()
    # Loads the kernels.
    gc.cluster(families.lfr(4000, np.random.default_rng(0)), resolution=1, time_limit=1.5)
    rows = (row(name, graph, options) for name, graph in graphs(options))
    print_table(COLUMNS + ["Proof, MB", "Verify, seconds"] * options.verify, rows)
