"""What a search found: for each statement, the counts, the least margin and a counterexample."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from textwrap import fill
from typing import TYPE_CHECKING, Any

from graphcert._support.markup import card
from graphcert._support.text import text_table
from graphcert.files.write.output import strict_json
from graphcert.theory.claims import Outcome, Verdict
from graphcert.theory.instances.base import Coverage, Instance, call_text

if TYPE_CHECKING:
    from graphcert.theory.declaring import Statement

HEADER = ("Statement", "Source", "Outcome", "Met/tried", "Undecided", "Margin")
PAPERS = "The papers' claims"
SECTIONS = {
    "printed": PAPERS,
    "reconstructed": PAPERS,
    "ours": "Our own statements, which no paper makes",
    "conjecture": "Conjectures",
}


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """The search of one statement. It stops at the first counterexample.

    Attributes:
        counts: How many instances had each outcome.
        instance: The shrunk counterexample, or else the instance that held by the least margin.
        verdict: The verdict on that instance.
        coverage: What was searched to the end.
        arguments: The arguments of `check` for that instance, without those that do not matter.
    """

    statement: "Statement"
    counts: Counter[Outcome]
    instance: Instance | None
    verdict: Verdict | None
    coverage: Coverage
    arguments: dict[str, Any] | None

    @property
    def outcome(self) -> Outcome:
        """The outcome "holds" means that some instance held and none failed. That is no proof."""
        order: tuple[Outcome, ...] = ("fails", "holds", "undecided", "hypothesis not met")
        return next((outcome for outcome in order if self.counts[outcome]), "undecided")

    @property
    def tried(self) -> int:
        return self.counts.total()

    @property
    def met(self) -> int:
        """The instances that met the hypothesis and were decided."""
        return self.counts["holds"] + self.counts["fails"]

    @property
    def margin(self) -> float | None:
        return None if self.verdict is None else self.verdict.margin

    @property
    def counterexample(self) -> Instance | None:
        return self.instance if self.outcome == "fails" else None

    @property
    def unexpected(self) -> bool:
        """Whether it fails, although it was not known to be false."""
        return self.outcome == "fails" and not self.statement.known_false

    @property
    def summary(self) -> str:
        """The outcome in a few words, which say whether a failure was expected and why."""
        if not self.tried:
            return "not searched"
        if not self.statement.known_false:
            return "FAILS" if self.unexpected else self.outcome
        if self.outcome != "fails":
            return "expected failure not found"
        if erratum := self.statement.erratum:
            return f"{erratum.grade.removesuffix(' statement')} (erratum {erratum.number})"
        return "fails, as expected"

    def row(self) -> tuple[str, ...]:
        """The cells under `HEADER`."""
        return (
            self.statement.name,
            self.statement.source,
            self.summary,
            f"{self.met:,}/{self.tried:,}",
            str(self.counts["undecided"] or ""),
            "" if self.margin is None else f"{self.margin:.3g}",
        )

    def to_dict(self) -> dict[str, Any]:
        statement, verdict = self.statement, self.verdict
        arguments = dict(self.arguments) if self.arguments and self.outcome == "fails" else None
        if arguments and "graph" in arguments:
            # JSON turns the keys into text, so the neighbours must be text to name the same nodes.
            arguments["graph"] = {str(i): [*map(str, js)] for i, js in arguments["graph"].items()}
        frequency = None if verdict is None else verdict.frequency
        return {
            **{key: getattr(statement, key) for key in ("name", "text", "source", "known_false")},
            **{key: getattr(self, key) for key in ("outcome", "unexpected", "tried", "met")},
            "erratum": statement.erratum and statement.erratum._asdict(),
            "undecided": self.counts["undecided"],
            "margin": self.margin,
            "detail": None if verdict is None else verdict.detail,
            "frequency": frequency and frequency._asdict(),
            "over": statement.over.__name__,
            "coverage": self.coverage._asdict(),
            "counterexample": arguments,
        }

    def __repr__(self) -> str:
        undecided, is_ours = self.counts["undecided"], self.statement.source == "ours"
        lines = [
            f"{self.statement.name}: {self.summary}",
            self.statement.text,
            "This is our own statement; no paper makes it." if is_ours else "",
            f"{self.met:,} of {self.tried:,} instances met the hypothesis"
            + (f", and {undecided:,} more were undecided." if undecided else "."),
        ]
        if self.counterexample is None:
            lines.append(f"Searched: {self.coverage}.")
        if self.verdict is not None:
            title = "Least margin" if self.counterexample is None else "Counterexample"
            lines += [
                f"{title}: {call_text(self.statement.over, self.arguments or {})}",
                repr(self.verdict),
            ]
        if self.statement.erratum is not None:
            lines.append(fill(str(self.statement.erratum), 98, subsequent_indent="  "))
        return "\n  ".join(filter(None, lines))


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The findings of one search; `report["lemma_4_1"]` is one of them.

    Attributes:
        complete: False if a time limit or Ctrl-C cut the search short.
    """

    findings: tuple[Finding, ...]
    seed: int
    complete: bool

    @property
    def passed(self) -> bool:
        """No statement that was expected to hold has failed."""
        return not any(finding.unexpected for finding in self.findings)

    def __getitem__(self, name: str) -> Finding:
        return {finding.statement.name: finding for finding in self.findings}[name]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def to_json(self) -> str:
        head = {"passed": self.passed, "complete": self.complete, "seed": self.seed}
        return strict_json({**head, "findings": [finding.to_dict() for finding in self]})

    def coverage(self) -> dict[str, str]:
        """For each kind of instance, the furthest that any of its statements was searched."""
        by_reach = sorted(self, key=lambda f: (f.statement.over.__name__, f.coverage))
        kinds = groupby(by_reach, lambda finding: finding.statement.over.__name__)
        return {kind: str([*findings][-1].coverage) for kind, findings in kinds}

    def _sections(self) -> dict[str, list[tuple[str, ...]]]:
        """The rows of the table, with the papers' claims kept apart from the others."""
        sections: dict[str, list[tuple[str, ...]]] = {title: [] for title in SECTIONS.values()}
        for finding in self:
            sections[SECTIONS[finding.statement.source]].append(finding.row())
        return {title: rows for title, rows in sections.items() if rows}

    def _repr_html_(self) -> str:
        tables = (
            card(title, {}, rows=rows, header=HEADER) for title, rows in self._sections().items()
        )
        return "".join(tables) + card("Searched", self.coverage())

    def __repr__(self) -> str:
        sections = self._sections().items()
        return "\n\n".join(f"{title}\n\n{text_table([HEADER, *rows])}" for title, rows in sections)
