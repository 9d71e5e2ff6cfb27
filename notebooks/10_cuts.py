# %% [markdown]
# # 10. Closing the karate club's gap, cut by cut
#
# **The relaxation says that no partition scores above 68.5, and ours scores 65.5. Is there a better
# one in between?**
#
# We maximise $\langle B, Y \rangle$ over the partitions, where $Y_{ij} = 1$ if $i$ and $j$ share
# a cluster. With $B = A - dd^\top / 2m$ this score is $2m$ times the modularity. The relaxation of
# notebook 1 asks only that $Y \succeq 0$, $Y \ge 0$ and $Y_{ii} = 1$.

# %%
import itertools

import matplotlib.pyplot as plt
import numpy as np

import graphcert as gc

karate = gc.problems.named.karate()
labels = gc.cluster(karate, resolution=1, program="psd").clusters.labels
problem = gc.PartitionProblem(karate)
B, n, value = problem.B, karate.n_nodes, problem.objective(labels)

relaxed = gc.solve(problem)
print(f"Our labels score {value:.3f}, and the relaxation allows {relaxed.upper:.3f}.")

# %% [markdown]
# ## What the relaxation gets away with
#
# If $s$ shares a cluster with $t$ and with $u$, then so does $t$ with $u$. So every partition has
#
# $$Y_{st} + Y_{su} - Y_{tu} \le 1 .$$
#
# The relaxation's optimum need not. Let us find the triple on which it cheats most.

# %%
triples = np.array(
    [(s, t, u) for t, u in itertools.combinations(range(n), 2) for s in range(n) if s not in (t, u)]
)


def violations(Y):
    s, t, u = triples.T
    return Y[s, t] + Y[s, u] - Y[t, u] - 1


Y = relaxed.matrix
s, t, u = triples[violations(Y).argmax()]
print(f"Y[{s},{t}] = {Y[s, t]:.2f} and Y[{s},{u}] = {Y[s, u]:.2f}, but Y[{t},{u}] = {Y[t, u]:.2f}.")
assert violations(Y).max() > 0.3

# %% [markdown]
# ## One rule for many cuts
#
# An inequality that every partition meets, and that this $Y$ does not, is called a *cut*. Take any
# vector $b$ of integers, and write $b(C)$ for its sum over a cluster $C$. Then
#
# $$b^\top Y b = \sum_C b(C)^2 \ge \sum_C \lvert b(C) \rvert \ge \lvert \mathbf{1}^\top b \rvert .$$
#
# The first step holds because $Y$ is 1 exactly inside clusters. The second holds because each
# $b(C)$ is a whole number, and the third is the triangle inequality for numbers. The constraint
# $Y \succeq 0$ knew only that $b^\top Y b \ge 0$.
#
# For $b = e_t + e_u - e_s$ the rule reads $3 - 2(Y_{st} + Y_{su} - Y_{tu}) \ge 1$, which is the
# inequality above.

# %%
vectors = np.zeros((len(triples), n), int)
np.put_along_axis(vectors, triples, np.array([-1, 1, 1]), axis=1)
assert np.allclose(np.einsum("ki,ij,kj->k", vectors, Y, vectors), 1 - 2 * violations(Y))

# %% [markdown]
# ## Cut by cut
#
# Now add the most violated cuts, solve again, and repeat. The first rounds add a single cut, and
# later ones add more. Each bound comes from the checker, which trusts nothing that the solver says.

# %%
checker, chosen = gc.certificates.Subproblem.root(B), np.empty(0, int)
counts, bounds, points = [0], [relaxed.upper], [Y]
for batch in (1, 1, 8, 40, 150, 300, 300, 300, 300):
    worst = np.argsort(-violations(Y))[:batch]
    chosen = np.union1d(chosen, worst[violations(Y)[worst] > 1e-4])
    model = gc.formulations.cuts.cut_model(B, vectors[chosen])
    model.problem.solve("SCS", eps=1e-6)
    Y, dual = model.Y.value, model.dual_point()
    counts.append(len(chosen))
    bounds.append(checker.check(dual).upper)
    points.append(Y)
    print(f"{len(chosen):5} cuts: no partition scores above {bounds[-1]:.3f}")
    if bounds[-1] < value + 0.005:
        break

fig, axes = plt.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
order = np.argsort(labels, kind="stable")
for ax, k in zip(axes, (0, 5, -1), strict=True):
    shown = np.clip(points[k], 0, 1)[np.ix_(order, order)]
    gc.pictures.matrix(shown, ax=ax).set_title(f"Y with {counts[k]} cuts: bound {bounds[k]:.2f}")
plt.show()

