"""Signatures, docstrings and type stubs for the graph algorithms, from the library's registry.

This imports nothing of the package, so that the build can run it: `_signatures.py MODULE STUBS`.
"""

from __future__ import annotations

import importlib.util
import inspect
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._core import Algorithm, Column, Parameter

_TYPES = {
    "flag": "bool",
    "count": "int",
    "number": "float",
    "vertex": "Hashable",
    "vertex_values": "Mapping[Any, float] | ArrayLike",
    "counts": "Sequence[int]",
    "vertices": "Hashable | Iterable[Hashable]",
    "pairs": "Iterable[Sequence[Hashable]] | ArrayLike",
}
_FORMS = {
    "vertex_values": ": a mapping or a pandas Series from ids, or an array in the order of `ids`",
    "vertices": ": an id, a list or array of ids, or a mask in the order of `ids`",
    "pairs": ": a list of pairs of ids, or an array or frame with two columns",
}
_EXAMPLES = {"count": "3", "number": "1.0", "counts": "[2, 2]", "pairs": '[("ann", "cy")]'}

_STUB_HEADER = """from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from . import _core
from ._ids import Ids
from ._progress import ShowProgress
from ._context import ExecutionContext
from ._table import ResultArray, Table
from ._vertex_values import VertexColumns, VertexValues

class Algorithms:
    _ids: Ids
    _native: _core.Graph
    _context: ExecutionContext
    def _run(
        self, call: str, given: Mapping[str, Any], progress: ShowProgress = None
    ) -> tuple[list[Any], dict[str, Any], str]: ...
    def _for_work(self, passes: float) -> Algorithms: ...
"""


def _annotation(parameter: Parameter) -> str:
    is_optional = parameter.default is None and not parameter.is_required
    kind = f"Literal{parameter.choices}" if parameter.choices else _TYPES[parameter.type.name]
    return kind + (" | None" if is_optional else "")


def _type_of_column(column: Column) -> str:
    return "ResultArray" if column.rows or column.per or column.is_matrix else "VertexValues"


def _type_of_result(algorithm: Algorithm, given: set[str]) -> str:
    columns = [
        column
        for column in algorithm.columns
        if column.only_with in {"", *given} and column.only_without not in given
    ]
    types = [_type_of_column(column) for column in columns]
    if len(types) == 1:
        return types[0]
    if set(types) == {"VertexValues"}:
        return "VertexColumns"
    return "Table" if all(column.rows for column in columns) else f"tuple[{', '.join(types)}]"


def signature(algorithm: Algorithm) -> inspect.Signature:
    make = inspect.Parameter
    parameters = [make("self", make.POSITIONAL_OR_KEYWORD)]
    parameters += [
        make(each.name, make.POSITIONAL_OR_KEYWORD)
        if each.is_required
        else make(each.name, make.KEYWORD_ONLY, default=each.default)
        for each in algorithm.parameters
    ]
    return inspect.Signature([*parameters, make("progress", make.KEYWORD_ONLY, default=None)])


def docstring(algorithm: Algorithm) -> str:
    lines = [*textwrap.wrap(algorithm.details, 96), "", "Parameters", "----------"]
    for parameter in algorithm.parameters:
        words = parameter.help[0].upper() + parameter.help[1:]
        words += _FORMS.get(parameter.type.name, "")
        lines += [f"{parameter.name} : {_annotation(parameter)}"]
        lines += textwrap.wrap(words + ".", 96, initial_indent="    ", subsequent_indent="    ")
    lines += ["progress", "    See `help(yoke)`.", "", "Returns", "-------"]
    for column in algorithm.columns:
        when = f"With `{column.only_with}`, " if column.only_with else ""
        when += f"Without `{column.only_without}`, " if column.only_without else ""
        rows = column.rows or (f"vertex, for each {column.per}" if column.per else "vertex")
        is_in_table = column.rows and not column.is_matrix
        lines += [
            f"Table[{column.name!r}]" if is_in_table else _type_of_column(column),
            f"    {when + 'the' if when else 'The'} {column.name} of each {rows}.",
        ]
    required = [each.type.name for each in algorithm.parameters if each.is_required]
    given = ", ".join(_EXAMPLES.get(kind, '"ann"') for kind in required)
    call = f"graph.{algorithm.call}({given})"
    uses = {
        "VertexValues": f'of_bo = {call}["bo"]',
        "VertexColumns": f'of_bo = [column["bo"] for column in {call}]',
    }
    lines += ["", "Examples", "--------"]
    lines += ['>>> graph = yoke.Graph.from_edges(["ann", "bo", "cy"], ["bo", "cy", "ann"])']
    lines += [">>> " + uses.get(_type_of_result(algorithm, set()), f"rows = list({call})")]
    return "\n".join(lines)


def _stub(algorithm: Algorithm, given: dict[str, bool], result: str) -> str:
    """`given` says which parameters this overload must have, and which it must not."""
    required, others = ["self"], []
    for each in algorithm.parameters:
        is_flag = each.type.name == "flag"
        if each.is_required:
            required.append(f"{each.name}: {_annotation(each)}")
        elif each.name not in given:
            others.append(f"{each.name}: {_annotation(each)} = {each.default!r}")
        elif given[each.name]:
            others.append(f"{each.name}: {'Literal[True]' if is_flag else _annotation(each)}")
        else:
            others.append(f"{each.name}: {'Literal[False] = False' if is_flag else 'None = None'}")
    words = ", ".join([*required, "*", *others, "progress: ShowProgress = None"])
    body = textwrap.indent(f'"""{docstring(algorithm)}\n"""', " " * 8)
    return f"    def {algorithm.call}({words}) -> {result}:\n{body}\n"


def _overloads(algorithm: Algorithm) -> str:
    """One for each parameter that changes the type of the result, and a last one for the rest."""
    usual = _type_of_result(algorithm, set())
    types = {each.name: _type_of_result(algorithm, {each.name}) for each in algorithm.parameters}
    without = {name: False for name, result in types.items() if result != usual}
    if not without:
        return _stub(algorithm, {}, usual)
    cases = [(without, usual), *((without | {name: True}, types[name]) for name in without)]
    return "".join(f"    @overload\n{_stub(algorithm, *case)}" for case in [*cases, ({}, "Any")])


def stubs(algorithms: list[Algorithm]) -> str:
    return _STUB_HEADER + "".join(map(_overloads, algorithms))


def _write_stubs(module: str, path: str) -> None:
    spec = importlib.util.spec_from_file_location("_core", module)
    if spec is None or spec.loader is None:
        sys.exit(f"{module} is not a Python module")
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    Path(path).write_text(stubs(core.algorithms()))


if __name__ == "__main__":
    _write_stubs(*sys.argv[1:])
