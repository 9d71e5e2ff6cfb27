"""What a proof file was found to prove, as fields and in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from graphcert._support.arrays import EPS
from graphcert._support.figures import at_least, at_most
from graphcert._support.markup import card
from graphcert._support.text import constraints_in_words, counted, quoted
from graphcert.programs import PROGRAMS

_DIGITS = 12


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict:
    """The outcome of `verify`. It is true if the proof holds; if not, it states only the graph.

    Attributes:
        reason: The step that failed.
        fingerprint: The SHA-256 of the graph's names, edges and weights, in any order.
        objective_fingerprint: That of a subgraph problem's signal or matrix C.
        directed: Whether the edges' directions count.
        must_link, cannot_link: The groups of nodes that share a cluster, and the pairs that do not,
            in all the clusterings that the proof speaks of.
        compared: How the proof matches the graph, the signal and the constraints that were given.
        lower, upper: The optimum of the program lies between them.
        tight: Whether the two ends were exactly equal before they were rounded outwards.
        labels: Each node's cluster, if the answer is a clustering.
        nodes: A connected set through the root, if the answer has one.
        conductance: What the proof's flow shows that set to have at least, to the nearest float.
        value: The objective of `labels` or the score of `nodes`, to the nearest float.
        total_weight: Under the two modularities, what divides an objective to give the modularity.
        optimal: Whether no clustering has a better objective than `labels`. If `parameters` has
            "max_clusters", that covers only those with at most so many clusters.
        failure_probability: Bounds the chance that a false proof passes; 0 without a random start.
    """

    valid: bool = False
    reason: str | None = None
    n_nodes: int
    n_edges: int
    directed: bool = False
    fingerprint: str
    objective_fingerprint: str | None = None
    compared: tuple[str, ...] = ()
    problem: str | None = None
    parameters: Mapping[str, float | str] = field(default_factory=dict)
    must_link: tuple[tuple[str | int, ...], ...] = ()
    cannot_link: tuple[tuple[str | int, str | int], ...] = ()
    lower: float | None = None
    upper: float | None = None
    tight: bool = False
    value: float | None = None
    total_weight: float | None = None
    optimal: bool = False
    arithmetic: str | None = None
    failure_probability: float = 0.0
    labels: Mapping[str | int, int] | None = None
    nodes: tuple[str | int, ...] | None = None
    conductance: float | None = None

    def __bool__(self) -> bool:
        return self.valid

    @property
    def _is_constrained(self) -> bool:
        return bool(self.must_link or self.cannot_link)

    def facts(self) -> Mapping[str, str]:
        """The headline figures, as text by label."""
        edges = counted(self.n_edges, "directed edge" if self.directed else "edge")
        facts = {
            "Proof": "verified" if self.valid else "FAILED",
            "Graph": f"{counted(self.n_nodes, 'node')}, {edges}",
            "Fingerprint": self.fingerprint,
        }
        if self.objective_fingerprint:
            facts["Signal or C"] = self.objective_fingerprint
        if self.problem:
            settings = (f"{name} = {value!r}" for name, value in self.parameters.items())
            facts["Problem"] = PROGRAMS[self.problem].title
            facts["Parameters"] = ", ".join(settings)
            if self._is_constrained:
                sizes = list(map(len, self.must_link))
                facts["Constraints"] = constraints_in_words(sizes, len(self.cannot_link))
            facts["Optimum"] = "[{}, {}]".format(*self._ends())
            if self.total_weight and self.value is not None:
                facts["Modularity"] = self._modularity(self.value, self.total_weight)
        return facts

    def _modularity(self, value: float, total: float) -> str:
        resolution = self.parameters["resolution"]
        reached = f"{value / total:.6g}" + f" at resolution {resolution:.6g}" * (resolution != 1)
        if self.optimal:
            return f"{reached}, the best"
        # The total and the quotient are each rounded once.
        bound = (self.upper or 0) / total
        return f"{reached}; the best is at most {at_least(bound + 2 * EPS * abs(bound), 6)}"

    def explain(self) -> str:
        """In plain words, what is proved, what is not, and what the proof rests on."""
        if not self.valid:
            return f"The proof fails: {self.reason}. Nothing is proved."
        basis = f"The check used {self.arithmetic}, and no solver."
        if self.failure_probability:
            basis += (
                " The steps began at fresh random vectors, so a false proof would pass with "
                f"probability at most {self.failure_probability:.0e}."
            )
        graph = self.compared or ("It is about the graph stored in the file.",)
        return " ".join([self._claim(), basis, *graph])

    def _claim(self) -> str:
        lower, upper = self._ends()
        program_name = "constrained program" if self._is_constrained else "program"
        bracket = f"the {program_name}'s optimum lies between {lower} and {upper}"
        if self.nodes is not None:
            conductance = (
                "Not checked: its conductance."
                if self.conductance is None
                else "A flow shows that it has that conductance, so the best such set scores "
                "between its score and the bound."
            )
            return (
                f"Proved: {bracket}, so no set through {quoted(self.parameters['root'])} with "
                f"conductance at least gamma scores above {upper}. The stored set of "
                f"{counted(len(self.nodes), 'node')} holds the root, is connected and scores "
                f"{self.value:.{_DIGITS}g}. {conductance}"
            )
        if self.labels is None:
            return f"Proved: {bracket}."
        program = PROGRAMS[str(self.problem)]
        objective, better = program.objective, program.better
        bound = lower if better == "lower" else upper
        clusters = counted(len(set(self.labels.values()) - {-1}), "cluster")
        reached = (
            f"Proved: the stored labels, with {clusters}, have {objective} {self.value:.{_DIGITS}g}"
        )
        rival = "clustering"
        if "max_clusters" in self.parameters:
            rival += f" into at most {counted(int(self.parameters['max_clusters']), 'cluster')}"
        rival += " that meets the stored constraints" * self._is_constrained
        if self.optimal:
            relaxed = ", nor has any other feasible Y" if self.tight else f"; {bracket}"
            ending = relaxed if program.is_convex else ""
            return f"{reached} and are exactly optimal. No {rival} has a {better} one{ending}."
        return (
            f"{reached}, and no {rival} has one {better} than {bound}. "
            "Not proved: that these labels are the best."
        )

    def _ends(self) -> tuple[str, str]:
        """Decimals that are rounded outwards, so that the printed bracket is proved too."""
        return at_most(self.lower or 0, _DIGITS), at_least(self.upper or 0, _DIGITS)

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, and the `explanation`."""
        named = {each.name: getattr(self, each.name) for each in fields(self)}
        return {**named, "explanation": self.explain()}

    def _repr_html_(self) -> str:
        return card("Verdict", self.facts(), self.explain())

    def __repr__(self) -> str:
        if not self.valid:
            return f"Verdict(failed: {self.reason})"
        claim = ", labels optimal" * self.optimal
        if "max_clusters" in self.parameters:
            claim += f" for at most {counted(int(self.parameters['max_clusters']), 'cluster')}"
        under = ", under constraints" * self._is_constrained
        return f"Verdict(verified, {self.facts()['Optimum']}{claim * self.optimal}{under})"
