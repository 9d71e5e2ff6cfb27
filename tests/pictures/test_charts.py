import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from scipy import sparse

import graphcert as gc
from graphcert.problems import named


def image(ax):
    return ax.images[0].get_array()


def heights(ax):
    return [each.get_offsets()[:, 1] for each in ax.collections]


def test_without_axes_a_new_figure_is_made(clustered):
    pyplot.switch_backend("agg")
    figure = gc.pictures.adjacency(clustered).figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


def test_rows_are_ordered_by_cluster_with_outliers_last(ax):
    graph, order = named.path(5), [2, 4, 1, 3, 0]
    gc.pictures.adjacency(graph, [-1, 1, 0, 1, 0], ax=ax)
    np.testing.assert_array_equal(image(ax), graph.adjacency.toarray()[np.ix_(order, order)])
    assert [text.get_text() for text in ax.get_yticklabels()] == list(map(str, order))
    assert [(box.get_x(), box.get_width()) for box in ax.patches] == [(0, 2), (2, 2)]


def test_only_program_2_has_ones_on_the_diagonal(ax):
    problem = gc.ClusteringProblem(named.house(), 0.5, 0.5)
    np.testing.assert_array_equal(image(gc.pictures.adjacency(problem, ax=ax)), problem.A)


def test_a_column_name_stays_text_but_a_later_title_may_be_mathtext(ax):
    name = r"$\nope{$"
    gc.pictures.phase_diagram({name: [1], "q": [name]}, name, "q", name, ax=ax)
    ax.figure.savefig(io.BytesIO(), dpi=30)
    assert ax.set_title("$W_1$").get_parse_math()


def test_a_large_matrix_is_averaged_over_bins(ax):
    X = np.random.default_rng(0).standard_normal((600, 600))
    gc.pictures.matrix(X, ax=ax)
    np.testing.assert_allclose(image(ax), X.reshape(150, 4, 150, 4).mean(axis=(1, 3)))
    low, high = ax.images[0].get_clim()
    assert low == -high


def test_a_large_y_is_drawn_from_its_labels(ax):
    n = 3000
    result = gc.judge(named.path(n), np.arange(n) % 3, bound=False)
    gc.pictures.matrix(result, ax=ax)
    np.testing.assert_allclose(image(ax), np.kron(np.eye(3), np.ones((50, 50))))


def test_m_is_ordered_by_mass(rooted, ax):
    masses = sorted(rooted.masses.values(), reverse=True)
    np.testing.assert_allclose(image(gc.pictures.matrix(rooted, ax=ax)), np.outer(masses, masses))


@pytest.mark.parametrize("part", ["w", "w1", "w2"])
def test_each_part_of_the_certificate(conditions, part, ax):
    drawn = image(gc.pictures.certificate(conditions, part, ax=ax))
    np.testing.assert_array_equal(np.sort(drawn, None), np.sort(getattr(conditions, part), None))


def test_a_bar_passes_the_limit_only_if_its_condition_fails(conditions, ax):
    gc.pictures.margins(conditions, ax=ax)
    holds = [condition.holds for condition in conditions.conditions]
    assert set(holds) == {True, False}
    assert [bar.get_width() <= 1 for bar in ax.patches] == holds
    assert ["holds" in text.get_text() for text in ax.texts] == holds


@pytest.mark.parametrize("skew", [0, 0.1])
def test_the_spectrum_reaches_the_norm_of_condition_1(conditions, skew, ax):
    w = conditions.w + skew * np.tri(24)
    report = gc.certificates.four_conditions(conditions.problem, conditions.labels, w=w)
    top = np.abs(np.concatenate(heights(gc.pictures.spectrum(report, ax=ax)))).max()
    assert top <= report.conditions[0].value
    assert skew or top == pytest.approx(report.conditions[0].value)


def test_eigenvalues_beyond_the_limit_are_set_apart(ax):
    gc.pictures.spectrum(sparse.diags_array([3.0, -2, 0, 1]), (-1, 1), ax=ax)
    assert [values.tolist() for values in heights(ax)] == [[0, 1], [-2, 3]]


