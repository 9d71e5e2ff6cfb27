import math

import numpy as np
import pytest
from scipy import sparse

from graphcert._support.deadline import Deadline
from graphcert.problems import named
from graphcert.solvers.leiden.runs import Leiden
from graphcert.solvers.selection.budget import labels_only_budget, search_budgets

GRAPH = named.grid(10, 10)


def final_work(budget, time_limit=None, adjacency=GRAPH.adjacency):
    return budget.final_work(Leiden(adjacency, np.ones(100), deadline=Deadline(time_limit)))


@pytest.mark.parametrize("time_limit", [None, math.inf])
def test_labels_alone_are_annealed_only_under_signs_or_a_finite_limit(time_limit):
    budget = labels_only_budget(None)
    assert final_work(budget, time_limit) == 0
    assert 0 < final_work(budget, time_limit, sparse.csr_array(-GRAPH.adjacency)) < math.inf
    assert final_work(budget, 1000) == math.inf


def test_a_longer_limit_gives_the_labels_more_work_and_leaves_most_for_the_bound():
    before_cuts, alone = search_budgets(GRAPH, cuts=True)[-1], search_budgets(GRAPH)[-1]
    assert 0 < final_work(before_cuts) < final_work(alone) < final_work(before_cuts, 1000) < 500
