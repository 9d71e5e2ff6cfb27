"""The small changes that `mutants.py` makes to a function, one at a time."""

import ast
import copy
from collections import Counter
from typing import NamedTuple

_PAIRS = [(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.BitAnd, ast.BitOr)]
_PAIRS += [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn)]
_PAIRS += [("min", "max"), ("minimum", "maximum"), ("all", "any"), ("rounded_up", "rounded_down")]
_PAIRS += [("lower", "upper")]
OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}
ALLOWANCES = {"EPS", "TINY", "UNDERFLOW", "CLEAR", "FAILURE_PROBABILITY"}
GUARDS = {"abs", "moderate"}
WORDING = {"__repr__", "_repr_html_", "require_memory", "wrong_sign"}


class Mutant(NamedTuple):
    """`name` has no line number, so it outlasts edits elsewhere in the file."""

    name: str
    function: ast.FunctionDef
    line: int
    old: ast.AST
    new: ast.AST

    def code(self, filename):
        """The code object of the changed function."""
        changed = copy.deepcopy(self.function, {id(self.old): self.new})
        module = ast.fix_missing_locations(ast.Module([changed], []))
        constants = compile(module, filename, "exec").co_consts
        return next(c for c in constants if getattr(c, "co_name", None) == changed.name)


def mutants_of(source, label):
    """Every mutant of the functions and methods in a module's source."""
    seen = Counter()
    for top in ast.parse(source).body:
        for function in top.body if isinstance(top, ast.ClassDef) else [top]:
            if not isinstance(function, ast.FunctionDef) or function.name in WORDING:
                continue
            for old, line in (pair for part in function.body for pair in _walk(part, part.lineno)):
                for new in _replacements(old):
                    name = f"{label} {function.name}: {_text(old)} → {_text(new)}"
                    seen[name] += 1
                    yield Mutant(f"{name} #{seen[name]}", function, line, old, new)


def _walk(node, line):
    """The nodes outside messages, each with the first line of its statement."""
    if isinstance(node, ast.Raise | ast.JoinedStr | ast.arguments) or _called(node) in WORDING:
        return
    line = node.lineno if isinstance(node, ast.stmt) else line
    yield node, line
    for child in ast.iter_child_nodes(node):
        yield from _walk(child, line)


def _replacements(node):
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in OPPOSITE:
            yield _with(node, op=OPPOSITE[type(op)]())
            if isinstance(node, ast.AugAssign):
                yield ast.Pass()
            elif isinstance(op, ast.Add | ast.Sub) and not isinstance(node.right, ast.Constant):
                yield node.left
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                if type(op) in OPPOSITE:
                    yield _with(node, ops=[*ops[:k], OPPOSITE[type(op)](), *ops[k + 1 :]])
        case ast.BoolOp(values=values):
            for k in range(len(values)):
                rest = values[:k] + values[k + 1 :]
                yield _with(node, values=rest) if len(rest) > 1 else rest[0]
        case ast.UnaryOp():
            yield node.operand
        case ast.If() | ast.IfExp():
            yield _with(node, test=ast.Constant(False))
        case ast.Expr(value=ast.Call()) | ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()
        case ast.Call(args=[argument]) if _called(node) in GUARDS:
            yield argument
        case ast.Name(id=name) if name in ALLOWANCES:
            yield ast.Constant(0.0)
        case ast.Name(id=name, ctx=ast.Load()) if name in OPPOSITE:
            yield _with(node, id=OPPOSITE[name])
        case ast.Attribute(attr=name) if name in OPPOSITE:
            yield _with(node, attr=OPPOSITE[name])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=0 | 1 | 2 | 3 as value):
            yield ast.Constant(abs(value - 1))


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _called(node):
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else None


def _text(node):
    return ast.unparse(node).partition("\n")[0]
