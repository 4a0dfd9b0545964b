"""Which mutants cannot change what is sent or accepted."""

import sys
import tomllib
from pathlib import Path

from folders import HERE
from mutants import Mutant

ERROR_TEXT = "It changes only the text or the class of an error, which ends the connection."


def reasons(mutants: list[Mutant]) -> dict[Mutant, str]:
    """Gives the reason for each mutant that is left out."""
    found = {mutant: ERROR_TEXT for mutant in mutants if mutant.is_in_error_text}
    by_module: dict[str, list[Mutant]] = {}
    for mutant in mutants:
        by_module.setdefault(Path(mutant.module).name, []).append(mutant)
    for group in tomllib.loads((HERE / "left_out.toml").read_text())["group"]:
        for entry in group["mutants"]:
            module, place, *changes = entry.split()
            there = [mutant for mutant in by_module.get(module, []) if is_at(mutant, place)]
            if not there or not set(changes) <= {mutant.change for mutant in there}:
                sys.exit(f"left_out.toml: {entry!r} names a mutant that does not exist")
            for mutant in there:
                if not changes or mutant.change in changes:
                    found.setdefault(mutant, group["reason"])
    return found


def is_at(mutant: Mutant, place: str) -> bool:
    """`place` is LINE, FIRST-LAST or LINE:COLUMN."""
    if ":" in place:
        return place == f"{mutant.line}:{mutant.column}"
    first, _, last = place.partition("-")
    return int(first) <= mutant.line <= int(last or first)