# %% [markdown]
# The pale entries, which no partition has, fade as the cuts come in. In the end $Y$ is all but
# our own partition.
#
# ## Why the bound holds
#
# Give each cut a multiplier $u_k \ge 0$, take any $Z \preceq 0$, and put
# $R = B + \sum_k u_k b_k b_k^\top - Z$. For a partition $Y$,
#
# $$\langle B, Y \rangle = \langle R, Y \rangle - \sum_k u_k\, b_k^\top Y b_k + \langle Z, Y \rangle
# \le \langle R, Y \rangle - \sum_k u_k \lvert \mathbf{1}^\top b_k \rvert ,$$
#
# by the cuts, and because $\langle Z, Y \rangle \le 0$ for $Y \succeq 0$. The diagonal of $Y$ is 1
# and its other entries are 0 or 1, so $\langle R, Y \rangle$ is at most the trace of $R$ plus its
# positive entries off the diagonal. That is all that the checker computes.

# %%
b, u = dual.cuts.vectors(n), np.maximum(dual.multipliers, 0)
Z = dual.Z - np.linalg.eigvalsh(dual.Z)[-1] * np.eye(n)
R = B + b.T * u @ b - Z
by_hand = R.trace() + np.maximum(R - np.diag(R.diagonal()), 0).sum() - u @ np.abs(b.sum(axis=1))
assert np.isclose(by_hand, bounds[-1])

# %% [markdown]
# ## From a small gap to none
#
# The bound is still a hair above our score, as a floating-point bound always will be. But a score
# is $2e - \sum_C d(C)^2 / 2m$, where $e$ counts the edges inside clusters and $d(C)$ is a cluster's
# total degree. The $d(C)$ add up to the even number $2m$, so their squares add up to an even number
# too. Hence every score is a multiple of $1/m$, and a gap below $1/m$ leaves no room for another.

# %%
step = 1 / karate.n_edges
print(f"The gap is {bounds[-1] - value:.5f}, and scores move in steps of {step:.5f}.")
assert np.isclose(value / step, round(value / step))
assert bounds[-1] - value < step

# %% [markdown]
# So our labels are optimal. `cluster` makes the same argument in milliseconds, with its own solver
# and with larger vectors $b$. Where cuts stop helping, it splits the problem in two: a pair of
# nodes is joined, or kept apart.

# %%
result = gc.cluster(karate, resolution=1)
print(result.explain())
assert result.status == "certified"
assert np.isclose(result.value, value)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Below, node 0 is tied by ½ to each of three nodes that are not tied to each other. Every triangle
# inequality holds, and $Y \succeq 0$. Find an integer vector $b$ that shows that $Y$ is still no
# mixture of partitions.

# %%
star = np.eye(4)
star[0, 1:] = star[1:, 0] = 0.5


def cut_for_the_star():
    """An integer vector b with bᵀYb < |1ᵀb|."""
    # BEGIN SOLUTION
    return np.array([-1, 1, 1, 1])
    # A wrong answer: return np.array([-1, 1, 1, 0])
    # END SOLUTION


# %%
b = np.asarray(cut_for_the_star())
assert (b == np.round(b)).all(), "The rule needs whole numbers."
assert b @ star @ b < abs(b.sum()) - 1e-9, "This cut holds. Try to use all four nodes."
print("Correct.")

# %% [markdown]
# **Solution.** For $b = (-1, 1, 1, 1)$, $b^\top Y b = 4 - 3 = 1$, which is below
# $\lvert \mathbf{1}^\top b \rvert = 2$. In words: node 0 can share a cluster with at most one of
# three nodes that are all apart, yet its three ties add up to $3/2$. This is a *star* cut.
#
# ### Exercise 2
#
# With at most $K$ clusters the rule is stronger, because $\mathbf{1}^\top b$ must be shared among
# only $K$ whole numbers $b(C)$. Give the least possible $\sum_C b(C)^2$ for a total $\sigma \ge 0$.


# %%
def least_squares(total, K):
    """The least sum of squares of K integers that add up to `total`."""
    # BEGIN SOLUTION
    share, rest = divmod(total, K)
    return (K - rest) * share**2 + rest * (share + 1) ** 2
    # A wrong answer: return total**2 / K
    # END SOLUTION


# %%
for total, K in itertools.product(range(7), (1, 2, 3)):
    splits = [x for x in itertools.product(range(7), repeat=K) if sum(x) == total]
    least = min(sum(part**2 for part in x) for x in splits)
    assert least_squares(total, K) == least, f"For {total} in {K} parts it is {least}."
print("Correct.")

# %% [markdown]
# **Solution.** If two of the numbers differ by 2 or more, moving 1 from the larger to the smaller
# lowers the sum of squares. So at the least they differ by at most 1. The value $\sigma^2/K$, which
# real numbers would reach, is what the constraint $Y \succeq J/K$ gives.
