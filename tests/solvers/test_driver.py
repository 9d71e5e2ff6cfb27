import pytest

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.figures import at_least

KARATE = gc.ClusteringProblem(named.karate(), 0.45, 0.12)
OPTIMUM = 52.936062


def stop_after(checks, signal):
    seen = []

    def callback(progress):
        seen.append(progress)
        if len(seen) == checks:
            raise signal

    return callback


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"max_iterations": 12}, "iteration_limit"),
        ({"time_limit": 1e-9}, "time_limit"),
        ({"callback": stop_after(3, KeyboardInterrupt)}, "interrupted"),
        ({"callback": stop_after(3, StopIteration)}, "interrupted"),
    ],
)
def test_a_stopped_run_keeps_its_bracket_and_says_why(limit, status):
    solution = gc.solve(KARATE, **limit)
    assert solution.status == status
    assert solution.lower < OPTIMUM < solution.upper
    assert at_least(solution.gap, 2) in solution.message


def test_a_run_stopped_before_any_check_has_the_trivial_bracket():
    solution = gc.solve(KARATE, accelerate=False, max_iterations=1)
    assert (solution.lower, solution.upper) == pytest.approx((34 * 0.45, KARATE.constant))


def test_the_history_only_tightens_and_is_what_the_callback_saw():
    seen = []
    history = gc.solve(KARATE, callback=seen.append).history
    assert list(history) == seen
    assert [step.lower for step in history] == sorted(step.lower for step in history)
    assert [-step.upper for step in history] == sorted(-step.upper for step in history)
    assert history[-2].gap > 1e-6 >= history[-1].gap


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"solver": "saddle"}, "choose alm"),
        ({"tol": 0}, "tol"),
        ({"time_limit": -1}, "time limit"),
        ({"max_iterations": 0}, "max_iterations"),
        ({"seed": -1}, "seed"),
        ({"delta": 1}, "delta"),
    ],
)
def test_bad_settings_are_named(arguments, cause):
    with pytest.raises(gc.InputError, match=cause):
        gc.solve(KARATE, **arguments)


def test_a_graph_is_not_a_problem():
    with pytest.raises(gc.InputError, match="ClusteringProblem"):
        gc.solve(named.house())
