"""Each statement has its expected outcome, and a mutation of it is caught."""

import inspect
import json
import math
from pathlib import Path

import numpy as np
import pytest

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.solvers.mirror_descent.plain import iterates
from graphcert.theory import ERRATA, STATEMENTS, Regime, search
from graphcert.theory.errata import overview

UNREACHABLE = ("theorem_1", "proposition_2")
FALSE = [name for name, statement in STATEMENTS.items() if statement.known_false]
TRUE = [name for name in STATEMENTS if name not in FALSE]

# The text to change in each true statement's module, and what makes it false.
MUTATIONS = {
    "lemma_1": ("    assume(case.optimal)\n", ""),
    "lemma_1_step": ("case.A].sum())", "case.A].sum() * 0.99)"),
    "identity_star": ("[case.Omega]", "[~case.Omega]"),
    "proposition_1": ("*case.conditions", "*case.conditions[1:]"),
    "proposition_2": ("    assume(case.hypothesis)\n", ""),
    "theorem_1": ("    assume(case.hypothesis)\n", ""),
    "algorithm_1": ("_comes_within(0.05", "_comes_within(0.005"),
    "algorithm_1_typos_mended": ("callback=stop_if_near", "callback=stop_if_near, alpha=3"),
    "algorithm_1_repaired": ("case.solution.upper, 1.01", "case.solution.upper, 0.999"),
    "lemma_3_3_epsilon": ("1 / 4", "1 / 9"),
    "lemma_3_3_magnitude": ("(16 * case.log_n**2)", "(16 * case.log_n**2.5)"),
    "lemma_3_3_variance_w1": ("(256 * case.n * case.log_n)", "(300 * case.n * case.log_n**4)"),
    "lemma_3_3_variance_w2_repaired": ("(9 / 8) ** 2", "(10 / 9) ** 2"),
    "lemma_3_4_first": ("(1 - 2 * epsilon) * c_A)", "(1 - 8 * epsilon) * c_A)"),
    "lemma_3_4_second": ("(1 - epsilon) * c_Ac", "(1 - 8 * epsilon) * c_Ac"),
    "lemma_3_4_double_star": ("(1 + 2 * epsilon)", "(1 + 4 * epsilon)"),
    "lemma_3_4_case_1_repaired": ("c_non_edge / 8", "c_non_edge / 9"),
    "proposition_2_step_2_large_n": ("log_n >= 36", "log_n >= 30"),
    "proposition_2_step_1": ("2 * 6 *", "2 * 8 *"),
    "proposition_2_step_2_weights": ("case.log_n / (16 * case.K)", "case.log_n / (2 * case.K)"),
    "proposition_2_step_2": ("3 * sum(means)", "15 * sum(means)"),
    "proposition_2_step_4": ("(1 - epsilon) * c_A)", "(1 - 8 * epsilon) * c_A)"),
    "lemma_a_1": ("bound = 6 *", "bound = 0.5 *"),
    "lemma_a_1_tail": ("t = 6 *", "t = 2 *"),
    "lemma_b_1": ("bound = 4 *", "bound = 1 *"),
    "lemma_b_1_tail": ("t = 4 *", "t = 3 *"),
    "flow_form": (">= p *", "> p *"),
    "sweep_cut": ("** 2 / 2", ""),
    "theorem_3_2": ("at_most(case.gamma, case", "at_most(case.tau, case"),
    "theorem_3_2_converse_repaired": ("at_most(case.tau,", "at_most(1.01 * case.tau,"),
    "theorem_3_3": ("case.d.min() > 0", "case.d.min() >= 0"),
    "theorem_3_4": ("sqrt(squares)", "sqrt(squares) * (1 + np.eye(case.n, dtype=int))"),
    "lemma_4_1_repaired": ("(d_r + d_max)", "d_max"),
    "lemma_4_1_grounded": ("grounded=True", "grounded=False"),
    "lemma_4_1_other_links": ("2 * np.diag(case.d)", "np.diag(case.d)"),
    "block_form": ("L_Star / case.tau", "L_Star / case.gamma"),
    "inequality_12": ("1 / case.tau)", "0.99 / case.tau)"),
    "inequality_12_connects": ("    assume(_meets_12(case))\n", ""),
    "inequality_12_schur": ("L_Star / case.tau", "L_Star / case.gamma"),
    "inequality_12_at_root_repaired": ("case.currents.sum()", "0.99 * case.currents.sum()"),
}


@pytest.fixture(scope="module")
def report():
    return search()


@pytest.mark.parametrize("name", TRUE)
def test_a_true_statement_has_support_unless_its_hypothesis_is_out_of_reach(report, name):
    finding = report[name]
    if name in UNREACHABLE:
        assert (finding.outcome, finding.met) == ("hypothesis not met", 0)
    else:
        assert finding.outcome == "holds"
        assert finding.met >= 25


@pytest.mark.parametrize("name", TRUE)
def test_a_mutated_statement_is_caught(name):
    old, new = MUTATIONS[name]
    source = inspect.getsource(inspect.getmodule(STATEMENTS[name].function))
    assert old in source
    mutants = {}
    exec(source.replace(old, new), mutants)
    if name in UNREACHABLE:
        assert mutants[name].check(n=12, K=6, p=1, q=0).outcome == "fails"
    else:
        assert mutants[name].search().unexpected


@pytest.mark.parametrize("name", FALSE)
def test_a_false_statement_is_refuted_by_an_instance_that_survives_json(report, name):
    (found,) = (f for f in json.loads(report.to_json())["findings"] if f["name"] == name)
    assert (found["outcome"], found["unexpected"]) == ("fails", False)
    verdict = STATEMENTS[name].check(**found["counterexample"])
    assert (verdict.outcome, verdict.margin) == ("fails", pytest.approx(found["margin"]))


