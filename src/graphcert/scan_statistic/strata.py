"""Indirect standardisation: the cases that a node would have at the whole map's rates by stratum.

E_i = Σ_s P_is · (Σ_j O_js / Σ_j P_js), for populations P and cases O in the strata s.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Floats, Ints, group_sums
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed
from graphcert.graphs.graph import Graph
from graphcert.graphs.reader_names import reader_names

_TOTAL = re.compile(r"totals?|all( ages| races| sexes)?|both( sexes)?|persons")


class Records(NamedTuple):
    """A column of a long table: the node, the stratum and the number of each row."""

    nodes: Ints
    strata: list[tuple[str, ...]]
    numbers: Floats


def totals(records: Records, n: int) -> Floats:
    """The sum for each node; NaN if it has no row or a blank one."""
    sums = group_sums(records.nodes, records.numbers, n)
    return np.where(np.bincount(records.nodes, minlength=n) > 0, sums, np.nan)


def require_parts(records: Records, what: str) -> None:
    """Refuse a node's total that was copied into each of its rows, as a merge of tables does."""
    copies = np.bincount(records.nodes)
    distinct = np.unique(np.column_stack([records.nodes, np.nan_to_num(records.numbers)]), axis=0)
    # With equally many rows for every node, and no strata, the copies would do no harm.
    matters = np.ptp(copies[copies > 0]) > 0 or len(set(records.strata)) > 1
    is_copied = (copies > 1).sum() > 1 and len(distinct) == (copies > 0).sum()
    if is_copied and matters and np.ptp(distinct[:, 1]) > 0:
        raise InputError(
            f"Each node has the same {what} in all of its rows, so that looks like its total. "
            f"Give the {what} of each row's own stratum, or put it in a table of its own."
        )


def refuse_copied_rows(cases: Records, population: Records, graph: Graph) -> None:
    """Refuse a table in which a node and stratum recur only in exact copies of a row."""
    cells = list(zip(cases.nodes.tolist(), cases.strata, strict=True))
    numbers = np.nan_to_num([cases.numbers, population.numbers], nan=-1).T.tolist()
    rows = Counter(zip(cells, map(tuple, numbers), strict=True))
    copied = {node for ((node, _), (_, people)), count in rows.items() if count > 1 and people > 0}
    if copied and len(rows) == len(set(cells)):
        names = reader_names(graph, None)
        raise InputError(
            f"The table repeats whole rows for {listed([names[i] for i in sorted(copied)])}, which "
            "would count their cases and people twice. Drop the copies, or add them up."
        )


def standardised(
    cases: Records, population: Records, n: int
) -> tuple[Floats, Floats, Floats, list[str]]:
    """The cases, expected cases and population of each node, and the rules that were applied."""
    strata = sorted({*cases.strata, *population.strata})
    for levels in map(set, zip(*strata, strict=True)):
        if len(levels) > 1 and (total := sorted(filter(_TOTAL.fullmatch, levels))):
            raise InputError(f"The stratum {listed(total)} would count its cases twice; drop it.")
    if (cases.numbers < 0).any() or (population.numbers < 0).any():
        raise InputError("A count or a population is negative. Leave a missing value blank.")
    code = {stratum: k for k, stratum in enumerate(strata)}
    # A cell is a node and a stratum. Without a row it holds 0, and with a blank row it is unknown.
    keys = [
        each.nodes * len(strata) + np.array([code[stratum] for stratum in each.strata])
        for each in (cases, population)
    ]
    cells = np.union1d(*keys)
    O = group_sums(np.searchsorted(cells, keys[0]), cases.numbers, len(cells))
    P = group_sums(np.searchsorted(cells, keys[1]), population.numbers, len(cells))
    known, notes = ~np.isnan(O + P), []
    if any("" in stratum for stratum in strata):
        notes.append(
            "Some rows have a blank in a column of strata. It counts as a level of its own."
        )
    if not known.all():
        unknown = counted(int((~known).sum()), "blank cell")
        notes.append(f"Left out {unknown} of node and stratum, with both cases and population.")
    nodes, stratum = np.divmod(cells[known], len(strata))
    O, P = O[known], P[known]
    all_cases, all_people = (group_sums(stratum, each, len(strata)) for each in (O, P))
    if empty := [", ".join(strata[k]) for k in np.flatnonzero((all_cases > 0) & (all_people == 0))]:
        raise InputError(
            f"There are cases but no population in the strata {listed(empty)}. Both tables must "
            "spell the strata alike."
        )
    rates = all_cases / np.where(all_people > 0, all_people, 1)
    people = sparse.csr_array((P, (nodes, stratum)), shape=(n, len(strata)))
    blank = np.where(np.bincount(nodes, minlength=n) > 0, 0, np.nan)
    observed, residents = (group_sums(nodes, each, n) + blank for each in (O, P))
    return observed, people @ rates + blank, residents, notes
