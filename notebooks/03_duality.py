# %% [markdown]
# # 3. Duality and the four conditions
#
# **Can one matrix prove that a clustering beats every other feasible point, with no solver run?**
#
# We build the certificate of Chen, Sanghavi and Xu by hand, for program (2) of notebook 2.

# %%
import matplotlib.pyplot as plt
import numpy as np

import graphcert as gc

p, q = 0.98, 0.02
planted = gc.problems.planted_partition([30, 30], p, q, seed=1)
c_edge, c_non_edge = 0.18, 0.15
problem = gc.ClusteringProblem(planted.graph, c_edge, c_non_edge)
A, B, C, n = problem.A, problem.B, problem.C, planted.graph.n_nodes
Y_star = (planted.labels[:, None] == planted.labels).astype(float)

fig, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
gc.pictures.graph(planted.graph, planted.labels, ax=axes[0])
gc.pictures.adjacency(planted.graph, planted.labels, ax=axes[1]).set_title("The edges")
plt.show()

# %% [markdown]
# ## Weak duality in two steps
#
# Let $B$ be $c_A$ on the ones of $A$ and $-c_{A^c}$ on its zeros. For $0 \le Y \le 1$ the objective
# is $\langle C, A \rangle - \langle B, Y \rangle + \lVert Y \rVert_\ast$. Take any $Z$ whose
# largest singular value $\lVert Z \rVert$ is at most 1. Then
# $\lVert Y \rVert_\ast \ge \langle Z, Y \rangle$, so
#
# $$\text{objective} \ge \langle C, A \rangle - \langle B - Z, Y \rangle
# \ge \langle C, A \rangle - \sum_{i,j} \max(B_{ij} - Z_{ij}, 0) .$$
#
# $Y$ is gone from the right side. **Every such $Z$ proves a lower bound on every feasible point.**
# Most are poor.


# %%
def lower_bound(Z):
    assert np.linalg.norm(Z, 2) <= 1 + 1e-12
    return np.sum(C * A) - np.maximum(B - Z, 0).sum()


print(f"Z = 0 proves       {lower_bound(np.zeros((n, n))):7.3f}")
print(f"Z = B/‖B‖ proves   {lower_bound(B / np.linalg.norm(B, 2)):7.3f}")
print(f"The clusters cost  {problem.objective(Y_star):7.3f}")

# %% [markdown]
# ## What a perfect Z looks like
#
# Both steps must be equalities at the planted matrix $Y^\ast$. Let $U_0 U_0^T$ be the matrix that
# averages over each cluster, and split any $W$ in two:
#
# $$P_{T^\perp}(W) = (I - U_0 U_0^T) W (I - U_0 U_0^T), \qquad P_T(W) = W - P_{T^\perp}(W) .$$
#
# The first step is an equality when $Z = U_0 U_0^T + P_{T^\perp}(W)$. The second is one when
# $Z \le B$ inside the clusters and $Z \ge B$ outside them.

# %%
U0U0 = Y_star / Y_star.sum(axis=1)
perp = np.eye(n) - U0U0

S_star = A - Y_star
R = Y_star == 1  # the pairs inside clusters
Omega = S_star != 0  # the disagreements

# %% [markdown]
# ## Building W₁ and W₂
#
# On the disagreements $\Omega$ the signs leave little choice, so fix the entries there. Then fill
# in the others so that every entry off the diagonal has **mean zero** over the random graph. Such a
# random matrix has a small norm, and averaging it over a cluster leaves almost nothing.
#
# | Pair | Chance | $W_1$ | $W_2 / (1 + \epsilon)$ |
# |---|---|---|---|
# | missing edge inside a cluster of $k$ | $1 - p$ | $-1/k$ | $-c_{A^c}$ |
# | edge inside it | $p$ | $(1-p)/(pk)$ | $c_{A^c} (1-p)/p$ |
# | edge between clusters | $q$ | 0 | $c_A$ |
# | no edge between clusters | $1 - q$ | 0 | $-c_A q/(1-q)$ |

# %%
epsilon = 0.65
W1 = U0U0 * np.where(Omega, -1, (1 - p) / p)
balance = np.where(R, c_non_edge * (1 - p) / p, -c_edge * q / (1 - q))
W2 = (1 + epsilon) * np.where(Omega, C * S_star, balance)
W = W1 + W2

