"""From the user's columns to a model: the rules for blanks, zeros, fractions and names."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Bools, Floats
from graphcert._support.errors import InputError, TooLargeError
from graphcert._support.text import counted, listed, quoted
from graphcert.graphs.align import NodeValues, node_numbers, with_named_nodes
from graphcert.graphs.graph import Graph
from graphcert.graphs.reader_names import reader_names
from graphcert.scan_statistic.models import Bernoulli, Gaussian, NullModel, Poisson

# The columns that each model takes. Without a named model, the first that fits is used.
FORMS = (
    ("poisson", {"cases", "population"}),
    ("poisson", {"cases", "expected"}),
    ("bernoulli", {"cases", "controls"}),
    ("bernoulli", {"cases", "population"}),
    ("bernoulli", {"cases"}),
    ("gaussian", {"values"}),
    ("gaussian", {"values", "population"}),
    ("gaussian", {"values", "variance"}),
    ("bernoulli", {"values"}),
)
# Whole numbers are exact floats up to here, and NumPy draws without replacement up to there.
LARGEST_TOTAL, MOST_TRIALS = 2.0**53, 10**9
LARGEST_NUMBER = 1e100


class Data(NamedTuple):
    """The graph with any nodes that only the columns name, its model, and the rules applied.

    Attributes:
        observed: The cases or values as given, with 0 for a blank.
        population: The people or trials at each node, if known.
    """

    graph: Graph
    model: NullModel
    notes: tuple[str, ...]
    observed: Floats
    population: Floats | None

    @property
    def sizes(self) -> Floats:
        """What a cap on a cluster's share counts: people, or else expected cases or nodes."""
        exposure = self.model.exposure
        if self.population is not None:
            return self.population * (exposure > 0)
        return np.sign(exposure) if isinstance(self.model, Gaussian) else exposure


def read_data(
    graph: Graph,
    columns: Mapping[str, NodeValues],
    name: str | None,
    population: Floats | None = None,
) -> Data:
    """Check the columns and choose their model.

    Args:
        population: The people behind the expected counts, if those were standardised here.
    """
    given = {what: column for what, column in columns.items() if column is not None}
    fitting = [model for model, form in FORMS if form == set(given) and name in (None, model)]
    if not fitting:
        raise InputError(
            "Give cases with population or expected (model poisson); cases with controls or "
            "population, or 0/1 cases alone (bernoulli); or values, alone or with population or "
            "variance (gaussian). "
            f"Got {' and '.join(given) or 'none of them'}{f' for model {name!r}' if name else ''}."
        )
    graph = with_named_nodes(graph, *given.values())
    numbers = {what: node_numbers(graph, given[what], what, np.nan) for what in given}
    table = _Table(graph, numbers)
    table.refuse_totals()
    table.clear_blanks()
    values = numbers.get("values")
    if "bernoulli" in fitting and values is not None and np.isin(values, (0, 1)).all():
        fitting = ["bernoulli"]
    readers = {"poisson": table.poisson, "bernoulli": table.bernoulli, "gaussian": table.gaussian}
    model = readers[fitting[0]]()
    if np.count_nonzero(model.exposure) < 2:
        raise InputError("A scan compares nodes, so at least two of them must have data.")
    if population is None:
        population = model.exposure if "controls" in given else numbers.get("population")
    else:
        population = np.nan_to_num(population)
        table.require_people(population)
    observed = numbers["cases" if values is None else "values"]
    return Data(graph, model, tuple(table.notes), observed, population)


