import joblib
import numpy as np
import pytest

import graphcert as gc
from graphcert.certificates.nuclear.one_node import one_node_improves
from graphcert.problems import planted_partition
from graphcert.problems.points import Clusters
from graphcert.workflows.sweeps.clustering import posed
from graphcert.workflows.sweeps.grid import cell_seed

GRID = {"n": 30, "K": [10, 14], "p": [0.5, 0.8, 1.0], "q": [0.0, 0.15]}


@pytest.fixture(scope="module")
def table():
    return gc.sweep_clustering(**GRID, workers=1)


def test_recovery_is_what_the_oracle_finds(table):
    assert set(table["recovered"]) == {True, False}
    for row in table.iter_rows(named=True):
        n, K, p, q = (row[name] for name in "nKpq")
        seed = cell_seed(row, "n", "K", "p", "q", "trial", "seed")
        planted = planted_partition([K] * (n // K), p, q, outliers=n % K, seed=seed)
        problem = gc.ClusteringProblem(planted.graph, row["c_edge"], row["c_non_edge"])
        error = np.abs(gc.solve(problem, "scs").matrix - Clusters(planted.labels).matrix()).max()
        assert row["recovered"] == (error < 1e-3)


def test_the_four_verdicts_are_told_apart():
    weights = [0.9, 1.5, "theorem", (0.5, 0.5)]
    table = gc.sweep_clustering(100, 50, [0.8, 0.98], 0.02, weights, workers=1)
    verdicts = set(table["recovered", "closed_form", "w1_w2"].iter_rows())
    assert {(True, True, True), (True, True, False), (True, False, False)} <= verdicts
    assert {v for v in verdicts if not v[0]} == {(False, False, False)}
    assert not table["theorem_hypothesis"].any()


def test_processes_and_a_dask_cluster_give_the_same_table(table):
    from distributed import Client

    assert gc.sweep_clustering(**GRID, workers=2).equals(table)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with Client(**options, dashboard_address=None), joblib.parallel_config(backend="dask"):
        assert gc.sweep_clustering(**GRID).equals(table)


def test_an_interrupted_sweep_resumes(table, tmp_path):
    def interrupt(done, _):
        if done == 5:
            raise KeyboardInterrupt

    file, totals = tmp_path / "sweep.jsonl", []
    with pytest.raises(gc.Interrupted) as stop:
        gc.sweep_clustering(**GRID, workers=1, checkpoint=file, callback=interrupt)
    assert stop.value.result.equals(table[:5])
    file.write_bytes(file.read_bytes()[:-20])
    options = {"workers": 1, "checkpoint": file, "callback": lambda _, total: totals.append(total)}
    assert gc.sweep_clustering(**GRID, **options).equals(table)
    assert gc.sweep_clustering(**GRID, **options).equals(table)
    assert totals == [8] * 8


def test_a_checkpoint_of_version_1_opens(tmp_path):
    file = tmp_path / "sweep.jsonl"
    file.write_text(
        '{"format": "graphcert sweep", "version": 1}\n'
        '{"cell": {"n": 8, "K": 4, "p": 1.0, "q": 0.0, "weights": "kappa=1.5", "trial": 0, '
        '"seed": 0}, "outcome": {"recovered": "as stored"}}\n'
    )
    assert gc.sweep_clustering(8, 4, 1, 0, checkpoint=file)["recovered"].item() == "as stored"


def test_a_subgraph_checkpoint_of_version_1_opens(tmp_path):
    file = tmp_path / "sweep.jsonl"
    file.write_text(
        '{"format": "graphcert sweep", "version": 1}\n'
        '{"cell": {"graph": "grid", "n": 100, "size": 10, "gamma": 0.5, "strength": 2.0, '
        '"trial": 0, "seed": 0}, "outcome": {"f1": "as stored"}}\n'
    )
    assert gc.sweep_subgraph(0.5, 2, checkpoint=file)["f1"].item() == "as stored"


def test_another_file_is_never_taken_for_a_checkpoint(tmp_path):
    file = tmp_path / "edges.csv"
    file.write_text("a,b\n")
    with pytest.raises(gc.InputError, match="left alone"):
        gc.sweep_clustering(**GRID, checkpoint=file)
    assert file.read_text() == "a,b\n"


def test_a_stronger_anomaly_is_found_better_and_a_larger_gamma_is_worth_less():
    table = gc.sweep_subgraph([0.05, 0.5], [0.5, 30], trials=4, workers=1)
    assert set(table["status"]) == {"optimal"}
    low, high = table.partition_by("gamma")
    assert (high["lower"] <= low["upper"]).all()
    weak, strong = low.partition_by("strength")
    assert strong["f1"].mean() > 0.9 > weak["f1"].mean()


def test_outliers_unobserved_pairs_and_estimated_weights_are_axes():
    table = gc.sweep_clustering(
        120, 40, 0.9, 0.02, "estimated", outliers=[0, 40], observed=[0.1, 1], workers=1
    )
    assert table["outliers", "observed", "recovered"].rows() == [
        (0, 0.1, False),
        (0, 1, True),
        (40, 0.1, False),
        (40, 1, True),
    ]
    assert table["c_edge"].n_unique() == 4
    with pytest.raises(gc.InputError, match="does not fit in 30 nodes"):
        gc.sweep_clustering(120, 40, 0.9, 0.02, outliers=90)


def test_the_quick_refutation_never_contradicts_the_solver():
    refuted = []
    for seed in range(40):
        planted = planted_partition([12, 12], 0.85, 0.1, outliers=seed % 3, seed=seed)
        problem, truth = posed("kappa=1.5", planted), Clusters(planted.labels)
        refuted.append(one_node_improves(problem, truth))
        if refuted[-1]:
            assert gc.solve(problem, tol=1e-9).upper < problem.clustering_objective(truth) - 1e-9
    assert set(refuted) == {True, False}


def test_a_path_is_found_worse_than_a_ball_at_a_large_gamma():
    table = gc.sweep_subgraph(0.8, 10, n=225, size=8, shape=["ball", "path"], trials=4, workers=1)
    ball, path = table.partition_by("shape")
    assert ball["f1"].mean() > path["f1"].mean()
