"""The answer of `scan`."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.text import counted
from graphcert.graphs.graph import Graph
from graphcert.problems.solution import Solution
from graphcert.workflows.result import Group, Result

if TYPE_CHECKING:
    from graphcert.scan_statistic.certificate import Certificate

LEVEL = 0.05
_DIRECTIONS = {"high": "high", "low": "low", "both": "high and low"}


class Variation(NamedTuple):
    """How much counts vary outside the clusters. A count of mean E has variance φE + τ²E².

    Attributes:
        dispersion: The variance over the classical variance, averaged over the nodes.
        tau: The coefficient of variation of the true risk from node to node.
    """

    dispersion: float
    phi: float
    tau: float
    is_estimated: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Hotspot:
    """A connected cluster.

    Attributes:
        nodes: Its names, by falling inclusion weight; `positions` are their rows in the graph.
        labels: The same nodes' names for readers.
        direction: "high" or "low".
        population: Its people or trials, if they were given.
        observed, expected: Its sum, and that sum's mean under the null hypothesis.
        rate: Its cases for each person or trial, or the weighted mean of its values.
        relative_risk: Its rate over the rate of all other nodes; None for Gaussian values.
        llr: Its log likelihood ratio, which is not what is tested.
        statistic: T for the map without the earlier clusters, allowing for the dispersion.
        p_value: The rank of `statistic` among the replicates; None without any.
        classical_p_value: The same with `dispersion=1`, for the same clusters.
        peaks: If it has 100 nodes or more, the parts that clearly stand out from its own rate.
            Their statistics and p-values test that; their other figures compare with the whole map.
    """

    nodes: tuple[Hashable, ...]
    labels: tuple[str, ...]
    direction: str
    population: float | None
    observed: float
    expected: float
    rate: float | None
    relative_risk: float | None
    llr: float
    statistic: float
    p_value: float | None
    classical_p_value: float | None
    peaks: tuple["Hotspot", ...] = field(repr=False)
    positions: Ints = field(repr=False)
    _certify: Callable[[], "Certificate"] = field(repr=False)

    @property
    def is_significant(self) -> bool:
        """Whether p ≤ 0.05."""
        return self.p_value is not None and self.p_value <= LEVEL

    @cached_property
    def certificate(self) -> "Certificate":
        """The SDP's bound and its own outline for this cluster, solved on first use."""
        return self._certify()

    def to_dict(self) -> dict[str, Any]:
        figures = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        peaks = [peak.to_dict() for peak in self.peaks]
        return {**figures, "nodes": list(self.nodes), "labels": list(self.labels), "peaks": peaks}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ScanResult(Result):
    """The clusters of a map, and the test of whether it has any.

    Attributes:
        null_hypothesis: What the p-values test, in words.
        variation: The dispersion that they allow for; None for the classical test and for values.
        clusters: The most likely cluster, then others that do not overlap it or each other.
        has_more_clusters: Whether `max_clusters` left out one that is significant.
        null_statistics: T for each replicate.
        labels, population: For each row of the graph.
        observed, expected: Likewise; NaN where there is no data.
        weights: The inclusion weight of each row; `inclusion` has them by name.
        notes: The rules that were applied to the graph and its tables, and how the run ended.
    """

    graph: Graph
    labels: tuple[str, ...]
    model: str
    null_hypothesis: str
    variation: Variation | None
    direction: str
    candidates: str
    seed: int
    clusters: tuple[Hotspot, ...]
    has_more_clusters: bool
    null_statistics: Floats
    observed: Floats
    expected: Floats
    population: Floats | None
    weights: Floats
    notes: tuple[str, ...]

    @property
    def statistic(self) -> float:
        """T, the log of the mean likelihood ratio over all candidate sets."""
        return self.clusters[0].statistic

    @property
    def p_value(self) -> float | None:
        """The p-value of the whole map, which is that of the most likely cluster."""
        return self.clusters[0].p_value

    @property
    def classical_p_value(self) -> float | None:
        """The p-value of the whole map with `dispersion=1`."""
        return self.clusters[0].classical_p_value

    @property
    def dispersion(self) -> float:
        """The variance of the counts over the classical variance, averaged over the nodes."""
        return 1.0 if self.variation is None else self.variation.dispersion

    @property
    def replicates(self) -> int:
        """The number of replicates that were completed."""
        return len(self.null_statistics)

    @cached_property
    def inclusion(self) -> dict[Hashable, float]:
        """For each node, the chance that it belongs to a listed cluster if that one is real."""
        return dict(zip(self.graph.nodes, self.weights.tolist(), strict=True))

    @property
    def solution(self) -> Solution:
        """The SDP's bracket at the most likely cluster, solved on first use."""
        return self.clusters[0].certificate.solution

    @property
    def marked(self) -> tuple[Hotspot, ...]:
        """The significant clusters; or all of them, if none was tested."""
        return tuple(each for each in self.clusters if each.is_significant or not self.replicates)

    def facts(self) -> Mapping[str, str]:
        facts = {
            "Nodes": f"{self.graph.n_nodes:,}",
            "Model": f"{self.model.capitalize()}, {_DIRECTIONS[self.direction]} clusters",
        }
        if self.variation is not None:
            how = "estimated" if self.variation.is_estimated else "as given"
            facts["Dispersion"] = f"{self.dispersion:,.2f}, {how}"
        facts |= {"Statistic": f"{self.statistic:,.2f}", "Replicates": f"{self.replicates:,}"}
        facts["p-value"] = p_text(self.p_value)
        if self.variation is not None:
            facts["Classical p-value"] = p_text(self.classical_p_value)
        return facts

    def verdict(self) -> str:
        """The finding in a sentence."""
        level, count = f"the {LEVEL:.0%} level", len(self.marked)
        if self.p_value is None:
            return "No replicates were drawn, so nothing is tested: the clusters may be chance."
        if count:
            at_least = "at least " if self.has_more_clusters else ""
            return f"At {level} the map has {at_least}{counted(count, 'significant cluster')}."
        if (self.replicates + 1) * LEVEL < 1:
            return f"There are too few replicates to find a cluster at {level}."
        return f"At {level} there is no evidence of a cluster."

    def explain(self) -> str:
        if self.p_value is None:
            return self.verdict()
        text = (
            f"{self.verdict()} The p-value tests the whole map against the hypothesis that "
            f"{self.null_hypothesis}. It does not test the outline, which is an estimate."
        )
        if len(self.clusters) > 1:
            text += " Each later p-value tests the map without the earlier clusters."
        if self.model == "gaussian" and self.population is None:
            text += " If the values are rates or means, give their population or variance too."
        return "\n".join(filter(None, [text, self._on_dispersion(), *self._on_peaks()]))

    def _on_peaks(self) -> Iterator[str]:
        for rank, cluster in enumerate(self.clusters, start=1):
            if not cluster.peaks:
                continue
            yield f"Cluster {rank} is a broad region. These peaks stand out from its own rate:"
            for k, peak in enumerate(cluster.peaks, start=1):
                if self.model == "gaussian":
                    size = f"mean {peak.rate:.4g}"
                else:
                    size = f"{peak.observed / peak.expected:,.2f} times its expected count"
                yield f"{rank}.{k} {_place(peak)}: {counted(len(peak.nodes), 'node')}, {size}"

    def _on_dispersion(self) -> str:
        kind = "Poisson" if self.model == "poisson" else "binomial"
        if self.variation is None:
            return ""
        if self.dispersion == 1:
            return (
                f"Outside the clusters the counts vary no more than {kind} counts do. The p-value "
                "still allows for an excess too small to be seen; the classical p-value does not."
            )
        where = "Outside the clusters the counts have" if self.marked else "The counts have"
        if not self.variation.is_estimated:
            where = "The counts are taken to have"
        text = f"{where} {self.dispersion:,.2f} times the {kind} variance"
        if self.variation.tau >= 0.005:
            text += f", as the risk differs by about {self.variation.tau:.0%} from node to node"
        return (
            f"{text}. The p-value allows for that. The classical p-value does not, and can be "
            "small on a map with no cluster; a dispersion of 1 lists what that test finds."
        )

    def groups(self) -> Sequence[Group]:
        return [
            Group(self._title(rank, cluster), self._figures(cluster), cluster.nodes)
            for rank, cluster in enumerate(self.clusters, start=1)
        ]

    def _title(self, rank: int, cluster: Hotspot) -> str:
        remarks = [cluster.direction] if self.direction == "both" else []
        if cluster.labels[0] != str(cluster.nodes[0]):
            remarks.append(_place(cluster))
        return f"Cluster {rank} ({', '.join(remarks)})" if remarks else f"Cluster {rank}"

    def _figures(self, cluster: Hotspot) -> str:
        parts = [counted(len(cluster.nodes), "node")]
        if self.model == "gaussian":
            parts.append(f"mean {cluster.rate:.4g} against {np.nanmax(self.expected):.4g}")
        else:
            parts.append(f"{cluster.observed:,.10g} observed, {cluster.expected:,.1f} expected")
        if cluster.relative_risk is not None:
            parts.append(f"relative risk {cluster.relative_risk:,.3f}")
        parts.append(f"LLR {cluster.llr:,.2f}")
        if cluster.p_value is not None:
            parts.append(f"p = {p_text(cluster.p_value)}")
            if self.variation is not None:
                parts[-1] += f" (classical {p_text(cluster.classical_p_value)})"
            if not cluster.is_significant:
                parts.append("not significant")
        return ", ".join(parts)

    def node_columns(self) -> Mapping[str, Sequence[Any]]:
        """`rank` numbers all listed clusters from 1, and `cluster` only the marked; 0 is none.

        `peak` numbers the peaks within each cluster.
        """
        ranks, peaks = np.zeros((2, self.graph.n_nodes), int)
        for rank, cluster in enumerate(self.clusters, start=1):
            ranks[cluster.positions] = rank
            for k, peak in enumerate(cluster.peaks, start=1):
                peaks[peak.positions] = k

        def of_cluster(name: str) -> list[float]:
            figures = [None, *(getattr(cluster, name) for cluster in self.clusters)]
            return list(np.array(figures, float)[ranks].tolist())

        return {
            "cluster": np.where(ranks <= len(self.marked), ranks, 0).tolist(),
            "inclusion": self.weights.tolist(),
            "observed": self.observed.tolist(),
            "expected": self.expected.tolist(),
            "rank": ranks.tolist(),
            **{
                name: of_cluster(name) for name in ("p_value", "classical_p_value", "relative_risk")
            },
            "peak": peaks.tolist(),
        }

    def to_dict(self) -> dict[str, Any]:
        names = (
            "model direction candidates null_hypothesis statistic p_value classical_p_value "
            "dispersion replicates seed has_more_clusters"
        )
        return {
            **{name: getattr(self, name) for name in names.split()},
            "variation": self.variation and self.variation._asdict(),
            "clusters": [cluster.to_dict() for cluster in self.clusters],
            "inclusion": dict(self.inclusion),
            "null_statistics": self.null_statistics.tolist(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        first = self._figures(self.clusters[0])
        return f"ScanResult({counted(len(self.clusters), 'cluster')}; the first has {first})"


def _place(cluster: Hotspot) -> str:
    return f"around {cluster.labels[0]}" if cluster.nodes[1:] else cluster.labels[0]


def significance(cluster: Hotspot) -> str:
    """The cluster's test in a few words, for a legend."""
    if cluster.p_value is None:
        return "not tested"
    return f"p = {p_text(cluster.p_value)}" + ("" if cluster.is_significant else ", may be chance")


def p_text(p: float | None) -> str:
    return "not computed" if p is None else f"{p:.3g}"
