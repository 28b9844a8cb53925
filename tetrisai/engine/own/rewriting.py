"""Rewrites comprehensions for numba, which has no generator expressions and allocates each list.

`sum(E for x in xs)` becomes a call of an inner function that adds in a loop, which numba inlines.
So do `max`, `min`, `any` and `all`. Any other generator expression becomes a list.
"""

import ast
import linecache
from types import CodeType
from typing import Any, cast

from tetrisai.usercode.survey import codes_in

_EXTREME = """
def _():
    _best, _is_first = 0, True
    for _term in ...:
        if _is_first or _term {} _best:
            _best, _is_first = _term, False
    if _is_first:
        raise ValueError
    return _best
"""
_SEARCH = """
def _():
    for _term in ...:
        if {} _term:
            return {}
    return {}
"""
_SUM = """
def _():
    _total = 0
    for _term in ...:
        _total += _term
    return _total
"""
_FOLDS = {
    "sum": _SUM,
    "max": _EXTREME.format(">"),
    "min": _EXTREME.format("<"),
    "any": _SEARCH.format("", True, False),
    "all": _SEARCH.format("not", False, True),
}


def rewritten(code: CodeType) -> CodeType:
    """The same code if there is nothing to change, or if its source is lost or has been edited."""
    linecache.checkcache(file := code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
        if code not in codes_in(compile(tree, file, "exec", dont_inherit=True)):
            return code
        tree = ast.fix_missing_locations(_Rewriter().visit(tree))
        module = compile(tree, file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return code
    found = [each for each in codes_in(module) if _place(each) == _place(code)]
    return found[0] if len(found) == 1 else code


def _place(code: CodeType) -> object:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        # The functions to define before the statement in hand. None where they could not see all
        # that the expression does: within a lambda or another comprehension.
        self._before: list[ast.stmt] | None = None

    def visit(self, node: ast.AST) -> Any:
        outer = self._before
        before: list[ast.stmt] = []
        if isinstance(node, ast.stmt):
            self._before = before
        elif isinstance(node, ast.Lambda) or hasattr(node, "generators"):
            self._before = None
        changed, self._before = super().visit(node), outer
        return [*before, changed] if isinstance(node, ast.stmt) else changed

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as terms], []):
                if name in _FOLDS and (before := self._before) is not None:
                    fold = _fold(name, terms)
                    before += self.visit(fold)
                    call = ast.Call(ast.Name(fold.name, ast.Load()), [], [])
                    return ast.copy_location(call, node)
        return self.generic_visit(node)


def _fold(name: str, terms: ast.GeneratorExp | ast.ListComp) -> ast.FunctionDef:
    """The template of that name, with the comprehension's loops in place of its own."""
    fold: Any = ast.parse(_FOLDS[name]).body[0]
    for part in ast.walk(fold):  # numba's refusals must name the user's line
        ast.copy_location(part, terms)
    [place] = [place for place, each in enumerate(fold.body) if isinstance(each, ast.For)]
    steps = [ast.Assign([fold.body[place].target], terms.elt), *fold.body[place].body]
    for loop in reversed(terms.generators):
        for condition in reversed(loop.ifs):
            steps = [ast.If(condition, steps, [])]
        steps = [ast.For(loop.target, loop.iter, steps, [])]
    fold.name, fold.body[place] = f"_{name}_{terms.lineno}_{terms.col_offset}", steps[0]
    return cast(ast.FunctionDef, fold)
