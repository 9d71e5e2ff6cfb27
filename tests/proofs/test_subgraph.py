"""Each check of the subgraph proof rejects, on an edge whose certificates are known by hand.

With γ = 1, node 1 needs m_0 ≥ m_1/2. For v = (0, 1), P = [[0, ½], [½, −½]], so w − Pw ≥ x reads
w_0 − w_1/2 ≥ x_0 and (3w_1 − w_0)/2 ≥ x_1. At x = (0, 1) the optimum is 4/5.
"""

import math

import numpy as np
import pytest
from flint import ctx
from proofs.proof_tools import changed, failure, handmade

from graphcert import Graph, InputError
from graphcert.proofs.verify.verifier import conclusion_of, judged

EDGE = Graph.from_edges(2, [0], [1])
BELOW, ABOVE = math.nextafter(1, 0), math.nextafter(1, 2)
TIGHT = {"signal": [0, 5], "m": [1, 2], "y": [0, 1], "v": [0, 1], "w": [2, 4]}


def proof(graph=EDGE, root=0, gamma=1.0, members=None, **arrays):
    given = {k: None if v is None else np.array(v, float) for k, v in (TIGHT | arrays).items()}
    parameters = {"root": root, "gamma": gamma}
    return handmade(graph, "subgraph", "rank-one", parameters, members=members, **given)


def test_certificates_that_hold_with_equality():
    precision = ctx.prec
    verdict = judged(proof(members=[1, 0, 1]))
    assert (verdict.lower, verdict.upper, verdict.value, verdict.nodes) == (20, 20, 12.5, (0, 1))
    assert verdict.parameters == {"root": 0, "gamma": 1}
    assert not verdict.optimal
    assert "Not checked: its conductance" in verdict.explain()
    assert ctx.prec == precision


def test_ends_are_rounded_outwards():
    verdict = judged(proof(signal=[0, 1], w=[0.5, 1]))
    assert (verdict.lower, verdict.upper) == (math.nextafter(0.8, 0), 1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"signal": [-1, 5]}, "negative entry"),
        ({"m": [1, -1]}, "m must be"),
        ({"m": [0, 0]}, "m must be"),
        ({"y": [-1, 1]}, "y must be"),
        ({"y": [0, 0]}, "y must be"),
        ({"m": [BELOW, 2]}, "not shown to be feasible"),
        ({"gamma": ABOVE}, "not shown to be feasible"),
        ({"m": [1e-300, 3e-300], "y": [0, 1e-300]}, "not shown to be feasible"),
        ({"m": [1e300, 3e300], "y": [0, 1e300]}, "not shown to be feasible"),
        ({"root": 1, "y": [1, 0], "v": [1, 0], "m": [2, BELOW]}, "not shown to be feasible"),
        ({"v": [1, 1]}, "v must be 0"),
        ({"w": [-1, 4]}, "w must be above 0"),
        ({"w": [0, 4]}, "w must be above 0"),
        ({"w": [2, 0]}, "w must be above 0"),
        ({"w": [2 * BELOW, 4]}, "below the signal"),
        ({"w": [2 * ABOVE, 4]}, "below the signal"),
        ({"signal": [5e-324, 5]}, "below the signal"),
        ({"gamma": BELOW}, "below the signal"),
        ({"members": [1]}, "not connected, or lacks the root"),
        ({"signal": None, "C": [0, -1, 1]}, "negative entry"),
        ({"signal": None, "C": [0, 0, 1], "v": [0, 0], "w": [1, 0]}, "on the root's component"),
    ],
)
def test_rejection(change, reason):
    assert reason in failure(proof(**change))


@pytest.mark.parametrize(
    ("gamma", "flow", "holds"),
    [
        (1 / 3, [3, 1], True),
        (math.nextafter(1 / 3, 1), [3, 1], False),
        (1 / 3, [3, 0.9], False),
        (1 / 3, [3, 1.1], False),
        (1 / 3, [-3, -1], False),
        (1 / 3, [0, 0], False),
        (0.1, [3, 0.5], True),
    ],
)
def test_a_flow_must_show_the_conductance(gamma, flow, holds):
    # The edge at the root is the whole cut of the other two nodes, whose volume is 3.
    rest = {"signal": [1] * 3, "m": [1, 0, 0], "y": [0] * 3, "v": [0] * 3, "w": [1] * 3}
    path = Graph.from_edges(3, [0, 1], [1, 2])
    given = proof(path, gamma=gamma, members=[0, 1, 2], flow=flow, **rest)
    assert judged(given) if holds else "conductance" in failure(given)


def test_general_objective_takes_the_largest_ratio():
    verdict = judged(proof(signal=None, C=[1, 2, 3], w=[1, 1], members=[0, 1]))
    assert (verdict.lower, verdict.upper, verdict.value) == (pytest.approx(21 / 5), 5, 4)


