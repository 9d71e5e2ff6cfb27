"""Files of formats 1 and 2, which every later release must open. Never write them again."""

from dataclasses import replace

import pytest
from proofs.proof_tools import STORED

from graphcert import as_graph, verify
from graphcert.proofs.format import read
from graphcert.proofs.verify.verifier import judged

# Name: nodes, the first digits of the fingerprint, lower, upper, whether the labels are optimal.
EXPECTED = {
    "partition-closed-form": (10, "4f0b4dd80950", 21.611394558, 21.611394558, True),
    "partition-none": (14, "e673749e3848", 22.469387755, 36.693877551, False),
    "partition-diagonal": (14, "e673749e3848", 22.103448276, 34.116400316, False),
    "partition-dense": (6, "0f74b88e2ac6", 3.1784913406, 3.1784914653, False),
    "partition-margin": (13, "36fab18f50ac", 19.24, 19.24, True),
    "partition-repeats": (8, "1122398f3938", 2.2909448737, 2.3366010814, False),
    "clustering-closed-form": (10, "3dcc84dae748", 10.6, 10.6, True),
    "clustering-none": (10, "3dcc84dae748", 3, 10.6, False),
    "clustering-strict": (10, "3dcc84dae748", 11.304116865, 11.304116865, True),
    "clustering-dense": (6, "0f74b88e2ac6", 8.0244730587, 8.0244730589, False),
    "subgraph-signal": (12, "82689776ebd6", 4.6568099229, 4.6568121492, False),
    "subgraph-matrix": (5, "5cbaedfb3a91", 2.0399632838, 2.0399651101, False),
}


def test_every_stored_file_is_listed():
    assert {file.stem for file in STORED.iterdir()} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_stored_file_verifies(name):
    n, fingerprint, lower, upper, optimal = EXPECTED[name]
    verdict = verify(STORED / f"{name}.proof")
    assert verdict.valid is True
    assert verdict.problem == name.split("-")[0]
    assert (verdict.n_nodes, verdict.optimal, verdict.failure_probability) == (n, optimal, 0)
    assert verdict.fingerprint.startswith(fingerprint)
    assert (verdict.lower, verdict.upper) == pytest.approx((lower, upper), rel=1e-9)


def test_only_sums_in_a_file_of_version_1_may_be_rounded_otherwise():
    file = STORED / "partition-repeats.proof"
    edges = [(k % 3, 3 + k % 5, 1 / (k + 1)) for k in range(300)]
    assert "its repeated edges added in another order" in verify(file, edges).compared[0]
    for others in (
        [*edges, (0, 3, 1e-10)],
        [*edges, (0, 1, 1e-20)],
        [*edges, (0, 8, 1e-20)],
        [(a, b, weight) for a, b, weight in edges if (a, b) != (2, 7)],
        list(zip(*as_graph(edges).edges_as_given(), strict=True)),
    ):
        assert "another graph" in verify(file, others).reason
    assert "another graph" in judged(replace(read(file), version=2), as_graph(edges)).reason


# The same, for proofs in format 2.
EXPECTED_2 = {
    "cuts": (20, "d06346b36f5f", 26.76, 26.76, True),
    "cases-limited": (6, "e963b8f2ee55", 2, 2, True),
    "margin": (7, "6e1643e54b6a", 6.1661604382, 6.1661604382, True),
    "directed-twins": (11, "0d2e7991e612", -1.0485768143, -1.0485768143, True),
    "two-mode-merged": (9, "14a6e27a1583", 5.7727272727, 5.7727272727, True),
    "single-precision": (10, "d53b525296ba", 5, 11.033255169, False),
    "flows": (60, "8cab40b77475", 140.87804878, 141.27173153, False),
    "flows-limited": (60, "208500ed7f99", 74, 74.511334263, False),
    "spectral": (12, "aa54784ef243", 10, 10.07920375, False),
    "pieces": (70, "7eee8864e8b8", 93.2, 94.55200737, False),
}


@pytest.mark.parametrize(
    "file", sorted(STORED.with_name("stored-2").iterdir()), ids=lambda f: f.stem
)
def test_stored_tree_verifies(file):
    n, fingerprint, lower, upper, optimal = EXPECTED_2[file.stem]
    verdict = verify(file)
    assert (verdict.valid, verdict.n_nodes, verdict.optimal) == (True, n, optimal)
    assert verdict.fingerprint.startswith(fingerprint)
    assert (verdict.lower, verdict.upper) == pytest.approx((lower, upper), rel=1e-9)
