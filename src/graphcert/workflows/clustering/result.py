"""The clusters of a graph, the objective that they were chosen for, and what is proved."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from graphcert._support.arrays import Floats, frozen
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.figures import at_least, at_most
from graphcert._support.text import constraints_in_words, counted, listed
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.graph import Graph
from graphcert.problems.models import MODULARITIES
from graphcert.problems.pairs import Constraints
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.problem import Problem
from graphcert.problems.solution import Solution
from graphcert.solvers.selection.null_test import NullTest
from graphcert.solvers.selection.profile import NO_PROFILE, Profile
from graphcert.workflows.clustering.request import Request
from graphcert.workflows.clustering.summary import ClusterRow, cluster_rows, firmness
from graphcert.workflows.result import Group, Result

_NOT_THE_TRUTH = "A proof is about this objective, not about any true groups behind the graph."


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ClusterResult(Result):
    """The answer of `cluster`, under program (2) or its semidefinite tightening.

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
    problem: Problem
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
        """Which program: "psd" is maximised, and "nuclear", program (2), is minimised."""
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
        lost, open_share = self.problem.ceiling - self.value, max(self.bound - self.value, 0)
        return 0.0 if self.certified or not open_share else open_share / max(lost, open_share)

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

    @property
    def _constraints(self) -> Constraints:
        return getattr(self.problem, "constraints", Constraints())

    @cached_property
    def firmness(self) -> Floats:
        """How firmly each node belongs, in the order of the graph's nodes.

        1 has no neighbour in another cluster, 0 would fit another as well, and below 0 better.
        """
        own = isinstance(self.problem, PartitionProblem)
        problem = self.problem if own else PartitionProblem(self.problem.graph, "modularity")
        assert isinstance(problem, PartitionProblem)
        return frozen(firmness(problem, self.clusters))

    @cached_property
    def _rows(self) -> list[ClusterRow]:
        return cluster_rows(self.graph, self.clusters)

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
        )
        other = cluster_as_requested(self.graph, request)
        return replace(other, profile=Profile(self.profile.levels), fixed=self.fixed)

    @property
    def _is_proved(self) -> bool:
        return self.status in ("certified", "bounded")

    @property
    def _shown_bound(self) -> str:
        return at_least(self.bound) if self.problem.maximises else at_most(self.bound)

    @property
    def _shown_gap(self) -> str:
        return f"{at_least(100 * self.gap, 3)}%"

    @property
    def _shown_gap_at_stake(self) -> str:
        return f"{at_least(100 * (self.gap_at_stake or 0), 3)}%"

    def facts(self) -> Mapping[str, str]:
        count = "none beyond chance" if self.unstructured else f"{self.n_clusters:,}"
        facts = {"Status": self.status, "Clusters": count}
        if outliers := np.count_nonzero(self.clusters.labels == OUTLIER):
            facts["Outliers"] = f"{outliers:,}"
        if self._constraints:
            sizes = np.bincount(self._constraints.groups(self.graph.n_nodes))
            n_apart = 0 if self._constraints.apart is None else len(self._constraints.apart)
            facts["Constraints"] = constraints_in_words(sizes[sizes > 1].tolist(), n_apart)
        if not (self.unstructured or self.graph.is_signed):
            facts["Modularity"] = self._shown_modularity()
        if against_chance := self._against_chance():
            facts["Against chance"] = against_chance
        if other := self.profile.alternative:
            facts["Also good"] = f"{other.clusters:,} clusters, at resolution {other.resolution:g}"
        if self.unstructured:
            return facts
        facts |= {"Objective": self.objective, "Value": f"{self.value:.9g}"}
        if self.scaled_value is not None and self.modularity_bound is None:
            facts["Value"] += f", or {self.scaled_value:z.4f} as a modularity under this objective"
        if self._is_proved:
            facts |= {"Bound": self._shown_bound, "Gap": self._shown_gap}
        if self.status == "bounded" and self.gap_at_stake is not None:
            facts["Gap at stake"] = self._shown_gap_at_stake
        return facts

    def _shown_modularity(self) -> str:
        shown = f"{self.modularity:z.4f}"
        if self.modularity_bound is None:
            return f"{shown} (the ordinary one, at resolution 1)"
        if self.status == "bounded":
            return f"{shown}, and at best {at_least(self.modularity_bound, 4)}"
        return shown

    def _against_chance(self) -> str:
        if test := self.null_test:
            return (
                f"a search reaches modularity {test.modularity:z.3f} here, and {test.mean:z.3f} ± "
                f"{test.deviation:.3f} on {test.copies} rewired copies"
            )
        if self.evidence is None or self.unstructured:
            return ""
        if self.evidence < 1:
            return "the clusters do not shorten the graph's description"
        bits = counted(round(self.evidence), "bit")
        return f"{bits} of evidence: the clusters shorten the graph's description by that much"

    def explain(self) -> str:
        sentences = [self._claim(), self._verdict(), self._basis(), *self.remarks, self._levels()]
        sentences += [self._model_in_words(), self._simplifications()]
        return " ".join(filter(None, [*sentences, _NOT_THE_TRUTH if self.solution else ""]))

    def _model_in_words(self) -> str:
        """What the less usual objectives count."""
        model = self.parameters.get("model")
        if model == "barber":
            return (
                "The graph is two-mode, so the objective is Barber's modularity, which expects "
                "edges only between the sides; the model 'modularity' is the ordinary one."
            )
        if model != "correlation":
            return ""
        counts = "The score adds up the weights inside clusters, each pair in both orders"
        if self.parameters["resolution"]:
            return f"{counts}, less the threshold for each."
        return f"{counts}." + (not self.graph.is_signed) * (
            " No weight is negative, so it takes a threshold to part connected nodes."
        )

    def _simplifications(self) -> str:
        notes = self.problem.graph.simplifications
        if self.parameters.get("model") == "correlation":
            # No self-loop counts there, and every correlation matrix has them.
            notes = tuple(note for note in notes if "self-loop" not in note)
        if not notes:
            return ""
        sentences = ["The graph was simplified first.", *notes]
        if self.problem.maximises and any("loop" in note or "Merged" in note for note in notes):
            sentences.append("The option `multigraph` makes self-loops and repeated edges count.")
        return " ".join(sentences)

    def _levels(self) -> str:
        if (other := self.profile.alternative) is None:
            return ""
        model = " of the planted model" * (self.parameters["model"] == "planted")
        return (
            f"The graph has a second level that is also good: resolution {other.resolution:g}"
            f"{model} gives {other.clusters:,} clusters."
        )

    def _claim(self) -> str:
        if self.unstructured:
            return (
                "No clusters were found that chance does not explain, so each component is left "
                "whole. Nothing is proved. To divide the graph anyway, give a resolution or a "
                "number of clusters."
            )
        better = "higher" if self.problem.maximises else "lower"
        most = getattr(self.solution and self.solution.problem, "max_clusters", None)
        rivals = "clustering" + (f" into at most {counted(most, 'cluster')}" if most else "")
        rivals += " that meets the constraints" * bool(self._constraints)
        if self.certified:
            return f"Proved: no {rivals} has a {better} {self.objective}."
        if self.status == "unproved":
            return f"No bound is proved on the {self.objective}."
        return (
            f"Proved: no {rivals} has a {self.objective} {better} than {self._shown_bound}, "
            f"so these labels are within {self._shown_gap} of the best."
        )

    def _verdict(self) -> str:
        if self.status != "bounded":
            return ""
        at_stake = f"The gap is {self._shown_gap_at_stake} of all that they lose. "
        return at_stake * (self.gap_at_stake is not None) + (
            "Not proved: that they are the best. They may be, since the bound covers fractional "
            "clusterings too."
        )

    def _basis(self) -> str:
        if not self._is_proved:
            return ""
        chance = self.failure_probability
        risk = f"; the chance that the start misled it is at most {chance:.0e}" if chance else ""
        return f"The proof rests on {self.basis}{risk}."

    def groups(self) -> Sequence[Group]:
        members: dict[int, list[Hashable]] = {}
        for node, label in self.labels.items():
            members.setdefault(label, []).append(node)
        return [
            Group(
                self._title(label),
                counted(len(members[label]), "node") + self._shown_row(label),
                members[label],
            )
            for label in sorted(members, key=lambda label: (label == OUTLIER, label))
        ]

    def _title(self, label: int) -> str:
        if label == OUTLIER:
            return "Outliers"
        given = self.cluster_names[label] if self.cluster_names else str(label)
        title = f"{'Component' if self.unstructured else 'Cluster'} {label}"
        if label in self.fixed_labels:
            return f"{title} (fixed as {self.fixed_labels[label]})"
        return title if given == str(label) else f"{title} (labelled {given})"

    def _shown_row(self, label: int) -> str:
        # In a smaller cluster every node would be listed as central.
        if label == OUTLIER or (row := self._rows[label]).size <= len(row.central):
            return ""
        return (
            f", density {row.density:.2g}, conductance {row.conductance:.2g}, "
            f"around {listed(row.central)}"
        )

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
        gap = f", gap {self._shown_gap}" if self.status == "bounded" else ""
        return f"{type(self).__name__}({counted(self.n_clusters, 'cluster')}, {self.status}{gap})"
