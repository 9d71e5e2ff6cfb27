"""The lines of NetworkX's `write_edgelist`, "u v {'weight': 2}", with any delimiter.

Its own reader must be told the delimiter, and fails on what it writes for NumPy's numbers.
"""

import ast
import re
from contextlib import suppress
from typing import Any

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert._support.text import counted, quoted
from graphcert.files.read.attributed import Attributes, edge_weights
from graphcert.files.read.delimited import named_separator
from graphcert.files.read.grid import encode
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.words import misshapen
from graphcert.graphs.columns import Weight
from graphcert.graphs.frames import polars_codes
from graphcert.graphs.graph import Graph
from graphcert.graphs.two_mode import from_columns

# A plain number as the weight, after the dict's opening and outside any dict within it.
_WEIGHT = r"^(?:[^{]*, ')?weight': (?:np\.\w+\()?([-+.0-9e]+)\)?[,}]"
# The lines that show the delimiter.
_SAMPLE = 1000


def dict_lines(file: File, options: Options) -> Graph:
    import polars as pl

    lines = pl.Series([file.text]).str.split("\n").explode().str.strip_chars_end()
    lines = lines.filter(lines != "")
    closed = lines.str.ends_with("}")
    comment = lines.str.starts_with("#") & (~closed | bool(options.comments))
    if (odd := lines.filter(~closed & ~comment)).len():
        raise misshapen(odd[0], "node node {...}")
    if comment.all():
        raise InputError("It has no edges.")
    skipped = int(comment.slice(comment.arg_min() or 0).sum())
    before, dicts = lines.filter(~comment).str.splitn("{'", 2).struct.unnest()
    pairs = before.str.strip_suffix("{}")
    sep = options.separator
    delimiter = named_separator(sep) if sep else _delimiter(pairs[:_SAMPLE].to_list())
    sources, targets, rest = pairs.str.splitn(delimiter, 3).struct.unnest()
    if (odd := pairs.filter(rest.ne_missing("") | (sources == "") | (targets == ""))).len():
        raise InputError(
            f"It is ambiguous where {quoted(odd[0].strip())} parts into two names. Write it with a "
            "delimiter that no name holds, such as a tab."
        )
    spellings, ends = polars_codes(sources, targets)
    known: dict[str, int] = {}
    i, j = encode(map(str, spellings), known)[ends].reshape(2, -1)
    for name in sorted(known) if options.comments is None else ():
        if name.startswith("#") and name[1:].strip() in known:
            raise InputError(
                f"The lines of {quoted(name)} may be edges or comments. Say which with "
                "--no-comments or --comments."
            )
    weights, notes = _weights(dicts, options.weight)
    notes += [f"Skipped {counted(skipped, 'comment')} among the rows."] if skipped else []
    return from_columns(list(known), i, j, weights, None, options.two_mode, options.counting).noted(
        *notes
    )


def _weights(dicts: Any, weight: Weight) -> tuple[Floats | None, list[str]]:
    """`dicts` is a Polars series of what follows each "{'", with null for an empty dict."""
    if weight is False or (weight is None and dicts.is_null().all()):
        return None, []
    plain = dicts.str.extract(_WEIGHT).cast(float, strict=False)
    if weight is None and not plain.has_nulls():
        return plain.to_numpy(), []
    parsed = {rest: edge_attributes("{'" + rest) for rest in dicts.drop_nulls().unique()}
    return edge_weights([parsed.get(rest, {}) for rest in dicts], weight)


def _delimiter(pairs: list[str]) -> str:
    """The longest run of signs that ends every line and parts it in two. A bracket ends a name."""
    signs = re.search(r"""[^\w)\]}'".%]{1,8}$""", pairs[0])
    endings = (signs[0][k:] for k in range(len(signs[0]))) if signs else ()
    fitting = (e for e in endings if all(p.endswith(e) and p.count(e) == 2 for p in pairs))
    return next(fitting, pairs[0][-1:] or " ")


def split_dict(line: str) -> tuple[str, str] | None:
    """The text before the dict that ends a line, and that dict."""
    line = line.rstrip()
    start = line.find("{'", 1) if line[-2:] != "{}" or "{'" in line else len(line) - 2
    return (line[:start], line[start:]) if start > 0 and line[-1] == "}" else None


def edge_attributes(text: str) -> Attributes:
    """The values in a printed dict, which is parsed but never run."""
    with suppress(SyntaxError, ValueError):
        if isinstance(tree := ast.parse(text, mode="eval").body, ast.Dict):
            items = zip(tree.keys, tree.values, strict=True)
            return {str(_value(key)): _value(value) for key, value in items if key}
    raise InputError(f"The attributes {quoted(text)} are not a dict of plain values.")


def _value(node: ast.expr) -> Any:
    """A number as Python or NumPy prints it, and anything else as its text."""
    if isinstance(node, ast.Call) and len(node.args) == 1:
        node = node.args[0]
    return node.value if isinstance(node, ast.Constant) else ast.unparse(node)