FORMS = [
    {"C": [1, 2, 5]},
    {"C_factor": [1, 0, 2, 1]},
    {"C_rows": [0, 1, 1], "C_columns": [0, 0, 1], "C_values": [1, 2, 5]},
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_proves_the_same(form):
    found = conclusion_of(proof(signal=None, w=[1, 1], members=[0, 1], **form))
    assert (float(found.lower), found.upper, found.value) == (pytest.approx(29 / 5), 7, 5)


@pytest.mark.parametrize("form", [{"C_factor": [1, -1]}, FORMS[2] | {"C_values": [1, -2, 5]}])
def test_every_form_must_not_be_negative(form):
    assert "negative entry" in failure(proof(signal=None, **form))


@pytest.mark.parametrize(
    "form",
    [
        {"C_factor": [1, 1, 1]},
        {"C_factor": []},
        FORMS[2] | {"C_columns": [1, 0, 1]},
        FORMS[2] | {"C_columns": [0, 0, 0]},
        FORMS[2] | {"C_rows": [0, 1, 2]},
    ],
)
def test_a_malformed_matrix_is_refused(form):
    with pytest.raises(InputError, match="C"):
        judged(proof(signal=None, **form))


def test_only_the_component_of_the_root_counts():
    far = {"m": [1, 2, 7, 7, 7], "y": [0, 1, 1, 2, 1], "v": [0, 1, 1, 2, 0], "w": [2, 4, 0, 0, 9]}
    graph = Graph.from_edges(5, [0, 2], [1, 3])
    verdict = judged(proof(graph, signal=[0, 5, 9, 9, 9], **far))
    assert (verdict.lower, verdict.upper) == (20, 20)
    assert judged(proof(graph, signal=None, C=np.ones((5, 5)), **far)).upper == 4
    assert "not connected" in failure(proof(graph, signal=[0] * 5, members=[0, 1, 2], **far))


def test_degrees_are_those_of_the_whole_graph():
    path = Graph.from_edges(3, [0, 1], [1, 2])
    rest = {"signal": [1, 1, 1], "y": [0, 1, 0], "v": [0, 0, 0], "w": [1, 1, 1]}
    assert judged(proof(path, m=[1, 1, 0], **rest)).lower == 2
    assert "feasible" in failure(proof(path, m=[1, ABOVE, 0], **rest))
    assert "not connected" in failure(proof(path, m=[1, 1, 0], members=[0, 2], **rest))


@pytest.mark.parametrize(
    ("m", "y", "reason"),
    [([1, 1, 9], [0, 1, 1], "not shown to be feasible"), ([1, 1, 9], [0, 1, 0], "y must be")],
)
def test_one_sound_leaf_does_not_excuse_another(m, y, reason):
    star = Graph.from_edges(3, [0, 0], [1, 2])
    assert reason in failure(proof(star, signal=[1, 1, 1], v=[0, 0, 0], w=[1, 1, 1], m=m, y=y))


@pytest.mark.parametrize("tiny", [2.0**-400, 3.0**-300])
def test_an_end_is_that_of_its_ball_on_the_safe_side(tiny):
    # Each exact value is within 2⁻⁴⁰⁰ of 1, which is nearer than the balls resolve.
    level = {"v": [0, 0], "w": [1, 1]}
    assert judged(proof(signal=[1, 0], m=[1, tiny], **level)).lower < 1
    assert judged(proof(signal=[1, tiny], **level)).upper > 1
    assert judged(proof(signal=None, C=[1, tiny, 0], **level)).upper > 1


@pytest.mark.parametrize(
    ("root", "flow", "conductance"),
    [(0, [8, 2], 2 / 8), (0, [8, 6], 1 / 8), (2, [-2, -8], 2 / 8), (0, [8, 0], 0), (0, [0, 0], 0)],
)
def test_the_conductance_is_the_least_inflow_for_a_degree_over_the_largest_flow(
    root, flow, conductance
):
    path = Graph.from_edges(3, [0, 1], [1, 2])
    alone = {"signal": [0] * 3, "m": np.eye(3)[root], "y": [0] * 3, "v": [0] * 3, "w": [0] * 3}
    verdict = judged(proof(path, root, 2.0**-4, [0, 1, 2], flow=flow, **alone))
    assert verdict.conductance == (conductance or None)
    assert judged(proof(path, root, 9.0, [root], flow=[], **alone)).conductance == math.inf


def test_each_form_of_c_counts_only_inside_the_set_and_has_its_fingerprint():
    basics = {"signal": None, "m": [1, 0], "y": [0, 0], "v": [0, 0], "w": [1, 1], "members": [0]}

    def sparse(rows, columns, values):
        return judged(changed(proof(**basics, C_values=values), C_rows=rows, C_columns=columns))

    verdicts = [sparse([0, 1], [0, 0], [2, 5]), sparse([0, 1], [0, 1], [2, 5])]
    verdicts += [sparse([0, 1], [0, 0], [2, 6])]
    verdicts += [judged(proof(**basics, C_factor=[1, 1, 0, 0, 0, x])) for x in (1, 2)]
    assert [(verdict.lower, verdict.value) for verdict in verdicts] == [(2, 2)] * 5
    assert len({verdict.objective_fingerprint for verdict in verdicts}) == 5


def test_a_sparse_entry_counts_only_if_both_its_ends_are_in_the_set():
    basics = {"signal": None, "m": [0, 1], "y": [0, 0], "v": [0, 0], "w": [1, 1], "members": [1]}
    given = changed(proof(root=1, **basics, C_values=[5, 2]), C_rows=[1, 1], C_columns=[0, 1])
    assert (judged(given).lower, judged(given).value) == (2, 2)
