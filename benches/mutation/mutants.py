"""Every mutant that cosmic-ray's operators make of the library's protocols and transports."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from folders import LIBRARY

# Each module, and the protocols and transports on which it is tried.
LAYERS = {
    "protocol/TProtocol": ["compact_framed", "binary_framed", "json_framed"],
    "protocol/TBinaryProtocol": ["binary_framed", "header_buffered"],
    "protocol/TCompactProtocol": ["compact_framed", "header_buffered"],
    "protocol/TJSONProtocol": ["json_framed"],
    "protocol/THeaderProtocol": ["header_buffered"],
    "transport/THeaderTransport": ["header_buffered"],
    "transport/TTransport": ["binary_buffered", "binary_framed"],
    "transport/TZlibTransport": ["binary_zlib"],
    "transport/THttpClient": ["binary_http"],
    "server/THttpServer": ["binary_http"],
}
# The classes that other layers use than the rest of their module.
LAYERS_OF_CLASS = {
    "TBinaryProtocolAccelerated": ["header_buffered"],
    "TCompactProtocolAccelerated": ["header_buffered"],
    "TBufferedTransport": ["binary_buffered"],
    "TFramedTransport": ["binary_framed"],
    "TMemoryBuffer": ["binary_http"],
}
SIDES = {"transport/THttpClient": ["client"], "server/THttpServer": ["server"]}


@dataclass(frozen=True)
class Mutant:
    module: str
    line: int
    column: int
    # Such as Eq_NotEq, AddNot or Number+1.
    change: str
    in_class: str
    is_in_error_text: bool
    operator: str
    occurrence: int

    def __str__(self) -> str:
        return f"{Path(self.module).name} {self.line}:{self.column} {self.change}"

    def layers(self) -> list[str]:
        return LAYERS_OF_CLASS.get(self.in_class, LAYERS[self.module])

    def sides(self) -> list[str]:
        return SIDES.get(self.module, ["server", "client"])

    def code(self) -> str:
        original = path_of(self.module, LIBRARY).read_text()
        code: str = mutate_code(original, plugins.get_operator(self.operator)(), self.occurrence)
        return code


def path_of(module: str, library: Path) -> Path:
    return library / "thrift" / f"{module}.py"


def all_mutants() -> list[Mutant]:
    return [mutant for module in LAYERS for mutant in mutants_of(module)]


def mutants_of(module: str) -> Iterator[Mutant]:
    nodes = list(ast_nodes(get_ast(path_of(module, LIBRARY).read_text())))
    for name in sorted(plugins.operator_names()):
        # Two operators need to be told which variables to change.
        if plugins.get_operator(name).arguments():
            continue
        positions = plugins.get_operator(name)().mutation_positions
        found = ((node, *each) for node in nodes for each in enumerate(positions(node)))
        for occurrence, (node, index, ((line, column), _)) in enumerate(found):
            owner = node.search_ancestor("classdef")
            yield Mutant(
                module=module,
                line=line,
                column=column,
                change=name_of_change(name, index),
                in_class=owner.name.value if owner else "",
                is_in_error_text=is_in_error_text(node),
                operator=name,
                occurrence=occurrence,
            )


def name_of_change(operator: str, index: int) -> str:
    name = operator.removeprefix("core/")
    if name == "NumberReplacer":
        return ["Number+1", "Number-1"][index]
    return name.split("Operator_")[-1].removeprefix("Replace")


def is_in_error_text(node: Any) -> bool:
    return node.search_ancestor("raise_stmt") is not None
