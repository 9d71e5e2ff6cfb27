"""The one registry of programs: for each, every piece of code that is particular to it.

Functions are named, not imported. So CVXPY and Numba load only for those who use them, and the
verifier can look up its own part without loading a solver.
"""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from graphcert._support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Program:
    """A program. Each piece of code is given as "module:name", for `load`.

    Attributes:
        variable: The matrix variable's symbol. Programs that share it can share points.
        title, objective: What a verdict calls the program and its objective.
        better: Which of two values of the objective is the better one.
        uses_edge_weights: Whether the weights of the edges are part of the problem.
        adds_self_loops: Whether its adjacency matrix A has ones on the diagonal.
        is_convex: If not, `check_solver` has no instances and no oracle for it.
        verifier: Checks a proof file's evidence in exact arithmetic.
        evidence: Yields the drafts of a result's proof file, strongest first.
        testing: The module that `check_solver` uses; see `graphcert.testing.programs`.
        oracle: The options of `solve` for the quickest conic solver on small instances.
        spectrum: Gives the matrix of a bracket whose eigenvalues are drawn, with their limits.
        checker: Turns a candidate into a `Bracket`.
        solvers: Generators of brackets, by the name that `solve` takes.
    """

    variable: str
    title: str
    objective: str
    better: Literal["lower", "higher"]
    uses_edge_weights: bool
    adds_self_loops: bool = False
    is_convex: bool = True
    verifier: str
    evidence: str
    testing: str = ""
    oracle: Mapping[str, Any] = field(default_factory=dict)
    spectrum: str
    checker: str
    solvers: Mapping[str, str]

    def solver_named(self, name: str) -> str:
        """The name as it stands in `solvers`."""
        if str(name).lower() not in self.solvers:
            raise InputError(
                f"No solver {name!r} for this program; choose {', '.join(self.solvers)}."
            )
        return str(name).lower()


# By `Problem.kind`.
PROGRAMS = {
    "clustering": Program(
        variable="Y",
        title="program (2), minimised",
        objective="cost",
        better="lower",
        uses_edge_weights=False,
        adds_self_loops=True,
        verifier="graphcert.proofs.verify.nuclear:check",
        evidence="graphcert.proofs.write.nuclear:drafts",
        testing="graphcert.testing.programs.nuclear",
        oracle={"solver": "scs"},
        spectrum="graphcert.pictures.spectra:nuclear",
        checker="graphcert.certificates.nuclear.checker:check",
        solvers={
            "alm": "graphcert.solvers.alm.nuclear:alm",
            "plain-alm": "graphcert.solvers.alm.plain:nuclear_alm",
            "algorithm-1": "graphcert.solvers.algorithm_1:as_printed",
            "algorithm-1-mended": "graphcert.solvers.algorithm_1:mended",
            "scs": "graphcert.formulations.nuclear:scs",
            "clarabel": "graphcert.formulations.nuclear:clarabel",
        },
    ),
    "best-clustering": Program(
        variable="Y",
        title="the best clustering under the cost of program (2), minimised",
        objective="cost",
        better="lower",
        uses_edge_weights=False,
        adds_self_loops=True,
        is_convex=False,
        verifier="graphcert.proofs.verify.nuclear:check",
        evidence="graphcert.proofs.write.nuclear:drafts",
        spectrum="graphcert.pictures.spectra:nuclear",
        checker="graphcert.certificates.nuclear.best_clustering:check",
        solvers={"closed-form": "graphcert.solvers.presolve.exact:best_clustering"},
    ),
    "partition": Program(
        variable="Y",
        title="the semidefinite tightening of graph partitioning, maximised",
        objective="objective ⟨B,Y⟩",
        better="higher",
        uses_edge_weights=True,
        verifier="graphcert.proofs.verify.partition:check",
        evidence="graphcert.proofs.write.partition:drafts",
        testing="graphcert.testing.programs.partition",
        oracle={"solver": "scs"},
        spectrum="graphcert.pictures.spectra:partition",
        checker="graphcert.certificates.partition.checker:check",
        solvers={
            "alm": "graphcert.solvers.alm.partition:alm",
            "plain-alm": "graphcert.solvers.alm.plain:partition_alm",
            "low-rank": "graphcert.solvers.low_rank:low_rank",
            "scs": "graphcert.formulations.partition:scs",
            "clarabel": "graphcert.formulations.partition:clarabel",
        },
    ),
    "best-partition": Program(
        variable="Y",
        title="the best partition of the graph, maximised",
        objective="objective ⟨B,Y⟩",
        better="higher",
        uses_edge_weights=True,
        is_convex=False,
        verifier="graphcert.proofs.verify.large:check",
        evidence="graphcert.proofs.write.large:drafts",
        spectrum="graphcert.pictures.spectra:best_partition",
        checker="graphcert.certificates.large.checker:check",
        solvers={
            "branch-and-cut": "graphcert.solvers.cuts.solver:branch_and_cut",
            "piecewise": "graphcert.solvers.piecewise:piecewise",
            "flows": "graphcert.solvers.piecewise:flows",
            "spectral": "graphcert.solvers.piecewise:spectral",
        },
    ),
    "subgraph": Program(
        variable="M",
        title="the connected subgraph SDP, maximised",
        objective="score",
        better="higher",
        uses_edge_weights=False,
        verifier="graphcert.proofs.verify.subgraph:check",
        evidence="graphcert.proofs.write.subgraph:drafts",
        testing="graphcert.testing.programs.subgraph",
        oracle={"solver": "clarabel", "form": "cone"},
        spectrum="graphcert.pictures.spectra:subgraph",
        checker="graphcert.certificates.subgraph.checker:check",
        solvers={
            "saddle": "graphcert.solvers.saddle:saddle",
            "mirror-descent": "graphcert.solvers.mirror_descent:mirror_descent",
            "plain-mirror-descent": "graphcert.solvers.mirror_descent.plain:mirror_descent",
            "scs": "graphcert.formulations.subgraph:scs",
            "clarabel": "graphcert.formulations.subgraph:clarabel",
        },
    ),
}
CONVEX_PROGRAMS = tuple(kind for kind, program in PROGRAMS.items() if program.is_convex)


def load(name: str) -> Any:
    """Import the object that the registry names."""
    return pkgutil.resolve_name(name)
