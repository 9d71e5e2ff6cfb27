# %% [markdown]
# # 5. Phase transitions
#
# **How much noise can program (2) take, and how much of that can we prove?**
#
# Three different things get called "it works":
#
# 1. The **theorem** promises recovery before the graph is drawn.
# 2. A **certificate** built from a formula passes on the graph that was drawn.
# 3. The planted clusters **are** the optimum on that graph.
#
# We measure all three on two clusters of 30 nodes, joined with probability $p$ inside and $q$
# between.

# %%
import matplotlib.pyplot as plt
import numpy as np
import polars as pl

import graphcert as gc

fig, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, (p, q) in zip(axes, [(0.98, 0.02), (0.8, 0.2), (0.5, 0.4)], strict=True):
    planted = gc.problems.planted_partition([30, 30], p, q)
    gc.pictures.adjacency(planted.graph, planted.labels, ax=ax).set_title(f"p = {p}, q = {q}")
plt.show()

# %% [markdown]
# ## The theorem
#
# Theorem 1 of Chen, Sanghavi and Xu, with constants as reconstructed from the supplement, promises
# recovery with high probability if $q \le 1/4$ and
#
# $$p - q \ge \frac{16 \log^2 n \sqrt{pn}}{K} ,$$
#
# where $K$ is the size of the smallest cluster. The left side is at most 1. When is the right?


# %%
def gap_needed(n, K, p):
    return 16 * np.log(n) ** 2 * np.sqrt(p * n) / K


for n in (60, 10**4, 10**6, 10**8, 10**9):
    print(f"n = {n:>13,}: p − q ≥ {gap_needed(n, n / 2, p=1):.2f}")
assert gap_needed(10**8, 10**8 / 2, p=1) > 1 > gap_needed(10**9, 10**9 / 2, p=1)

# %% [markdown]
# Not until some $10^8$ nodes. The theorem is about how recovery *scales*: clusters of about
# $\sqrt{n}$ nodes are enough, up to logarithms. Its constants were chosen to make a proof short.
#
# ## The experiment
#
# `sweep_clustering` draws graphs over a grid and proves for each whether the planted clusters are
# optimal. It sets $t$ between $q$ and $p$ by likelihood, and $\lambda = \kappa / \lVert N \rVert$,
# where the noise $N = P_{T^\perp}(A)$ is what is left of $A$ once the planted clusters are
# projected away. We try $\kappa = 0.95$ and the default, 1.5, on the same graphs.

# %%
table = gc.sweep_clustering(
    n=60,
    K=30,
    p=[0.5, 0.6, 0.7, 0.8, 0.9, 0.98],
    q=[0.02, 0.1, 0.2, 0.3, 0.4],
    weights=[0.95, 1.5],
    trials=3,
    workers=1,
)
small = table.filter(pl.col("weights") == "kappa=0.95")
default = table.filter(pl.col("weights") == "kappa=1.5")

panels = [
    (small, "w1_w2", "W₁ + W₂ passes, κ = 0.95"),
    (small, "closed_form", "The closed form passes, κ = 0.95"),
    (small, "recovered", "The clusters are optimal, κ = 0.95"),
    (default, "recovered", "The clusters are optimal, κ = 1.5"),
]
fig, axes = plt.subplots(2, 2, figsize=(9.5, 7), layout="constrained")
for ax, (rows, column, title) in zip(axes.flat, panels, strict=True):
    gc.pictures.phase_diagram(rows, "q", "p", column, ax=ax).set_title(title)
plt.show()

# %%
passed = [rows[column].sum() for rows, column, _ in panels]
print(f"Of {len(small)} graphs, the four panels count {passed}.")
assert not table["theorem_hypothesis"].any()
assert passed[0] < passed[1] <= passed[2] < passed[3]
# A certificate is never wrong.
assert table.filter(pl.col("w1_w2") | pl.col("closed_form"))["recovered"].all(ignore_nulls=False)

# %% [markdown]
# The theorem covers none of these graphs. The paper's certificate $W_1 + W_2$, from notebook 3,
# passes only in the cleanest corner. The *closed form* (`gc.certificates.certify_clustering`) is
# another formula for a dual point, which uses each node's actual degrees and not their expected
# values. At $\kappa = 0.95$ it misses little or nothing. The program recovers still more graphs at
# the larger $\kappa$.
#
# ## The transition moves with size
#
# The clusters add eigenvalues of about $K(p - q)$ to $A$, while the noise has a norm of about
# $\sqrt{n}$. With $K = n/2$ the clusters gain on the noise as $n$ grows, so a smaller gap $p - q$
# should be enough.

# %%
fig, ax = plt.subplots(figsize=(6.5, 3.4), layout="constrained")
recovered = {}
for n, marker in ((30, "o"), (60, "s"), (120, "^")):
    rows = gc.sweep_clustering(n, n // 2, p=np.linspace(0.3, 1, 8), q=0.2, trials=6, workers=1)
    shares = rows.group_by("p").agg(pl.col("recovered").fill_null(False).mean()).sort("p")
    ax.plot(shares["p"] - 0.2, shares["recovered"], marker=marker, label=f"n = {n}")
    recovered[n] = rows["recovered"].sum()
ax.set(xlabel="p − q, at q = 0.2", ylabel="share of 6 graphs recovered")
ax.legend()
plt.show()

assert recovered[30] < recovered[60] < recovered[120]

# %% [markdown]
# At each size recovery goes from never to always within about 0.2, and the step moves left. The
# theorem has that direction right, but asks for a gap about a hundred times too large.
#
# ## Exercises
#
# 1. Theorem 1 comes with weights of its own, `gc.problems.theorem_weights`. Show that on a graph of
#    60 nodes they give $Y = 0$. Hint: try $Z = B$ in the bound of notebook 3.
# 2. The closed form's matrix $W$ has a norm of about $\kappa$. Predict how often it passes at
#    $\kappa = 1.5$, and look it up.
#
# ### Solution 1

# %%
planted = gc.problems.planted_partition([30, 30], p=0.98, q=0.02)
problem = gc.ClusteringProblem(planted.graph, *gc.problems.theorem_weights(60, p=0.98, q=0.02))
print(f"‖B‖ = {np.linalg.norm(problem.B, 2):.3f}")
assert np.linalg.norm(problem.B, 2) < 1
assert gc.check(problem, np.zeros((60, 60)), problem.B).gap < 1e-6

# %% [markdown]
# Since $\lVert B \rVert \lt 1$, $Z = B$ is a dual point. It proves the bound
# $\langle C, A \rangle$, which is the cost of $Y = 0$.
#
# ### Solution 2

# %%
print(f"It passes {default['closed_form'].sum()} times, with {passed[3]} graphs recovered.")
assert not default["closed_form"].any()

# %% [markdown]
# Never, as a dual point needs a norm of at most 1. The weights that are easiest to certify by a
# formula are not the ones that recover most.
