"""Whole commands, cold (nothing compiled yet) and warm.

python benchmarks/start_up.py
"""

import os
import subprocess
import sys
import tempfile

from survey import Case
from timing import print_table, timed


def command_rows():
    with tempfile.TemporaryDirectory() as folder:
        case = Case("small_clusters", 100, folder)
        edges, nodes, proof = case.edge_file(), case.node_file(), case.proof(case.subgraph())
        commands = [
            ["--help"],
            ["demo"],
            ["cluster", edges],
            ["cluster", edges, "--program", "nuclear"],
            ["subgraph", edges, nodes, "--value", "cases", "--root", "n0", "--gamma", "0.3"],
            ["scan", edges, nodes, "--cases", "cases", "--population", "population"],
            ["verify", proof],
            ["theory"],
        ]
        for index, words in enumerate(commands):
            settings = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache{index}"}

            def run(words=words, settings=settings):
                command = [sys.executable, "-m", "graphcert", *words]
                subprocess.run(command, env=settings, capture_output=True, check=True)

            name = " ".join(word for word in words if isinstance(word, str))
            yield f"`{name}`", f"{timed(run)[0]:.2f}", f"{timed(run)[0]:.2f}"


if __name__ == "__main__":
    print_table(["Command", "Cold seconds", "Warm seconds"], command_rows())
