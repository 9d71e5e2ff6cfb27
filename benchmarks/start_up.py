"""Whole runs in a new process: cold, with nothing compiled yet, and then warm.

    python benchmarks/start_up.py [NAME...]

Peak memory is read from Linux.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import DATA, print_table, timed

EXAMPLES = Path(__file__).resolve().parents[1] / "docs" / "examples"
EDGES, NODES = EXAMPLES / "edges.csv", EXAMPLES / "nodes.csv"
# Shorter warm runs are repeated, and their median counts.
SHORT_SECONDS, REPEATS = 3, 3

# The clock of time limits stands still while Numba is imported, compiles or loads kernels.
REPORT_AT_EXIT = """
import atexit, resource, time
from graphcert._support.deadline import CLOCK
megabytes = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
atexit.register(lambda: print(abs(CLOCK.now() - time.monotonic()), megabytes()))
"""


def command(*words):
    arguments = [str(word) for word in words]
    return (
        f"import sys; from graphcert.cli.main import main; sys.argv[1:] = {arguments}\n"
        "sys.exit(main())"
    )


def call(*lines):
    start = ["import graphcert as gc, networkx as nx", "G = nx.les_miserables_graph()"]
    return "\n".join([*start, *lines])


def large(name):
    return command("cluster", DATA / "modularity" / f"{name}.csv.gz", "--proof", f"{name}.proof")


# `verify` reads the proof that an earlier run has left.
RUNS = {
    "import": "import graphcert",
    "libraries": "import numba, scipy.sparse.linalg",
    "help": command("--help"),
    "demo": command("demo"),
    "theory": command("theory"),
    "cluster": command("cluster", EDGES, "--out", "labels.csv", "--proof", "edges.proof"),
    "verify": command("verify", "edges.proof"),
    "judge": command("cluster", EDGES, "--labels", "labels.csv"),
    "nuclear": command("cluster", EDGES, "--program", "nuclear"),
    "subgraph": command(
        "subgraph", EDGES, NODES, "--value", "excess", "--root", "A8", "--gamma", 0.05
    ),
    "scan": command("scan", EDGES, NODES, "--cases", "cases", "--population", "people"),
    "weighted": call("gc.cluster(G)"),
    "resolution": call("gc.cluster(G, resolution=1)"),
    "n_clusters": call("gc.cluster(G, 4)"),
    "constrained": call("gc.cluster(G, cannot_link=[('Valjean', 'Javert')])"),
    "signed": call("for *_, edge in G.edges(data=True): edge['weight'] -= 1.5", "gc.cluster(G)"),
    "email": large("email"),
    "power": large("power"),
    "verify_power": command("verify", "power.proof"),
    "pgp": large("pgp"),
    "wiki_vote": large("wiki_vote"),
    "astro_ph": large("astro_ph"),
}


def run(name, folder):
    """The seconds that went to Numba, and the peak megabytes."""
    settings = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache of {name}"}
    words = [sys.executable, "-c", REPORT_AT_EXIT + RUNS[name]]
    done = subprocess.run(words, cwd=folder, env=settings, capture_output=True, check=True)
    return [float(figure) for figure in done.stdout.split()[-2:]]


def rows(names):
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            once = partial(run, name, folder)
            cold, (compiling, cold_peak) = timed(once)
            warm, (_, peak) = timed(once, REPEATS if cold - compiling < SHORT_SECONDS else 1)
            memory = f"{cold_peak:.0f}, {peak:.0f}"
            yield name, f"{cold:.2f}", f"{compiling:.1f}", f"{warm:.2f}", memory


if __name__ == "__main__":
    header = ["Run", "Cold seconds", "Of which Numba", "Warm seconds", "Peak MB, cold and warm"]
    print_table(header, rows(sys.argv[1:] or RUNS))