@dataclass
class _Table:
    graph: Graph
    columns: dict[str, Floats]
    notes: list[str] = field(default_factory=list)
    blank: Bools = field(init=False)

    def refuse_totals(self) -> None:
        """Refuse a row of totals, which would be scanned as an island that holds half of all."""
        if "cases" not in self.columns or len(self.columns) < 2 or self.graph.n_edges < 2:
            return
        halves = [
            np.isclose(2 * x, np.nansum(x), rtol=1e-9, atol=0) & (x > 0)
            for x in self.columns.values()
        ]
        is_total = np.all(halves, axis=0)
        for i in np.flatnonzero(self.graph.degrees == 0).tolist():
            is_total[i] |= str(self.graph.nodes[i]).casefold() in ("total", "totals", "grand total")
        self._refuse(
            is_total & (self.graph.degrees == 0),
            "a row of totals stands",
            "It would count every case twice, so drop it.",
        )

    def clear_blanks(self) -> None:
        """Check every cell, and turn each row that has a blank into zeros."""
        for what, column in self.columns.items():
            if np.isnan(column).any():
                self._refuse_missed_names(np.isnan(column))
            self._refuse(np.abs(column) > LARGEST_NUMBER, f"{what} is infinite or too large")
            if what != "values":
                self._refuse(column < 0, f"{what} is negative", "Leave a missing value blank.")
        self.blank = np.isnan(sum(self.columns.values(), np.zeros(self.graph.n_nodes)))
        self._note(self.blank, "Blank or no data", "They count as unknown, not as zero.")
        for column in self.columns.values():
            column[self.blank] = 0

    def poisson(self) -> NullModel:
        what = "population" if "population" in self.columns else "expected"
        cases, exposure = self.columns["cases"], self.columns[what]
        self._refuse(
            (cases > 0) & (exposure == 0),
            f"there are cases but {what} is 0",
            "Correct it, or leave it blank to ignore the node.",
        )
        if what == "population":
            self.require_people(exposure)
        self._note((exposure == 0) & ~self.blank, f"Zero {what}", "They count as unknown.")
        self._note(
            cases % 1 != 0,
            "Fractional cases",
            "Weighted counts vary more than Poisson counts, which the default dispersion allows "
            "for and the classical p-value does not. Rates belong in values, with a population.",
        )
        total, expected = float(cases.sum()), float(exposure.sum())
        if total > LARGEST_TOTAL:
            raise TooLargeError(f"There are {total:.3g} cases; the limit is 2⁵³.")
        if what == "expected" and abs(total - expected) > 0.01 * total:
            self.notes.append(
                f"The expected counts sum to {expected:,.6g} and are scaled to the {total:,.10g} "
                "cases: the scan compares places with each other."
            )
        return Poisson(cases, exposure)

    def require_people(self, population: Floats) -> None:
        self._refuse(
            self.columns["cases"] > population,
            "there are more cases than people",
            "Are the columns swapped? If the population is in thousands, or a person can be a case "
            "many times, give it as expected instead: only its proportions count.",
        )

    def bernoulli(self) -> NullModel:
        (what, cases), *others = self.columns.items()
        if not others:
            self._refuse(
                ~np.isin(cases, (0, 1)),
                f"{what} is not 0 or 1",
                "Counts need a population, expected counts or controls.",
            )
            return Bernoulli(cases, np.where(self.blank, 0.0, 1.0))
        for what, column in self.columns.items():
            self._refuse(column % 1 != 0, f"{what} is not whole", "Trials are counted.")
        [(what, other)] = others
        trials = cases + other if what == "controls" else other
        self._refuse(cases > trials, "cases exceeds population")
        if trials.sum() >= MOST_TRIALS:
            raise TooLargeError(
                f"There are {trials.sum():,.0f} trials, and the Bernoulli model takes fewer than "
                f"{MOST_TRIALS:,}. Use the Poisson model, with the trials as population."
            )
        return Bernoulli(cases, trials)

    def gaussian(self) -> NullModel:
        precision = self.columns.get("population", np.where(self.blank, 0.0, 1.0))
        if (variance := self.columns.get("variance")) is not None:
            advice = "A rate of 0 is not certain: give its population instead, or leave it blank."
            self._refuse((variance == 0) & ~self.blank, "variance is 0", advice)
            precision = precision / np.where(self.blank, 1, np.maximum(variance, 1e-300))
        self._note((precision == 0) & ~self.blank, "Zero population", "They count as unknown.")
        self.columns["values"][precision == 0] = 0
        precision = precision / (precision.max() or 1)
        model = Gaussian(self.columns["values"] * precision, precision)
        if np.count_nonzero(precision) > 1:
            rule = "So that they mask no cluster, the scan uses the normal scores of the ranks."
            self._note(model.with_common_variance().extremes, "Extreme values", rule)
        return model

    def _refuse_missed_names(self, blank: Bools) -> None:
        """Refuse misspelled names, which would leave a node blank and add an isolated one."""
        lone = self.graph.degrees == 0
        islands = {_normalised(node): node for node in self._names(lone & ~blank)}
        unknown = self._names(blank & ~lone)
        if missed := [node for node in unknown if _normalised(node) in islands]:
            raise InputError(
                f"The data has {quoted(islands[_normalised(missed[0])])} where the graph has "
                f"{quoted(missed[0])}. Names differ only by leading zeros, spaces or case at "
                f"{counted(len(missed), 'node')}: {listed(missed)}. Write them alike, as text."
            )
        if islands and unknown and (blank | lone).all():
            raise InputError(
                f"No node with an edge has data. The graph names {listed(unknown, 3)}, "
                f"and the data names {listed(islands.values(), 3)}."
            )

    def _names(self, rows: Bools) -> list[Hashable]:
        return [self.graph.nodes[i] for i in np.flatnonzero(rows).tolist()]

    def _where(self, rows: Bools) -> str:
        names = self._names(rows)
        if isinstance(self.graph.nodes[0], int):
            # Row numbers tell a reader little, so a map's own names stand in their place.
            words = compress(reader_names(self.graph, None), rows)
            names = [
                node if word == str(node) else word for node, word in zip(names, words, strict=True)
            ]
        return f"at {counted(len(names), 'node')}: {listed(names)}."

    def _refuse(self, rows: Bools, fault: str, advice: str = "") -> None:
        if rows.any():
            raise InputError(f"In the data, {fault} {self._where(rows)} {advice}".rstrip())

    def _note(self, rows: Bools, subject: str, rule: str) -> None:
        if rows.any():
            self.notes.append(f"{subject} {self._where(rows)} {rule}")


def _normalised(name: Hashable) -> str:
    return re.sub(r"\s|\.0$", "", str(name)).casefold().lstrip("0")
