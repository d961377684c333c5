"""Choosing tests by name, glob and tag expression."""

from __future__ import annotations

import ast
import fnmatch
import re
from collections.abc import Collection, Sequence

from ...module_utils.errors import BenchError, unknown
from .catalogue import Test

MAX_EXPRESSION_LENGTH = 1000


def by_name(tests: dict[str, Test], patterns: Sequence[object]) -> list[Test]:
    names: dict[str, None] = {}
    for pattern in patterns:
        matches = fnmatch.filter(tests, str(pattern).lower())
        if not matches:
            raise unknown("test", pattern, tests)
        names |= dict.fromkeys(matches)
    return [tests[name] for name in names]


def by_tags(tests: Sequence[Test], expression: str, known: Collection[str]) -> list[Test]:
    """Keep the tests for which an expression of tags, `and`, `or`, `not` and brackets holds."""
    error = BenchError(f"cannot read the tag expression '{expression[:80]}'; use tags with and, or, not and brackets")
    words = re.findall(r"[\w.-]+|\S", expression.lower())
    for word in words:
        if word[0].isalnum() and word not in ("and", "or", "not", *known):
            raise unknown("tag", word, known)
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise error
    try:
        # A tag such as 2m is no Python name, so each becomes a call with one string.
        tree = ast.parse(" ".join(f"tag({word!r})" if word in known else word for word in words), mode="eval").body
    except SyntaxError:
        raise error from None

    def holds(node: ast.expr, tags: frozenset[str]) -> bool:
        match node:
            case ast.BoolOp(op=op, values=parts):
                return (all if isinstance(op, ast.And) else any)([holds(part, tags) for part in parts])
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return not holds(part, tags)
            case ast.Call(func=ast.Name(), args=[ast.Constant(value=tag)]):
                return tag in tags
        raise error

    return [test for test in tests if holds(tree, test.tags)]
