"""The outcome of `check_solver`: a row for each instance, and one small counterexample."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphcert._support.markup import card
from graphcert._support.text import counted, text_table
from graphcert.testing.findings import Finding, Trial

if TYPE_CHECKING:
    import polars

_SUMMARY = ("Family", "Nodes", "Failed", "Worst error", "Worst violation", "Seconds", "Causes")
_MEASURED = ("objective", "error", "allowance", "violation", "dual_error")


@dataclass(frozen=True, repr=False)
class SolverReport:
    """The outcome of `check_solver`.

    Attributes:
        trials: The family of each instance and the run on it, from the smallest up.
        counterexample: The first failure, shrunk to as few nodes and edges as still show it.
        untried: The number of instances that were left out because the solver kept timing out.
    """

    trials: Sequence[tuple[str, Trial]]
    tol: float
    counterexample: Finding | None
    untried: int = 0

    @property
    def passed(self) -> bool:
        return self.counterexample is None

    @property
    def instances(self) -> int:
        """How many were tried."""
        return len(self.trials)

    @property
    def table(self) -> "polars.DataFrame":
        """The same as `rows`, as a Polars table."""
        import polars

        types = dict.fromkeys((*_MEASURED, "relative_error"), polars.Float64)
        return polars.from_dicts(self.rows(), schema_overrides=types, infer_schema_length=None)

    def rows(self) -> list[dict[str, Any]]:
        """For each instance its family, size and outcome, with the errors and the solver's time."""
        return [
            {
                "family": family,
                "nodes": trial.problem.graph.n_nodes,
                "edges": trial.problem.graph.n_edges,
                "outcome": trial.finding.cause if trial.finding else "passed",
                **{name: getattr(trial.grade, name, None) for name in _MEASURED},
                "relative_error": _relative_error(trial),
                "seconds": trial.seconds,
                "detail": trial.finding.detail if trial.finding else "",
            }
            for family, trial in self.trials
        ]

    def verdict(self) -> str:
        """Whether it passed, and on how many instances."""
        sizes = [trial.problem.graph.n_nodes for _, trial in self.trials]
        tried = f"{counted(self.instances, 'instance')} of up to {counted(max(sizes), 'node')}"
        if self.passed:
            return f"Passed: feasible and optimal to {self.tol:g} on {tried}."
        failed = sum(trial.finding is not None for _, trial in self.trials)
        rest = (
            f" It kept timing out, so {self.untried} more were not tried." if self.untried else ""
        )
        return f"Failed on {failed} of {tried}, at the tolerance {self.tol:g}.{rest}"

    def listing(self) -> str:
        """A line of text for each instance. Errors are relative, so that `tol` is their limit."""
        header = ("Family", "Nodes", "Edges", "Error", "Violation", "Dual error", "Seconds")
        lines = [
            (
                family,
                str(trial.problem.graph.n_nodes),
                str(trial.problem.graph.n_edges),
                _largest([_relative_error(trial)]),
                _largest([getattr(trial.grade, "violation", None)]),
                _largest([_relative_error(trial, "dual_error")]),
                f"{trial.seconds:.3f}",
                trial.finding.cause if trial.finding else "passed",
            )
            for family, trial in self.trials
        ]
        return _table([(*header, "Outcome"), *lines])

    def _by_family(self) -> list[Sequence[str]]:
        families = defaultdict(list)
        for family, trial in self.trials:
            families[family].append(trial)
        return [(family, *_summary(trials)) for family, trials in families.items()]

    def __repr__(self) -> str:
        if self.passed:
            return self.verdict()
        summary = _table([_SUMMARY, *self._by_family()])
        return f"{self.verdict()}\n\n{summary}\n\n{self.counterexample}"

    def _repr_html_(self) -> str:
        facts = {"Instances tried": self.instances, "Tolerance": f"{self.tol:g}"}
        if (found := self.counterexample) is None:
            text = "Each answer was feasible and optimal to the tolerance."
            return card("Passed", facts, text, self._by_family(), _SUMMARY)
        facts |= {"Problem": repr(found.problem), "Cause": f"{found.cause}: {found.detail}"}
        return card("Failed", facts, "", self._by_family(), _SUMMARY, found.snippet)


def _relative_error(trial: Trial, name: str = "error") -> float | None:
    error: float | None = getattr(trial.grade, name, None)
    if trial.grade is None or not error:
        return error
    return error / trial.grade.scale if trial.grade.scale else float("inf")


def _summary(trials: Sequence[Trial]) -> Sequence[str]:
    least, most = (trial.problem.graph.n_nodes for trial in (trials[0], trials[-1]))
    causes = Counter(trial.finding.cause for trial in trials if trial.finding)
    return (
        f"{least} to {most}" if least < most else str(most),
        f"{causes.total()} of {len(trials)}",
        _largest([_relative_error(trial) for trial in trials]),
        _largest([getattr(trial.grade, "violation", None) for trial in trials]),
        f"{sum(trial.seconds for trial in trials):.2f}",
        ", ".join(causes),
    )


def _largest(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None]
    return "-" if not known else f"{max(known):.1e}" if any(known) else "0"


def _table(rows: Sequence[Sequence[str]]) -> str:
    """A table as text, without the columns that hold nothing."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) != {"-"}]
    return text_table(list(zip(*columns, strict=True)))
