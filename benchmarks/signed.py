"""Proofs of optimality on the signed graphs of CP-Lib, through `gc.cluster`.

    python benchmarks/signed.py easy|non-trivial|challenging [INSTANCE ...]

Seconds are CPU seconds of all threads. The first two classes get no option but the model. The
challenging ones go on until they are certified, or for a minute.
"""

import csv
import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import DATA, print_table

import graphcert as gc

SECONDS = 60


def load(name):
    i, j, weights = np.loadtxt(DATA / "signed" / f"{name}.csv.gz", int, delimiter=",", skiprows=1).T
    matrix = np.zeros((max(i.max(), j.max()) + 1,) * 2)
    matrix[i, j] = matrix[j, i] = weights
    return matrix


def clustered(weights, limited):
    started = time.process_time()

    def stop_in_time(_):
        if time.process_time() - started > SECONDS:
            raise StopIteration

    options = {"time_limit": math.inf, "callback": stop_in_time} if limited else {}
    result = gc.cluster(weights, model="correlation", **options)
    return time.process_time() - started, result


def measured(instance):
    weights, difficulty = load(instance["name"]), instance["difficulty"]
    repeats = 5 if difficulty == "easy" else 1
    runs = [clustered(weights, difficulty == "challenging") for _ in range(repeats)]
    seconds, result = statistics.median(run[0] for run in runs), runs[0][1]
    with tempfile.TemporaryDirectory() as folder:
        gc.save_proof(result, proof := Path(folder, "proof"))
        started = time.process_time()
        verdict = gc.verify(proof)
        checking, size = time.process_time() - started, proof.stat().st_size
    assert verdict.valid
    assert verdict.optimal == (result.status == "certified")
    # The library counts each pair once, and its values are whole numbers.
    return [
        *(instance["name"], len(weights), result.status, f"{seconds:.3g}", f"{checking:.2g}"),
        *(f"{size / 1e6:.2g}", getattr(result.solution.dual, "n_leaves", "")),
        *(f"{result.value / 2:g}", instance["value"], math.floor(verdict.upper / 2)),
    ]


if __name__ == "__main__":
    difficulty, *names = sys.argv[1:]
    with (DATA / "signed" / "values.csv").open() as file:
        instances = {row["name"]: row for row in csv.DictReader(file)}
    # Compiles, or loads, the kernels.
    for name in ("ce50-30", "soup"):
        measured(instances[name])
    names = names or [name for name, row in instances.items() if row["difficulty"] == difficulty]
    header = ["Instance", "Nodes", "Result", "Seconds", "Verifying", "MB", "Leaves", "Value"]
    print_table([*header, "Best known", "Bound"], (measured(instances[name]) for name in names))
