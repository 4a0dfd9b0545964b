"""Runs the conformance checks on one copy of the library."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from folders import EXAMPLE, HERE, LIBRARY
from mutants import Mutant, path_of

# A program that breaks one of these is put to no other check, so the others need not be run.
FOUNDATIONS = {"void", "successive-calls", "http-keep-alive", "usual-replies"}
# These move megabytes, so they are run only on a mutant that breaks no other check of that side.
COSTLY = {"huge-containers", "huge-string", "large-message", "many-large-messages"}
COSTLY |= {"frame-limit", "largest-frame", "header-largest-frame"}
# A mutant that hangs makes each blocked check wait. What was found by then is counted.
SECONDS_OF_A_RUN = 90


@dataclass
class Verdicts:
    held: set[str]
    broken: set[str]
    is_partial: bool


class Trial:
    def __init__(self, binary: Path, folder: Path, mutant: Mutant | None) -> None:
        self.binary = binary
        self.folder = folder
        library = folder / "library"
        shutil.copytree(LIBRARY, library, copy_function=os.link)
        if mutant:
            path = path_of(mutant.module, library)
            # These are links to the original's files.
            for linked in [path, *path.parent.glob(f"__pycache__/{path.stem}.*")]:
                linked.unlink()
            path.write_text(mutant.code())
        self.environment = {"PYTHONPATH": os.pathsep.join(map(str, [library, EXAMPLE, HERE]))}
        # As a module the program is compiled only once.
        command = [sys.executable, "-S", "-m", "program"]
        target = {
            "name": "py",
            "env": self.environment,
            "server": {"command": [*command, "server"]},
            "client": {"command": [*command, "client"]},
            "protocols": ["binary", "compact", "json", "header"],
            "transports": ["buffered", "framed", "zlib", "http"],
            "sockets": ["ip"],
        }
        (folder / "tests.json").write_text(json.dumps([target]))

    def can_import(self, module: str) -> bool:
        command = [sys.executable, "-S", "-c", f"import thrift.{module.replace('/', '.')}"]
        return subprocess.run(command, env=self.environment, capture_output=True).returncode == 0

    def run(self, side: str, layers: str, checks: str = "[^_]*") -> Verdicts:
        """`checks` is a regular expression for their names."""
        output = self.folder / "output"
        shutil.rmtree(output, ignore_errors=True)
        selection = [f"--{side}=py", f"--regex=ref\\.({checks})(-py)?_{layers}-"]
        command = [str(self.binary), "run", "--conformance", "--no-diagnosis", "--jobs=4"]
        command += [*selection, f"--config={self.folder}", f"--output-dir={output}"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as runner:
            try:
                errors = runner.communicate(timeout=SECONDS_OF_A_RUN)[1]
            except subprocess.TimeoutExpired:
                runner.send_signal(signal.SIGTERM)
                errors = runner.communicate()[1]
        if not (output / "results.json").exists():
            raise RuntimeError(f"{' '.join(command)} wrote no results: {errors}")
        results = json.loads((output / "results.json").read_text())
        verdicts = Verdicts(set(), set(), results["partial"])
        for row, details in zip(results["results"], results["details"], strict=True):
            has_passed = row[5]
            has_held = has_passed and "report" not in details
            (verdicts.held if has_held else verdicts.broken).add(details["check"]["name"])
        return verdicts
