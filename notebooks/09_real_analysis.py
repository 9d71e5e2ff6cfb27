# %% [markdown]
# # 9. A real analysis
#
# **On real data nobody knows the truth. What can you still say for certain?**
#
# We take two public data sets that come with our dependencies, and for each one separate what is
# proved, what is tested and what is only estimated.
#
# ## Communities in *Les Misérables*
#
# Two characters are joined if they appear in the same chapter, with the number of such chapters as
# the weight. The data is from Knuth's *The Stanford GraphBase* (1993), as NetworkX ships it.
#
# The usual score is *modularity*. With degrees $d_i$ that sum to $2m$, and $Y_{ij} = 1$ for two
# nodes in one community,
#
# $$\text{modularity} = \frac{1}{2m}
# \sum_{i,j} \left( A_{ij} - \frac{d_i d_j}{2m} \right) Y_{ij} .$$
#
# The Leiden algorithm searches for a high value. It is fast and good, but it is random, and cannot
# say how much it has missed.

# %%
import random
import tempfile
from collections import Counter
from pathlib import Path

import geopandas
import igraph
import libpysal
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import graphcert as gc

novel = nx.les_miserables_graph()
network = igraph.Graph.from_networkx(novel)
random.seed(0)  # igraph draws from Python's generator
runs = [network.community_leiden("modularity", "weight", n_iterations=-1) for _ in range(100)]
print("Leiden's 100 runs:", Counter(round(run.modularity, 4) for run in runs).most_common())
best = max(runs, key=lambda run: run.modularity)

result = gc.cluster(novel, resolution=1)
print(
    f"graphcert: {result.modularity:.4f}, and no partition is above {result.modularity_bound:.4f}"
)
assert np.isclose(result.modularity, nx.community.modularity(novel, result.to_sets()))
assert np.isclose(result.modularity, best.modularity)
assert result.status == "certified"

# %%
fig, axes = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
gc.pictures.graph(result, ax=axes[0])
relaxed = gc.solve(result.problem, tol=1e-4)
gc.pictures.matrix(relaxed, result.labels, ax=axes[1]).set_title("The optimum Y of the relaxation")
plt.show()

assert relaxed.upper < 1.01 * result.value
for community in result.to_sets():
    leading = sorted(community, key=lambda name: (-novel.degree(name, "weight"), name))
    print(f"{len(community):2} characters: {', '.join(leading[:4])}, ...")

# %% [markdown]
# Both reach the same modularity. What is new is the proof that no search can do better. The
# relaxation of notebook 1 alone leaves a gap of under 1%: its $Y$ is fractional, and the in-between
# entries mark the characters that it shares among communities. `cluster` closes that gap with
# *cuts*, further inequalities that every partition satisfies, so the status is `certified`.
# Notebook 10 derives them.
#
# `gc.judge` gives the same service to labels from any other tool.

# %%
worst = min(runs, key=lambda run: run.modularity)
judgement = gc.judge(novel, worst.membership)
print(judgement.explain())
assert judgement.optimal is False

# %% [markdown]
# ## A hotspot in North Carolina
#
# The second data set counts births and sudden infant deaths in 100 counties, for 1974–78 and
# 1979–84. It is from Cressie's *Statistics for Spatial Data* (1993), as libpysal ships it. Counties
# are joined if they touch. Is there a connected region with a raised rate?
#
# For a region with $c$ of all $N$ deaths, where its births would lead one to expect $e$, the log
# likelihood ratio is
#
# $$c \log \frac{c}{e} + (N - c) \log \frac{N - c}{N - e} .$$

# %%
counties = geopandas.read_file(libpysal.examples.get_path("sids2.shp")).set_index("NAME")
borders = gc.as_graph(libpysal.graph.Graph.build_contiguity(counties, rook=False))
deaths, births = counties.SID74 + counties.SID79, counties.BIR74 + counties.BIR79

scan = gc.scan(borders, cases=deaths, population=births, replicates=999, seed=0)
hotspot = scan.clusters[0]
region = list(hotspot.nodes)

N, c = deaths.sum(), deaths[region].sum()
e = N * births[region].sum() / births.sum()
print(f"The log likelihood ratio is {c * np.log(c / e) + (N - c) * np.log((N - c) / (N - e)):.1f}")
print(f"{len(region)} counties, {c:.0f} deaths where {e:.0f} were expected, p = {hotspot.p_value}")
assert hotspot.relative_risk > 1

# %%
centres = {name: shape.centroid.coords[0] for name, shape in counties.geometry.items()}
fig, (top, bottom) = plt.subplots(2, figsize=(9, 6.6), height_ratios=[3, 2], layout="constrained")
counties.plot(ax=top, color="white", edgecolor="0.85")
gc.pictures.hotspot(scan, positions=centres, ax=top).set(xlabel="", ylabel="")
gc.pictures.null_distribution(scan, ax=bottom)
plt.show()

