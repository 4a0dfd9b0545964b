"""A stand-in Fuchsia checkout with the project in it, and what GN makes of that."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[3]
SCAFFOLD = "tests/fuchsia/tree"
# Where docs/fuchsia.md puts the project.
HOME = "//src/testing/thrift-cross"
NOT_SOURCE = ("target", ".git", "node_modules", ".venv", "venv", "__pycache__", ".*_cache")


class Mistakes(Exception):
    """What a check found, each as a line that says what to change."""

    @classmethod
    def raise_any(cls, found: list[str]) -> None:
        if found:
            raise cls("\n".join(dict.fromkeys(found)))


@dataclass(frozen=True)
class Target:
    label: str
    deps: list[str]
    metadata: dict[str, list[Any]]

    @property
    def build_file(self) -> str:
        return shown(self.label.split(":")[0] + "/BUILD.gn")

    @property
    def is_ours(self) -> bool:
        return self.label.startswith(HOME)


Targets = dict[str, Target]


def shown(path: str) -> str:
    """A path in the checkout, as it is called in the project."""
    return path.removeprefix(HOME + "/") if path.startswith(HOME) else SCAFFOLD + path[1:]


def closure(targets: Targets, start: Target) -> Iterator[Target]:
    """`start`, and all that it depends on."""
    seen, waiting = {start.label}, [start]
    while waiting:
        target = waiting.pop()
        yield target
        waiting += [targets[label] for label in target.deps if label not in seen]
        seen.update(target.deps)


class Checkout:
    def __init__(self, work: Path) -> None:
        """Copies with the files' times, so that cargo checks again only what has changed."""
        self.work = work
        self.root = work / "checkout"
        self.project = self.path(HOME)
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(PROJECT / SCAFFOLD, self.root)
        shutil.copytree(PROJECT, self.project, ignore=shutil.ignore_patterns(*NOT_SOURCE))

    def path(self, gn_path: str) -> Path:
        return self.root / gn_path.removeprefix("//")

    def gn_path(self, path: Path) -> str:
        return f"//{path.resolve().relative_to(self.root)}"

    def gn(self, *args: str) -> str:
        done = subprocess.run(["gn", *args], cwd=self.root, capture_output=True, text=True)
        if done.returncode != 0:
            raise Mistakes(f"gn {args[0]} failed:\n{done.stdout}{done.stderr}".strip())
        return done.stdout

    def generate(self, args: str = "") -> Targets:
        out = "out/default"
        self.gn("gen", out, f"--args={args}")
        described = json.loads(self.gn("desc", out, "//*", "--format=json"))
        return {
            label: Target(label, fields["deps"], fields.get("metadata", {}))
            for label, fields in described.items()
        }
