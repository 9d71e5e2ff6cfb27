"""What the columns of an edge table mean, in a file or in a data frame."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted

# A column by its name, or by its number from 1.
Column: TypeAlias = str | int
# For weights, None means the usual column or attribute if there is one, and False means none.
Weight: TypeAlias = Column | bool | None

_ENDS = [
    pair.split("/")
    for pair in [
        "source/target",
        "from/to",
        "src/dst",
        "src/dest",
        "src/tgt",
        "src/trg",
        "source/destination",
        "source/dest",
        "origin/destination",
        "origin/dest",
        "focal/neighbor",
        "node/neighbor",
        "node/neighbour",
        "start/end",
        "sender/receiver",
        "sender/recipient",
        "head/tail",
        "parent/child",
        "citing/cited",
        "ego/alter",
        "node1/node2",
        "nodea/nodeb",
        "vertex1/vertex2",
        "id1/id2",
        "source/sink",
        "follower/followee",
        "caller/callee",
        "source/cible",
        "origen/destino",
        "quelle/ziel",
        "von/nach",
        "u/v",
        "i/j",
        "v1/v2",
    ]
]
_WEIGHTS = ("weight", "weights", "edgeweight", "gewicht", "w")
# Such a column holds the weights if no other does and it has negative ones, however written.
_SIGNED_WEIGHTS = ("sign", "correlation", "corr", "cor")
_NEGATIVE = re.compile(r"(?i)[-−(]|neg|.*\d-$")
# The header that pandas, R or a spreadsheet gives to a column of row numbers.
_ROW_NUMBERS = ("", "unnamed0")
_NODE_TABLES = [["node", value] for value in ("label", "cluster", "community", "value", "score")]

# Source, target, weight and time, as in KONECT's files. More columns of bare numbers are a matrix.
WIDEST_BARE_EDGES = 4


class EdgeColumns(NamedTuple):
    """The positions of the columns, and what the user should know about the choice."""

    source: int
    target: int
    weight: int | None
    notes: tuple[str, ...]


def word(name: object) -> str:
    """A column's name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def find_column(names: Sequence[Any], wanted: Column) -> int:
    """The position of a column: by its exact name, else in any letter case, else by number."""
    for form in (str, lambda name: str(name).strip().casefold(), word):
        found = [k for k, name in enumerate(names) if form(name) == form(wanted) != ""]
        if len(found) > 1:
            raise InputError(f"Several columns are named {quoted(wanted)}; give a number from 1.")
        if found:
            return found[0]
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(f"There is no column {quoted(wanted)}; the columns are {listed(names, 20)}.")


def named_ends(names: Sequence[Any]) -> tuple[int, int] | None:
    """The columns whose names say that they are the two ends, such as From and To."""
    words = [re.sub(r"(?<=..)(node|vertex)?(id|name)?$", "", word(name), count=1) for name in names]
    for source, target in _ENDS:
        # V1 and V2 are no ends where the series goes on, as over a matrix that R wrote.
        serial = target.endswith("2") and f"{target[:-1]}3" in words
        # Nor are i and j within a run of the alphabet.
        serial = serial or (len(source) == 1 and {chr(ord(source) - k) for k in (1, 2)} <= {*words})
        if source in words and target in words and not serial:
            return words.index(source), words.index(target)
    return None


def twin_ends(names: Sequence[Any]) -> tuple[int, int] | None:
    """The first two columns named alike but for a last 1 and 2, or a and b: gene1 and gene2."""
    words = [word(name) for name in names]
    for k, name in enumerate(words):
        twin = name[:-1] + {"1": "2", "a": "b"}.get(name[-1:], "?")
        if not name.isdecimal() and twin in words:
            return k, words.index(twin)
    return None


def names_weight(name: object) -> bool:
    return word(name) in _WEIGHTS


def names_weighted_edges(names: Sequence[Any]) -> bool:
    """Whether a short header has ends and a weight. The whole alphabet has u, v and w too."""
    short = len(names) <= 2 * WIDEST_BARE_EDGES
    return short and named_ends(names) is not None and any(map(names_weight, names))