def test_the_smallest_counterexamples(report):
    assert report.passed
    star = report["lemma_4_1"].counterexample
    assert sorted(star.d) == [1, 1, 1, 1, 4]
    assert star.d[star.root] == 1
    assert report["theorem_3_2_converse"].counterexample.n == 3


def test_the_papers_fail_only_by_an_erratum_and_our_own_statements_never_do():
    for statement in STATEMENTS.values():
        theirs = statement.source != "ours"
        assert (statement.erratum is not None) == (theirs and statement.known_false)
    assert [erratum.number for erratum in ERRATA] == list(range(1, len(ERRATA) + 1))


def test_a_lone_node_is_outside_theorem_3_3():
    verdict = STATEMENTS["theorem_3_3"].check(named.empty(2), root=0, gamma=1, factor=[0, 1])
    assert verdict.outcome == "hypothesis not met"


def test_a_node_that_is_cut_off_breaks_12():
    given = {"root": 0, "gamma": 0.01, "factor": [1, 0, 1]}
    check = STATEMENTS["inequality_12_connects"].check
    assert check(named.path(3), **given).outcome == "hypothesis not met"
    assert STATEMENTS["inequality_12_schur"].check(named.path(3), **given).detail == "False ⇔ False"


def test_erratum_1_shows_with_two_clusters():
    verdict = STATEMENTS["lemma_3_3_variance_w2"].check(n=1e9, K=5e8, p=0.5, q=0.1)
    epsilon = 2 * math.log(1e9) ** 2 / 5e8 * math.sqrt(2e9)
    assert verdict.margin == pytest.approx(1 - (1 + epsilon) ** 2)


def test_mirror_descent_itself_meets_a_gradient_beyond_lemma_4_1():
    problem = gc.SubgraphProblem(named.star(10), np.eye(11)[0], root=1, gamma=1)
    M, _ = next(iterates(problem, delta=1, eta=0.1))
    verdict = STATEMENTS["lemma_4_1"].check(problem.graph, root=1, gamma=1, factor=M[0])
    assert verdict.margin == pytest.approx(2 - 5.1, abs=0.05)


def test_lemma_4_1_on_a_star_with_a_leaf_as_root():
    given = {"root": 1, "gamma": 1, "factor": np.eye(101)[0]}
    printed = STATEMENTS["lemma_4_1"].check(named.star(100), **given)
    assert printed.margin == pytest.approx(2 - 50.5)
    repaired = STATEMENTS["lemma_4_1_repaired"].check(named.star(100), **given)
    assert (repaired.outcome, repaired.margin) == ("holds", 0)


@pytest.mark.parametrize(
    ("gamma", "outcome"), [("1/3", "holds"), (f"{10**40 + 1}/{3 * 10**40}", "hypothesis not met")]
)
def test_the_hypothesis_is_decided_exactly(gamma, outcome):
    verdict = STATEMENTS["theorem_3_2"].check(named.path(3), nodes=[0, 1, 2], root=0, gamma=gamma)
    assert verdict.outcome == outcome


def test_theorem_1_is_never_supported_by_a_size_that_cannot_be_drawn():
    check = STATEMENTS["theorem_1"].check
    assert check(n=1.2e8, K=6e7, p=1, q=0).outcome == "hypothesis not met"
    assert check(n=1.3e8, K=6.5e7, p=1, q=0).outcome == "undecided"
    assert STATEMENTS["lemma_3_4_first"].check(n=1.3e8, K=6.5e7, p=1, q=0).outcome == "holds"


@pytest.mark.parametrize(("p", "q"), [(0.3, 0.1), (0.8, 0.25)])
def test_the_arithmetic_describes_the_real_certificate(p, q):
    class Small(Regime):
        epsilon = 0.1

    case, model = Small.of(n=400, K=200, p=p, q=q), planted_partition([200, 200], p, q)
    problem = gc.ClusteringProblem(model.graph, *case.weights)
    built = gc.certificates.four_conditions(problem, model.labels, p, q, 0.1)
    for W, largest, variance in zip(
        (built.w1, built.w2), case.magnitudes, case.variances, strict=True
    ):
        assert np.abs(W).max() == pytest.approx(largest)
        assert max(W[:200, :200].var(), W[:200, 200:].var()) == pytest.approx(variance, rel=0.05)


def test_proposition_1_takes_the_certificate_of_proposition_2():
    model = planted_partition([100, 100], 0.95, 0.05)
    found = gc.certificates.search_weights(model.graph, model.labels, 0.95, 0.05)
    given = {**found.problem.weights._asdict(), "epsilon": found.epsilon}
    check = STATEMENTS["proposition_1"].check
    assert check(model.graph, model.labels, **given, W=found.w).outcome == "holds"
    assert check(model.graph, model.labels, **given, W=2 * found.w).outcome == "hypothesis not met"


def test_a_statement_in_probability_gives_its_interval():
    check = STATEMENTS["lemma_b_1"].check
    frequency = check(n=10, N=1000, density=0.1).frequency
    assert frequency.low == pytest.approx(math.pow(5e-7, 1 / 2000))
    assert check(n=1000, density=0.1, trials=100).outcome == "undecided"


def test_the_manual_lists_every_erratum_as_it_is_declared():
    page = (Path(__file__).parents[2] / "docs" / "theory.md").read_text(encoding="utf-8")
    page = page.replace("\\", "")
    for erratum in ERRATA:
        assert f"| {' | '.join(map(str, erratum))} |" in page
    assert overview() in " ".join(page.split())