# %% [markdown]
# Among so many regions, some look unusual by luck. So the scan sums up the whole map in one
# statistic $T$, the log of a likelihood ratio averaged over many connected regions. It then draws
# 999 random maps under the *null hypothesis*, that there is no hotspot, and computes $T$ on each:
#
# $$p = \frac{1 + \text{the number of random maps with a } T \text{ at least as large}}{1 + 999} .$$
#
# Real counts often vary more than Poisson counts even without a hotspot, because the risk differs a
# little everywhere. This is *overdispersion*, and $T$ allows for it. The p-value that does not is
# `scan.classical_p_value`.

# %%
print("The null hypothesis:", scan.null_hypothesis)
as_large = np.sum(scan.null_statistics >= scan.statistic)
print(
    f"T = {scan.statistic:.1f}; the largest of the random maps is {max(scan.null_statistics):.1f}"
)
assert scan.p_value == (1 + as_large) / 1000

# %% [markdown]
# | Claim | Standing |
# |---|---|
# | The map does not fit the null hypothesis | Tested, by the p-value above |
# | These counties form the region | An estimate; `scan.inclusion` shows the doubtful ones |
# | The rate there is as high as we measured | Biased upwards: the region was chosen for it |
# | Something about the place is the cause | Not addressed: we adjusted only for births |
#
# To send the result to a colleague, save it as one page that needs no Python.

# %%
with tempfile.TemporaryDirectory() as folder:
    page = Path(folder) / "hotspot.html"  # choose a folder of your own to keep it
    gc.pictures.save_report(scan, page, positions=centres)
    assert region[0] in page.read_text(encoding="utf-8")

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Write the p-value of a test by simulation. If there is nothing to find, the real map and the
# random ones are alike, so each is equally likely to be the real one. The check lets each take that
# part in turn, and asks that at most a share $\alpha$ of them get $p \le \alpha$, for every
# $\alpha$. Mind the ties.


# %%
def p_value(statistic, null_statistics):
    """The p-value of the real map's statistic, given an array of those of the random maps."""
    # BEGIN SOLUTION
    return (1 + np.sum(null_statistics >= statistic)) / (1 + len(null_statistics))
    # A wrong answer: return np.mean(null_statistics >= statistic)
    # A wrong answer: return (1 + np.sum(null_statistics > statistic)) / (1 + len(null_statistics))
    # A wrong answer: return 1
    # END SOLUTION


# %%
for statistics in (np.arange(20), np.arange(20) // 4):
    p = np.array([p_value(T, np.delete(statistics, k)) for k, T in enumerate(statistics)])
    for alpha in p:
        alarms = np.mean(p <= alpha)
        assert alarms <= alpha + 1e-12, f"{alarms:.0%} have p ≤ {alpha:.3f}: too many false alarms."
assert np.isclose(p_value(19, np.arange(19)), 0.05), "Valid, but more cautious than it need be."
print("Correct.")

# %% [markdown]
# **Solution.** The p-value is the real map's rank among all the maps, itself included, with ties
# counted against it. At most $k$ maps can have a rank of $k$ or better, which proves the level for
# any statistic and any number of maps.

# %% [markdown]
# ### Exercise 2
#
# How large is the bias in the relative risk? Find the hotspot on the first period alone (`SID74`
# and `BIR74`), and measure it again on the second (`SID79` and `BIR79`). The relative risk is the
# rate inside the region over the rate outside it.


# %%
def relative_risk(cases, population, inside):
    """`inside` is True for the counties of the region."""
    # BEGIN SOLUTION
    rate_inside = cases[inside].sum() / population[inside].sum()
    return rate_inside / (cases[~inside].sum() / population[~inside].sum())
    # A wrong answer: return cases[inside].sum() / population[inside].sum() / (N / births.sum())
    # END SOLUTION


# %%
early = gc.scan(borders, cases=counties.SID74, population=counties.BIR74, replicates=99).clusters[0]
inside = counties.index.isin(early.nodes)
chosen = relative_risk(counties.SID74, counties.BIR74, inside)
assert np.isclose(chosen, early.relative_risk), f"The scan has {early.relative_risk:.3f}."
afterwards = relative_risk(counties.SID79, counties.BIR79, inside)
print(f"Correct. The relative risk is {chosen:.2f} when chosen, and {afterwards:.2f} afterwards.")

# %% [markdown]
# **Solution.** Report the second, which comes from data that had no part in choosing the region. It
# is lower, through the selection and perhaps through real change.