def weight_attribute(attributes: Iterable[Any], weight: Weight) -> Any:
    """The edge attribute that holds the weights, or None."""
    keys = list(attributes)
    if weight is False:
        return None
    if weight is None or weight is True:
        return next((key for key in keys if names_weight(key) and key != "w"), None)
    try:
        return keys[find_column(keys, weight)]
    except InputError:
        raise InputError(
            f"The edges have no attribute {quoted(weight)}; they have {listed(keys) or 'none'}."
        ) from None


def edge_columns(
    names: Sequence[Any],
    values: Callable[[int], Sequence[Any]],
    source: Column | None,
    target: Column | None,
    weight: Weight,
) -> EdgeColumns:
    """Tell the columns apart by the options, then by their names, then by their `values`."""
    if (source is None) != (target is None):
        raise InputError("Name both the source and the target column, or neither.")
    if len(names) < 2:
        raise InputError(f"Edges need two columns, but the columns are [{listed(names)}].")
    usual = next((k for k, name in enumerate(names) if names_weight(name)), None)
    w = usual if weight is None or isinstance(weight, bool) else find_column(names, weight)
    notes = []
    if source is not None and target is not None:
        s, t = find_column(names, source), find_column(names, target)
    elif ends := named_ends(names):
        s, t = ends
    else:
        s, t = _unnamed_ends(names, values, w)
        if len(names) > 2:
            notes.append(f"Took the columns {quoted(names[s])} and {quoted(names[t])} as the ends.")
    if s == t or (w in (s, t) and w != usual):
        raise InputError("The source, the target and the weight must be different columns.")
    if weight is False or w in (s, t):
        return EdgeColumns(s, t, None, tuple(notes))
    if w is None and (w := _signed_column(names, values, (s, t))) is not None:
        notes.append(f"Took the column {quoted(names[w])} as the weights.")
    unused = [name for k, name in enumerate(names) if k not in (s, t) and not _is_blank(name)]
    if w is None and unused:
        notes.append(f"Every edge has the weight 1; --weight can choose among {listed(unused)}.")
    return EdgeColumns(s, t, w, tuple(notes))


def _signed_column(
    names: Sequence[Any], values: Callable[[int], Sequence[Any]], ends: tuple[int, int]
) -> int | None:
    """Without it, enemies would be clustered as friends."""
    named = [k for k, name in enumerate(names) if k not in ends and word(name) in _SIGNED_WEIGHTS]
    return next((k for k in named if any(_NEGATIVE.match(str(x)) for x in values(k))), None)


def _is_blank(name: object) -> bool:
    return word(name) in _ROW_NUMBERS


def _unnamed_ends(
    names: Sequence[Any], values: Callable[[int], Sequence[Any]], weight: int | None
) -> tuple[int, int]:
    free = [k for k in range(len(names)) if k != weight]
    if len(free) > 2 and _is_blank(names[free[0]]):
        del free[0]
    if len(free) == 2 and [word(names[k]) for k in free] not in _NODE_TABLES:
        return free[0], free[1]
    if len(free) > 2:
        if (twins := twin_ends(names)) and twins[0] in free[:2]:
            return twins
        first, second = values(free[0]), values(free[1])
        # The ends of edges recur, within a column and across the two; row numbers do neither.
        if len(set(first)) < len(first) and not set(first).isdisjoint(second):
            return free[0], free[1]
        if ends := _sharing_names({k: values(k) for k in free}):
            return ends
    raise InputError(
        f"Cannot tell which of the columns {listed(names, 20)} hold the ends of the edges. "
        "Name them with --source and --target (in Python, source= and target=)."
    )


def _sharing_names(columns: dict[int, Sequence[Any]]) -> tuple[int, int] | None:
    """The only two columns with words in common, as in "date, caller, callee" or "A binds B".

    Another column with more words would make these two mere traits, such as countries.
    """
    words = {
        k: {cell for cell in column if isinstance(cell, str) and cell[:1].isalpha()}
        for k, column in columns.items()
    }
    pairs = [(s, t) for s, t in combinations(words, 2) if len(words[s] & words[t]) > 1]
    if len(pairs) != 1:
        return None
    s, t = pairs[0]
    nodes = len(words[s] | words[t])
    others = [len(words[k]) for k in words if k not in (s, t)]
    return (s, t) if max(others) < nodes else None
