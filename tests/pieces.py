"""Trials of the flow bound and the spectral bound on small graphs, against brute force."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from best_partitions import allowed_partitions, best_among
from objectives import exact_matrix, optimum, random_case

import graphcert as gc
from graphcert.certificates.large.cluster_limit import can_be_lowered
from graphcert.certificates.large.flows import FlowDual
from graphcert.certificates.large.spectral import PATH_NODES, SpectralDual
from graphcert.graphs.routing import WHOLE, Plan
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.proofs.verify.verifier import conclusion_of
from graphcert.proofs.write.saving import proof_of

SOLVERS = ("flows", "spectral", "piecewise")


def posed(case):
    problem = gc.cluster(case.network, bound=False, **case.options).problem
    return BestPartitionProblem.like(problem)


def scrambled(dual, rng):
    """Other evidence of the same kind, which no solver would propose but which is still valid."""
    if isinstance(dual, FlowDual):
        plans = [
            Plan(rng.random(), rng.random(), int(2 ** rng.uniform(20, 30)), int(rng.integers(1, 4)))
            for _ in range(3)
        ]
        masses = [rng.integers(2**26, size=len(x)) for x in dual.network[3:]]
        network = dual.network._replace(sources=masses[0], sinks=masses[1])
        network = network if rng.random() < 0.5 else dual.network
        shares = (rng.dirichlet(np.ones(3)) * WHOLE).astype(int)
        return FlowDual(network, rng.random(), 1, tuple(plans), shares)
    if isinstance(dual, SpectralDual):
        n = len(dual.blocks)
        paths = np.vstack([dual.paths, rng.integers(n, size=(4, PATH_NODES))])
        amounts = np.append(dual.amounts, rng.random(4) / 10)
        diagonal = dual.diagonal + rng.normal(size=n) / 10
        return replace(dual, paths=paths, amounts=amounts, diagonal=diagonal)
    return dual


def trial(seed):
    """Solve a random case, check it again with other evidence, and say what came of it."""
    rng, case = np.random.default_rng(seed), random_case(seed, max_nodes=8)
    problem, best = posed(case), optimum(case)
    solution = gc.solve(problem, SOLVERS[seed // 6 % 3], work=0.12, seed=seed)
    duals = [scrambled(dual, rng) for dual in solution.dual.duals]
    other = gc.check(problem, solution.primal, replace(solution.dual, duals=duals))
    return _judged(solution, other, best)


def limited_trial(seed):
    """The same under a limit on the clusters, which is also used at a resolution drawn by lot."""
    rng, case = np.random.default_rng(seed), random_case(seed, max_nodes=8)
    K, solver = int(rng.integers(1, 4)), SOLVERS[seed // 6 % 3]
    if not len(allowed := allowed_partitions(case, K)):
        return {"refused"}
    problem, start = BestPartitionProblem.like(posed(case), max_clusters=K), rng.choice(allowed)
    solution = other = gc.solve(problem, solver, work=0.12, seed=seed, warm_start=start)
    if can_be_lowered(problem):
        lower = problem.resolution * rng.uniform(0.01, 1)
        relaxed = gc.solve(BestPartitionProblem.like(problem, resolution=lower), "flows", work=0.1)
        other = gc.check(problem, start, replace(relaxed.dual, resolution=lower))
    names = _judged(solution, other, best_among(exact_matrix(case), allowed))
    return names | {"lowered"} if solution.dual.resolution else names


def _judged(solution, other, best):
    size = max(solution.problem.strengths.sum(), 1)
    for bracket in (solution, other):
        found = conclusion_of(proof := proof_of(bracket))
        # The verifier proves what the file claims, which is what the checker said or more.
        assert found.upper <= proof.claim["upper"] <= bracket.upper + 1e-9 * size
        assert found.optimal or not proof.claim["optimal"]
        assert Fraction(bracket.lower) <= found.lower <= best <= found.upper
        assert best <= Fraction(bracket.upper)
    kinds = {FlowDual: "by flows", SpectralDual: "spectral"}
    names = {kinds.get(type(dual), "trivial") for dual in solution.dual.duals}
    return names | ({"tight"} if solution.upper - best < 1e-3 * size else set())