def test_a_proof_keeps_to_its_limit(clustered, rooted, ax):
    nuclear = gc.cluster(clustered.graph, program="nuclear")
    for result, limit in (
        (clustered, 0),
        (rooted, 0),
        (nuclear, 1),
        (gc.cluster(named.karate(), program="psd"), 0),
    ):
        ax.clear()
        (within,) = heights(gc.pictures.spectrum(result, ax=ax))
        assert len(within) == result.graph.n_nodes
        assert ax.lines[-1].get_ydata()[0] == limit


def test_the_bracket_and_the_gap_follow_the_history(ax):
    solution = gc.solve(gc.PartitionProblem(named.karate()), "alm", tol=1e-3)
    _, _, lower, upper, gaps = np.transpose(solution.history)
    bound, reached = gc.pictures.bracket(solution, ax=ax).lines
    np.testing.assert_array_equal([bound.get_ydata(), reached.get_ydata()], [upper, lower])
    ax.clear()
    gc.pictures.gap(solution, "seconds", label=r"$\nope$", ax=gc.pictures.gap(solution, ax=ax))
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), gaps)
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    ax.figure.savefig(io.BytesIO(), dpi=30)


@pytest.mark.parametrize("picture", ["bracket", "gap"])
def test_a_run_that_proved_nothing_can_be_drawn(rooted, picture, ax):
    solution = replace(rooted.solution, history=(), upper=np.inf)
    assert np.isnan(getattr(gc.pictures, picture)(solution, ax=ax).lines[0].get_ydata()).all()


def test_the_null_distribution_has_every_replicate(scanned, ax):
    gc.pictures.null_distribution(scanned, ax=ax)
    assert sum(bar.get_height() for bar in ax.patches) == 39
    assert "off the scale" in ax.lines[0].get_label()
    ax.clear()
    near = replace(scanned, null_statistics=np.linspace(0, scanned.statistic, 39))
    assert gc.pictures.null_distribution(near, ax=ax).lines[0].get_xdata()[0] == scanned.statistic
    ax.clear()
    gc.pictures.null_distribution(replace(scanned, null_statistics=np.empty(0)), ax=ax)
    assert "nothing is tested" in ax.texts[0].get_text()


@pytest.mark.parametrize("form", [pl.DataFrame, lambda c: pl.DataFrame(c).to_pandas(), dict])
def test_a_phase_diagram_counts_the_undecided_as_not_true(form, ax):
    columns = {
        "p": [0.9, 0.9, 0.5, 0.5, 0.9],
        "q": [10, 10, 10, 10, 2],
        "recovered": [True, None, False, False, True],
    }
    assert image(gc.pictures.phase_diagram(form(columns), "p", "q", ax=ax)).tolist() == [
        [None, 1],
        [0, 0.5],
    ]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["2", "10"]


def test_what_cannot_be_drawn_is_refused(clustered, conditions, ax):
    unbounded = gc.cluster(named.karate(), bound=False)
    for picture, arguments, words in [
        ("bracket", [unbounded], "no bound"),
        ("spectrum", [unbounded], "no bound"),
        ("gap", [clustered, "days"], "'iteration' or 'seconds'"),
        ("hotspot", [clustered], "scan or subgraph"),
        ("margins", [clustered], "four_conditions"),
        ("certificate", [conditions, "w3"], "'w1' or 'w2'"),
        ("matrix", [np.ones((2, 3))], "square"),
        ("matrix", [[[np.nan]]], "not finite"),
        ("phase_diagram", [{"p": [1]}, "p", "q"], "no column 'q'"),
    ]:
        with pytest.raises(gc.InputError, match=words):
            getattr(gc.pictures, picture)(*arguments, ax=ax)
    with pytest.raises(gc.TooLargeError):
        gc.pictures.spectrum(sparse.eye_array(10**5), ax=ax)


def test_a_solution_under_added_constraints_has_an_adjacency_matrix_but_no_spectrum(ax):
    solution = gc.solve(gc.ConstrainedProblem(gc.ClusteringProblem(named.path(3), 0.5, 0.5)))
    assert image(gc.pictures.adjacency(solution, ax=ax)).trace() == 3
    with pytest.raises(gc.InputError, match="added constraints"):
        gc.pictures.spectrum(solution)


def test_the_names_in_a_scan_are_not_drawn_as_clusters(ax):
    result = gc.scan(named.path(6), values=[0, 1, 9, 8, 1, 0], replicates=0)
    assert not gc.pictures.adjacency(result, ax=ax).patches
