"""The clusters of a graph, the objective that they were chosen for, and what is proved."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from graphcert._support.arrays import Floats, frozen
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.cluster_rows import ClusterRow, cluster_rows
from graphcert.graphs.graph import Graph
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.firmness import firmness
from graphcert.problems.models import MODULARITIES
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Solution
from graphcert.solvers.selection.null_test import NullTest
from graphcert.solvers.selection.profile import NO_PROFILE, Profile
from graphcert.workflows.clustering import explanation
from graphcert.workflows.clustering.request import Request
from graphcert.workflows.result import Group, Result


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ClusterResult(Result):
    """The answer of `cluster`: labels, their objective, and what is proved about them.

    Attributes:
        graph: The graph as it was given. That of `problem` may have other weights.
        problem: The program that `value`, `bound` and `status` refer to.
        clusters: The labels, in the order of the graph's nodes.
        value: The objective that these labels reach.
        solution: The run that proved `bound`, or None if no bound was sought. Its feasible point
            may be fractional, and so better than `clusters`.
        certified: Whether `clusters` are proved to be optimal.
        unstructured: Whether no clusters beyond chance were found. `clusters` are the components.
        profile: The resolutions that were compared, if one was chosen.
        evidence: How much better than chance the clusters are: the bits by which they shorten the
            graph's description. None from `judge`, program (2) and the correlation model, and where
            constraints changed the clusters.
        null_test: The comparison with rewired copies, if `evidence` was too weak to decide.
        weight_cap: The weight to which heavier edges were lowered in `problem`, if any were.
        cluster_names: What the clusters are called in the labels given to `judge`.
        fixed: The labels that were fixed, by node.
        seed: The seed of the search, which `at` uses again.
        remarks: Further sentences for `explain`.
        notes: The rules that were applied to the input.
    """

    graph: Graph
    problem: PartitionProblem | ClusteringProblem
    clusters: Clusters
    value: float
    solution: Solution | None
    certified: bool = False
    unstructured: bool = False
    profile: Profile = NO_PROFILE
    evidence: float | None = None
    null_test: NullTest | None = None
    weight_cap: float | None = None
    cluster_names: tuple[str, ...] = ()
    fixed: Mapping[Hashable, Hashable] = field(default_factory=dict)
    seed: int = 0
    remarks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> dict[Hashable, int]:
        """Each node's cluster, from 0 by falling size. Only program (2) has outliers, −1."""
        return dict(zip(self.graph.nodes, self.clusters.labels.tolist(), strict=True))

    @cached_property
    def fixed_labels(self) -> dict[int, Hashable]:
        """For each cluster that holds nodes with a fixed label, that label."""
        return dict(
            sorted({self.labels[node]: label for node, label in self.fixed.items()}.items())
        )

    @property
    def objective(self) -> str:
        """What `value` measures, in words: "modularity score at resolution 1.2"."""
        cap = "" if self.weight_cap is None else f" with weights capped at {self.weight_cap:.4g}"
        return self.problem.objective_name + cap

    @property
    def parameters(self) -> Mapping[str, float | str]:
        """What defines the objective, given or chosen, by name."""
        cap = {} if self.weight_cap is None else {"weight_cap": self.weight_cap}
        return {**self.problem.parameters, **cap}

    @property
    def n_clusters(self) -> int:
        return len(self.clusters.sizes)

    @property
    def program(self) -> str:
        """The name "nuclear" for program (2), which is minimised. Any other objective is "psd"."""
        return "psd" if self.problem.maximises else "nuclear"

    @property
    def bound(self) -> float:
        """The objective that no clustering can beat; infinite if none is proved."""
        if self.solution is None:
            return math.inf if self.problem.maximises else -math.inf
        return self.solution.bound

    @property
    def gap(self) -> float:
        """How far `value` can be from the best, as a share of the bound's size."""
        if self.certified:
            return 0.0
        lower, upper = sorted((self.value, self.bound))
        scale = self.problem.gap_scale(lower, upper)
        return (upper - lower) / scale if 0 < scale < math.inf else math.inf

    @cached_property
    def gap_at_stake(self) -> float | None:
        """`bound` less `value`, as a share of all that these labels lose.

        That loss is 1 less the modularity, or under the correlation model the weight that the
        labels disagree with. A low resolution flatters `gap`, and does not flatter this.
        None without a bound, and for program (2).
        """
        if not (self._is_proved and isinstance(self.problem, PartitionProblem)):
            return None
        lost, width = self.problem.ceiling - self.value, self.bound - self.value
        return 0.0 if self.certified or width <= 0 else width / max(lost, width)

    @property
    def status(self) -> Literal["certified", "bounded", "unproved", "unstructured"]:
        if self.unstructured:
            return "unstructured"
        if self.certified:
            return "certified"
        return "bounded" if math.isfinite(self.bound) else "unproved"

    @property
    def basis(self) -> str | None:
        """What the proof rests on."""
        return None if self.solution is None else self.solution.basis

    @property
    def failure_probability(self) -> float:
        """The chance that a random start misled the proof; 0 if none was used."""
        return 0.0 if self.solution is None else self.solution.failure_probability

    @cached_property
    def modularity(self) -> float:
        """The ordinary modularity, at resolution 1, of the graph as given. Outliers stand alone.

        Directions, self-loops and repeated edges count as in NetworkX and igraph, where the graph
        has kept them. A signed graph has no modularity, so this is NaN.
        """
        if self.graph.is_signed:
            return math.nan
        ordinary = PartitionProblem(self.graph, "modularity")
        return ordinary.objective(self.clusters) / (ordinary.total_weight or 1)

    @property
    def modularity_bound(self) -> float | None:
        """The `modularity` that no clustering can beat, if that is the objective; else None.

        Under constraints, this is about the clusterings that meet them.
        """
        ordinary = self.parameters == {"model": "modularity", "resolution": 1}
        return self.scaled_bound if ordinary and not self.unstructured else None

    @property
    def scaled_value(self) -> float | None:
        """`value` over the total weight: the modularity at the objective's own resolution.

        Under the model "barber" it is Barber's. None if the objective is not a modularity.
        """
        return self._scaled(self.value)

    @property
    def scaled_bound(self) -> float | None:
        """`bound` on the same scale."""
        return self._scaled(self.bound)

    def _scaled(self, score: float) -> float | None:
        if not isinstance(self.problem, PartitionProblem) or self.problem.model not in MODULARITIES:
            return None
        return score / (self.problem.total_weight or 1)

    @cached_property
    def firmness(self) -> Floats:
        """How firmly each node belongs, in the order of the graph's nodes.

        1 has no neighbour in another cluster, 0 would fit another as well, and below 0 better.
        """
        problem = self.problem
        if not isinstance(problem, PartitionProblem):
            problem = PartitionProblem(problem.graph, "modularity")
        return frozen(firmness(problem, self.clusters))

    @cached_property
    def _rows(self) -> list[ClusterRow]:
        return cluster_rows(self.graph, self.clusters.labels)

    def cluster_table(self) -> Any:
        """A pandas frame with each cluster's size, density, conductance and central nodes."""
        import pandas

        return pandas.DataFrame(self._rows, columns=ClusterRow._fields)

    @one_blas_thread
    def at(
        self, resolution: float, *, bound: bool | None = None, time_limit: float | None = None
    ) -> "ClusterResult":
        """Cluster again at another resolution, with the same model, weights, constraints and seed.

        Args:
            bound: Whether to prove anything; by default, unless this result is "unproved".
        """
        from graphcert.workflows.clustering.cluster import cluster_as_requested

        if not isinstance(self.problem, PartitionProblem):
            raise InputError("The program 'nuclear' has no resolution.")
        request = Request(
            model=self.problem.model,
            resolution=resolution,
            weight_cap=self.weight_cap,
            bound=self.status != "unproved" if bound is None else bound,
            seed=self.seed,
            deadline=Deadline(time_limit),
            constraints=self.problem.constraints,
            fixed=self.fixed,
        )
        other = cluster_as_requested(self.graph, request)
        return replace(other, profile=Profile(self.profile.levels))

    @property
    def _is_proved(self) -> bool:
        return self.status in ("certified", "bounded")

    def facts(self) -> Mapping[str, str]:
        return explanation.facts(self)

    def explain(self) -> str:
        return explanation.explanation(self)

    def groups(self) -> Sequence[Group]:
        return explanation.groups(self, self._rows)

    def to_sets(self) -> list[set[Hashable]]:
        """The clusters as sets of nodes, without the outliers."""
        sets: list[set[Hashable]] = [set() for _ in range(self.n_clusters)]
        for node, label in self.labels.items():
            if label != OUTLIER:
                sets[label].add(node)
        return sets

    def node_columns(self) -> Mapping[str, Sequence[Any]]:
        clusters = self.clusters.labels.tolist()
        if not self.fixed:
            return {"cluster": clusters}
        return {"cluster": clusters, "fixed_label": list(map(self.fixed_labels.get, clusters))}

    def frame_columns(self) -> Mapping[str, Sequence[Any]]:
        return {**self.node_columns(), "firmness": self.firmness.tolist()}

    def to_dict(self) -> dict[str, Any]:
        proved, other = self._is_proved, self.profile.alternative
        return {
            "status": self.status,
            "program": self.program,
            "objective": self.objective,
            "parameters": dict(self.parameters),
            "n_clusters": self.n_clusters,
            "value": self.value,
            "bound": self.bound if proved else None,
            "gap": self.gap if math.isfinite(self.gap) else None,
            "gap_at_stake": self.gap_at_stake,
            "modularity": None if self.graph.is_signed else self.modularity,
            "modularity_bound": self.modularity_bound if proved else None,
            "scaled_value": self.scaled_value,
            "scaled_bound": self.scaled_bound if proved else None,
            "evidence": self.evidence,
            "null_test": self.null_test and self.null_test._asdict(),
            "alternative": other and other._asdict(),
            "profile": [level._asdict() for level in self.profile],
            "clusters": [row._asdict() | {"central": list(row.central)} for row in self._rows],
            "fixed_labels": {str(k): str(label) for k, label in self.fixed_labels.items()},
            "basis": self.basis,
            "failure_probability": self.failure_probability,
            "explanation": self.explain(),
            "notes": list(self.notes),
            "labels": dict(self.labels),
        }

    def __repr__(self) -> str:
        if self.unstructured:
            return f"{type(self).__name__}(unstructured: no clusters beyond chance)"
        gap = f", gap {explanation.percent(self.gap)}" if self.status == "bounded" else ""
        return f"{type(self).__name__}({counted(self.n_clusters, 'cluster')}, {self.status}{gap})"
