#!/usr/bin/env python3
"""Installs the mutation tool, the library and its compiler, and then runs score.py.

Needs Python 3.11, and a Thrift compiler in $THRIFT or micromamba to install one.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from folders import CACHE, CHECKOUT, HERE, LIBRARY, TOOLS

# left_out.toml names lines of this version.
THRIFT = "thrift==0.25.0"
COSMIC_RAY = "cosmic-ray==8.9.0"
PYTHON = TOOLS / "venv/bin/python"


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def compiler() -> Path:
    if named := os.environ.get("THRIFT"):
        return Path(named)
    prefix = CACHE / "thrift-compiler-0.22"
    if not (prefix / "bin/thrift").exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        call("micromamba", "create", "-qy", "--prefix", prefix, *channel, "thrift-compiler=0.22")
    return prefix / "bin/thrift"


def install() -> None:
    venv.create(TOOLS / "venv", with_pip=True, clear=True)
    pip: list[str | Path] = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    call(*pip, COSMIC_RAY)
    shutil.rmtree(LIBRARY, ignore_errors=True)
    call(*pip, "--target", LIBRARY, THRIFT)
    # The header protocol would use the C extension in place of the mutated code.
    for extension in LIBRARY.glob("thrift/protocol/fastbinary*"):
        extension.unlink()

    # The 0.22 compiler cannot generate that type for Python.
    lines = (CHECKOUT / "src/wire/ThriftTest.thrift").read_text().splitlines(keepends=True)
    idl = TOOLS / "service.thrift"
    idl.write_text("".join(line for line in lines if "uuid" not in line))
    call(compiler(), "--gen", "py", "-out", LIBRARY, idl)
    call(PYTHON, "-m", "compileall", "-q", LIBRARY)


def main() -> None:
    installed = TOOLS / "installed"
    wanted = f"{THRIFT} {COSMIC_RAY}"
    if not installed.exists() or installed.read_text() != wanted:
        install()
        installed.write_text(wanted)
    os.execv(PYTHON, [str(PYTHON), str(HERE / "score.py"), *sys.argv[1:]])


if __name__ == "__main__":
    main()
