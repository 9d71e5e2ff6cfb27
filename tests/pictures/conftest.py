import numpy as np
import pytest
from matplotlib.figure import Figure

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="session")
def clustered():
    return gc.cluster(named.two_cliques(5))


@pytest.fixture(scope="session")
def rooted():
    return gc.subgraph(named.path(6), [3, 3, 3, 0, 0, 0], root=0, gamma=0.1)


@pytest.fixture(scope="session")
def scanned():
    cases = np.full((6, 6), 10)
    cases[:2, :3] = 40
    return gc.scan(named.grid(6, 6), cases=cases.ravel(), expected=np.ones(36), replicates=39)


@pytest.fixture(scope="session")
def conditions():
    planted = planted_partition([12, 10], 0.9, 0.1, outliers=2)
    problem = gc.ClusteringProblem(planted.graph, c_edge=0.2, c_non_edge=0.2)
    return gc.certificates.four_conditions(problem, planted.labels)
