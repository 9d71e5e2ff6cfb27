"""A `ClusterResult` in words: its headline figures, what is proved, and its clusters' titles."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphcert._support.figures import at_least, at_most
from graphcert._support.text import constraints_in_words, counted, listed
from graphcert.graphs.align import OUTLIER
from graphcert.graphs.cluster_rows import ClusterRow
from graphcert.workflows.result import Group

if TYPE_CHECKING:
    from graphcert.workflows.clustering.result import ClusterResult

UNSTRUCTURED = (
    "No clusters were found that chance does not explain, so each component is left whole. "
    "Nothing is proved. To divide the graph anyway, give a resolution or a number of clusters."
)
NOT_THE_TRUTH = "A proof is about this objective, not about any true groups behind the graph."


def percent(gap: float) -> str:
    """A gap, rounded up."""
    return f"{at_least(100 * gap, 3)}%"


def facts(result: "ClusterResult") -> dict[str, str]:
    """The headline figures."""
    count = "none beyond chance" if result.unstructured else f"{result.n_clusters:,}"
    shown = {"Status": result.status, "Clusters": count}
    if outliers := np.count_nonzero(result.clusters.labels == OUTLIER):
        shown["Outliers"] = f"{outliers:,}"
    if constraints := result.problem.constraints:
        sizes = np.bincount(constraints.groups(result.graph.n_nodes))
        n_apart = 0 if constraints.apart is None else len(constraints.apart)
        shown["Constraints"] = constraints_in_words(sizes[sizes > 1].tolist(), n_apart)
    if not (result.unstructured or result.graph.is_signed):
        shown["Modularity"] = _modularity(result)
    if against_chance := _against_chance(result):
        shown["Against chance"] = against_chance
    if other := result.profile.alternative:
        shown["Also good"] = f"{other.clusters:,} clusters, at resolution {other.resolution:g}"
    if result.unstructured:
        return shown
    shown |= {"Objective": result.objective, "Value": f"{result.value:.9g}"}
    if result.scaled_value is not None and result.modularity_bound is None:
        shown["Value"] += f", or {result.scaled_value:z.4f} as a modularity under this objective"
    if result.status != "unproved":
        shown |= {"Bound": _bound(result), "Gap": percent(result.gap)}
    if result.status == "bounded" and result.gap_at_stake is not None:
        shown["Gap at stake"] = percent(result.gap_at_stake)
    elif result.status == "bounded" and not _gap_is_a_share_of_the_objective(result):
        shown["Gap"] += " of what the labels save over having no clusters"
    return shown


def _bound(result: "ClusterResult") -> str:
    if result.certified:
        # Rounded outwards, it would seem to leave a gap.
        return "equal to the value"
    return at_least(result.bound) if result.problem.maximises else at_most(result.bound)


def _modularity(result: "ClusterResult") -> str:
    shown = f"{result.modularity:z.4f}"
    if result.modularity_bound is None:
        return f"{shown} (the ordinary one, at resolution 1)"
    if result.status == "bounded":
        return f"{shown}, and at best {at_least(result.modularity_bound, 4)}"
    return shown


def _against_chance(result: "ClusterResult") -> str:
    if test := result.null_test:
        return (
            f"a search reaches modularity {test.modularity:z.3f} here, and {test.mean:z.3f} ± "
            f"{test.deviation:.3f} on {test.copies} rewired copies"
        )
    if result.evidence is None or result.unstructured:
        return ""
    if result.evidence < 1:
        return "undecided: the clusters do not shorten the graph's description"
    bits = counted(round(result.evidence), "bit")
    return f"{bits} of evidence: the clusters shorten the graph's description by that much"


def explanation(result: "ClusterResult", verdict: str = "") -> str:
    """What is proved and what is not.

    Args:
        verdict: What is known about whether the labels are the best, beyond their own status.
    """
    sentences = [
        _claim(result),
        verdict or _left_open(result),
        _basis(result),
        *result.remarks,
        _second_level(result),
        _unusual_model(result),
        _simplifications(result),
        NOT_THE_TRUTH if result.solution else "",
    ]
    return " ".join(filter(None, sentences))


def _claim(result: "ClusterResult") -> str:
    if result.unstructured:
        return UNSTRUCTURED
    if result.solution is None or result.status == "unproved":
        return f"No bound is proved on the {result.objective}."
    better, rivals = "higher" if result.problem.maximises else "lower", "clustering"
    if most := result.solution.problem.parameters.get("max_clusters"):
        rivals += f" into at most {counted(most, 'cluster')}"
    if result.problem.constraints:
        rivals += " that meets the constraints"
    if result.certified:
        return f"Proved: no {rivals} has a {better} {result.objective}."
    bound = _bound(result)
    if result.scaled_bound is not None:
        bound += f" (as a modularity, {at_least(result.scaled_bound, 6)})"
    distance = at_least(abs(result.bound - result.value), 3)
    if _gap_is_a_share_of_the_objective(result):
        distance = percent(result.gap)
    return (
        f"Proved: no {rivals} has a {result.objective} {better} than {bound}, "
        f"so these labels are within {distance} of the best."
    )


def _gap_is_a_share_of_the_objective(result: "ClusterResult") -> bool:
    """It is not for a score near or below 0, nor for a cost near that of having no clusters."""
    lower, upper = sorted((result.value, result.bound))
    return lower >= 0 and result.problem.gap_scale(lower, upper) == upper


def _left_open(result: "ClusterResult") -> str:
    if result.status != "bounded":
        return ""
    text = (
        "Not proved: that they are the best. They may be, since the bound covers fractional "
        "clusterings too."
    )
    if result.gap_at_stake is None:
        return text
    return f"The gap is {percent(result.gap_at_stake)} of all that they lose. {text}"


def _basis(result: "ClusterResult") -> str:
    if result.status not in ("certified", "bounded"):
        return ""
    chance = result.failure_probability
    risk = f"; the chance that the start misled it is at most {chance:.0e}" if chance else ""
    return f"The proof rests on {result.basis}{risk}."


def _second_level(result: "ClusterResult") -> str:
    if (other := result.profile.alternative) is None:
        return ""
    model = " of the planted model" if result.parameters["model"] == "planted" else ""
    return (
        f"The graph has a second level that is also good: resolution {other.resolution:g}"
        f"{model} gives {other.clusters:,} clusters."
    )


def _unusual_model(result: "ClusterResult") -> str:
    """What the less usual objectives count."""
    model = result.parameters.get("model")
    if model == "barber":
        return (
            "The graph is two-mode, so the objective is Barber's modularity, which expects "
            "edges only between the sides; the model 'modularity' is the ordinary one."
        )
    if model != "correlation":
        return ""
    counts = "The score adds up the weights inside clusters, each pair in both orders"
    if result.parameters["resolution"]:
        return f"{counts}, less the threshold for each."
    if result.graph.is_signed:
        return f"{counts}."
    return f"{counts}. No weight is negative, so it takes a threshold to part connected nodes."


def _simplifications(result: "ClusterResult") -> str:
    notes = result.problem.graph.simplifications
    if result.parameters.get("model") == "correlation":
        # No self-loop counts there, and every correlation matrix has them.
        notes = tuple(note for note in notes if "self-loop" not in note)
    if not notes:
        return ""
    sentences = ["The graph was simplified first.", *notes]
    if result.problem.maximises and any("loop" in note or "Merged" in note for note in notes):
        sentences.append("The option `multigraph` makes self-loops and repeated edges count.")
    return " ".join(sentences)


def groups(result: "ClusterResult", rows: Sequence[ClusterRow]) -> list[Group]:
    """Each cluster with its title and figures, and then the outliers."""
    members: list[list[Hashable]] = [[] for _ in range(len(rows) + 1)]
    for node, label in result.labels.items():
        members[label].append(node)
    shown = [
        Group(_title(result, row.cluster), _figures(row), members[row.cluster]) for row in rows
    ]
    if outliers := members[OUTLIER]:
        shown.append(Group("Outliers", counted(len(outliers), "node"), outliers))
    return shown


def _title(result: "ClusterResult", label: int) -> str:
    title = f"{'Component' if result.unstructured else 'Cluster'} {label}"
    if label in result.fixed_labels:
        return f"{title} (fixed as {result.fixed_labels[label]})"
    given = result.cluster_names[label] if result.cluster_names else str(label)
    return title if given == str(label) else f"{title} (labelled {given})"


def _figures(row: ClusterRow) -> str:
    size = counted(row.size, "node")
    if row.size <= len(row.central):
        # Every node would be listed as central.
        return size
    return (
        f"{size}, density {row.density:.2g}, conductance {row.conductance:.2g}, "
        f"around {listed(row.central)}"
    )
