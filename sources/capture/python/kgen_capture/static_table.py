"""A wp.static() that depends on variables, as a lookup among the values that it took."""

import ast
from typing import Any

from .trace import Evaluation


def terms_of(expression: ast.AST, variables: set[str], evaluations: list[Evaluation]) -> list[str]:
    """What its value depends on, each a `name` or `len(name)`, from left to right."""
    is_candidate = isinstance(expression, ast.Name | ast.Call)
    if is_candidate and (term := ast.unparse(expression)).removeprefix("len(").removesuffix(")") in variables:
        if evaluations and all(term in known for known, _ in evaluations):
            return [term]
    parts = (terms_of(child, variables, evaluations) for child in ast.iter_child_nodes(expression))
    return list(dict.fromkeys(term for part in parts for term in part))


def table_of(terms: list[str], evaluations: list[Evaluation]) -> Any:
    """Nested by the terms, in lists where the indices have no gaps."""
    if not terms:
        return evaluations[0][1]
    groups: dict[Any, list[Evaluation]] = {}
    for evaluation in evaluations:
        groups.setdefault(evaluation[0][terms[0]], []).append(evaluation)
    table = {index: table_of(terms[1:], group) for index, group in groups.items()}
    is_list = all(type(index) is int and index == place for place, index in enumerate(table))
    return list(table.values()) if is_list else table