fig, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
gc.pictures.matrix(W1, ax=axes[0]).set_title("$W_1$")
gc.pictures.matrix(W2, ax=axes[1]).set_title("$W_2$")
plt.show()

# %% [markdown]
# The disagreements stand out. The entries that balance them are some fifty times smaller, and show
# only as a tint.
#
# ## The four conditions
#
# Proposition 1 of the supplement says that $Y^\ast$ is the only optimum if, for some $\epsilon$
# between 0 and 1:
#
# 1. $\lVert P_{T^\perp}(W) \rVert \le 1$, so that $Z$ is allowed.
# 2. No entry of $P_T(W)$ exceeds $\frac{\epsilon}{2} \min(c_A, c_{A^c})$ in size, so that $Z$ is
#    close to $U_0 U_0^T + W$.
# 3. $U_0 U_0^T + W = (1 + \epsilon) B$ on $\Omega$.
# 4. $(U_0 U_0^T + W) / B \le 1 - \epsilon$ on every other entry.
#
# The last two give the right signs with a margin, and the second keeps the projection from using
# that margin up.

# %%
off = perp @ W @ perp
assert np.linalg.norm(off, 2) <= 1
assert np.abs(W - off).max() <= epsilon / 2 * min(c_edge, c_non_edge)
assert np.allclose((U0U0 + W)[Omega], (1 + epsilon) * B[Omega])
assert ((U0U0 + W) / B)[~Omega].max() <= 1 - epsilon

print(f"The dual point proves  {lower_bound(U0U0 + off):.9f}")
print(f"The clusters cost      {problem.objective(Y_star):.9f}")
assert np.isclose(lower_bound(U0U0 + off), problem.objective(Y_star))

# %% [markdown]
# The bound meets the cost, so the clusters are optimal. The library builds the same matrices, and
# also allows for rounding.

# %%
report = gc.certificates.four_conditions(problem, planted.labels, p, q, epsilon)
assert report.holds
assert np.allclose(report.w1, W1)
assert np.allclose(report.w2, W2)

fig, axes = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
gc.pictures.margins(report, ax=axes[0])
gc.pictures.spectrum(report, ax=axes[1])
plt.show()

# %% [markdown]
# ## A failed certificate proves nothing
#
# This $W$ is one guess, made to be easy to analyse. On a noisier graph it fails even after a search
# over the weights and $\epsilon$. Yet under those same weights the planted clusters are optimal,
# as the solver's own dual point shows.

# %%
noisy = gc.problems.planted_partition([30, 30], p=0.85, q=0.15, seed=1)
failed = gc.certificates.search_weights(noisy.graph, noisy.labels)
print(failed)
assert not failed.holds

solution = gc.solve(failed.problem)
print(solution)
print(f"The planted clusters cost {failed.problem.objective(Y_star):.7f}")
assert np.isclose(solution.lower, failed.problem.objective(Y_star), rtol=1e-6)

# %% [markdown]
# ## Exercises
#
# 1. For which $\epsilon$ does the certificate hold on the first graph? Which condition fails when
#    $\epsilon$ is too small, and which when it is too large?
# 2. Put one node in the wrong cluster. Could any $W$ at all pass? What does this one do?
#
# ### Solution 1

# %%
failures = {}
for trial in (0.1, 0.3, 0.5, 0.7, 0.9):
    conditions = gc.certificates.four_conditions(problem, planted.labels, p, q, trial).conditions
    failures[trial] = [k for k, condition in enumerate(conditions, 1) if not condition.holds]
    print(f"ε = {trial}: fails {failures[trial] or 'none'}")
assert (failures[0.1], failures[0.5], failures[0.9]) == ([2], [], [4])

# %% [markdown]
# A small $\epsilon$ leaves too little margin for condition 2. A large one asks for more than
# condition 4 can give.
#
# ### Solution 2

# %%
wrong = planted.labels.copy()
wrong[0] = 1
rejected = gc.certificates.four_conditions(problem, wrong)
print(rejected)
assert not rejected.holds
assert 0 in rejected.conditions[1].worst_entry

# %% [markdown]
# None can pass, since it would prove a second optimum, and the first is the only one. The worst
# entry of condition 2 lies in the row of the misplaced node.
