"""An altered proof with a right checksum gets a refusal or a verdict, and the verdict is true.

Set GRAPHCERT_FUZZ to the number of files to try for each sample, for a longer run.
"""

import contextlib
import os
import random
from dataclasses import replace

import numpy as np
import pytest
from proofs.proof_tools import NO_CLAIM, STORED

import graphcert as gc
from graphcert.problems import named
from graphcert.proofs.format import read, write
from graphcert.proofs.identity import Fingerprints
from graphcert.proofs.write.saving import proof_of

ROUNDS = int(os.environ.get("GRAPHCERT_FUZZ", "12"))
FILES = {file.stem: file for file in sorted(STORED.parent.glob("stored*/*.proof"))}
GRAPH, KNOWN = named.two_cliques(4), {"must_link": [(0, 7)], "cannot_link": [(1, 2)]}
SOLVED = {
    "pair-weights": lambda: gc.solve(
        gc.ClusteringProblem(GRAPH, 0.5, 0.5, pair_weights=np.add.outer(range(8), range(8)) / 7)
    ),
    "clustering-constrained": lambda: gc.solve(gc.ClusteringProblem(GRAPH, 0.5, 0.5, **KNOWN)),
    "partition-constrained": lambda: gc.solve(gc.PartitionProblem(GRAPH, **KNOWN)),
    "tree-constrained": lambda: gc.cluster(GRAPH, resolution=1, **KNOWN),
}
# The arrays that say what a proof is about.
POSED = ["sources", "targets", "weights", "sides", "together", "apart", "W", "signal", "C"]
NAMES = [*POSED, "labels", "groups", "twins", "parts", "pieces", "Y", "U", "members", "flow"]
INTEGERS = [0, 1, -1, -2, -3, 2, 3, 1000, 4096, 2**15 - 1, 2**30, 2**31 - 1, -(2**31)]
FLOATS = [*INTEGERS, 0.5, 5e-324, 1e-160, 1e-40, 1e40, -1e40, 1e160, 1.7e308, -1.7e308]
FIELDS = {
    "problem": ["best-partition", "partition", "clustering", "best-clustering", "subgraph"],
    "evidence": "tree pieces none dense diagonal closed-form strict thinned blocks".split(),  # noqa: SIM905
}
PARAMETERS = {
    "model": ["modularity", "barber", "planted", "correlation", None, []],
    **{name: [True, False, 1] for name in ("directed", "merged")},
    "max_clusters": [*INTEGERS, 2**31, 10**30, None, 2.0],
    **dict.fromkeys(["resolution", "margin", "c_edge", "c_non_edge", "gamma"], FLOATS),
}


def altered_array(values, rng):
    special = INTEGERS if values.dtype.kind == "i" else FLOATS
    k, values = rng.randrange(len(values) + 1), values.astype(float)
    place = rng.choice([slice(k, k + 1)] * 4 + [slice(k, None), slice(None)])
    match rng.randrange(7):
        case 0:
            return rng.choice([values[:k], np.delete(values, place), np.tile(values, 2)])
        case 1 | 2:
            values[place] = rng.choice(special)
        case 3:
            values[place] = rng.choice([*values, 0])
        case 4:
            values[place] += rng.choice([-1, 1])
        case _:
            values[place] *= rng.choice([0, -1, 0.5, 0.999, 1.001, 2, rng.choice(special)])
    return values


@np.errstate(all="ignore")
def altered(proof, rng):
    arrays, parameters, fields = dict(proof.arrays), dict(proof.parameters), {}
    for _ in range(rng.choice([1, 1, 2, 3])):
        name = rng.choice(sorted(arrays))
        match rng.randrange(12):
            case 0:
                name = rng.choice(sorted(PARAMETERS))
                parameters[name] = rng.choice(PARAMETERS[name])
            case 1:
                name = rng.choice(sorted(FIELDS))
                fields[name] = rng.choice(FIELDS[name])
            case 2:
                arrays[rng.choice(NAMES)] = np.array(rng.choices(range(3), k=proof.n))
            case 3:
                del arrays[name]
            case _:
                arrays[name] = altered_array(arrays[name], rng).astype(arrays[name].dtype)
    proof = replace(proof, arrays=arrays, parameters=parameters, claim=NO_CLAIM, **fields)
    with contextlib.suppress(gc.InputError):
        fingerprint = Fingerprints(proof.nodes).of_graph(*proof.edges(), proof.directed)
        return replace(proof, fingerprint=fingerprint)
    return proof


def verdict_on(proof, path):
    with path.open("wb") as stream, np.errstate(all="ignore"):
        write(proof, stream)
    return gc.verify(path)


def subject(verdict):
    about = "fingerprint", "objective_fingerprint", "problem", "parameters", "must_link"
    return [getattr(verdict, name) for name in (*about, "cannot_link")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES | SOLVED)
def test_an_altered_proof_proves_nothing_false(name, tmp_path):
    sound = read(FILES[name]) if name in FILES else proof_of(SOLVED[name]())
    rng, known = random.Random(name), verdict_on(sound, tmp_path / "a.proof")
    assert known
    for _ in range(ROUNDS):
        proof = altered(sound, rng)
        try:
            verdict = verdict_on(proof, tmp_path / "a.proof")
        except (gc.InputError, gc.TooLargeError):
            continue
        assert verdict.explain().startswith("Proved" if verdict else "The proof fails")
        assert not verdict or verdict.lower <= verdict.upper
        sides = (np.asarray(each.arrays.get("sides", 0)) == 0 for each in (proof, sound))
        if verdict and subject(verdict) == subject(known) and np.array_equal(*sides):
            assert max(verdict.lower, known.lower) <= min(verdict.upper, known.upper)
            assert not (verdict.optimal and known.optimal) or verdict.value == known.value
