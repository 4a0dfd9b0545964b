"""Has clippy read every Rust target for Fuchsia, with just the crates that GN would give it.

Each GN target becomes a package in a generated cargo workspace. So it is the compiler that finds a
dependency missing or unused, and that says which files it read.
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from build_files import differences
from checkout import PROJECT, SCAFFOLD, Checkout, Mistakes, Target, Targets, shown

TRIPLE = "x86_64-unknown-fuchsia"
OFFERED = f"{SCAFFOLD}/third_party/rust_crates/BUILD.gn"
# ring's build script only compiles C, which a type check does not need.
SKIP_C = f"target.{TRIPLE}.ring_core_0_17_14_.rustc-cfg=[]"
# With -Zbuild-std, the compiler takes these for dependencies too.
SYSROOT = {"alloc", "compiler_builtins", "core", "panic_unwind", "proc_macro", "std", "test"}

# What build/config/rust/lints/BUILD.gn adds to clippy's usual lints, for test-only targets.
LINTS = ["clear_with_drain", "large_futures", "or_fun_call"]
# What Fuchsia's build adds to the compiler's.
RUST_LINTS = [
    "rust_2018_idioms = { level = 'warn', priority = -1 }",
    "unused_crate_dependencies = 'warn'",
]
HERE = Path(__file__).parent
CLIPPY_TOML = (HERE / "fuchsia_lints.toml").read_text()

TABLES = {
    "lib": "[lib]\ntest = false\nbench = false",
    "proc-macro": "[lib]\ntest = false\nbench = false\nproc-macro = true",
    "bin": "[[bin]]\ntest = false\nbench = false",
    "test": "[[test]]",
}


@dataclass(frozen=True)
class Package:
    target: Target

    @property
    def crate(self) -> Any:
        return self.target.metadata["crate"][0]

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "-", self.target.label).strip("-")

    def manifest(self, checkout: Checkout, targets: Targets) -> str:
        features = self.crate["features"]
        lines = [
            f"[package]\nname = '{self.name}'\nedition = '2024'",
            TABLES[self.crate["kind"]],
            f"name = '{self.crate['name']}'\npath = '{checkout.path(self.crate['root'])}'",
            f"[features]\ndefault = {features}",
            *(f"{feature} = []" for feature in features),
            "[dependencies]",
            *(dependency(targets[label]) for label in self.target.deps),
        ]
        return "\n".join(lines + self.lints()) + "\n"

    def lints(self) -> list[str]:
        if not self.target.is_ours:
            return ["[lints.rust]\nunused = 'allow'\n[lints.clippy]\nall = 'allow'"]
        clippy = [f"{lint} = 'warn'" for lint in LINTS]
        return ["[lints.rust]", *RUST_LINTS, "[lints.clippy]", *clippy]


def dependency(target: Target) -> str:
    if "crates_io" in target.metadata:
        return str(target.metadata["crates_io"][0])
    name = Package(target).name
    return f"{name} = {{ path = '../{name}' }}"


def check_types(checkout: Checkout) -> None:
    targets = checkout.generate()
    packages = [Package(target) for target in targets.values() if "crate" in target.metadata]
    workspace = write_workspace(checkout, targets, packages)

    command = ["cargo", "clippy", "--workspace", "--all-targets", "--keep-going", "-Zbuild-std"]
    command += [f"--target={TRIPLE}", f"--target-dir={checkout.work / 'target'}"]
    command += ["--config", SKIP_C, "--message-format=json"]
    env = os.environ | {"RUSTC_WRAPPER": str(HERE / "without_cargo_variables")}
    done = subprocess.run(command, cwd=workspace, env=env, capture_output=True, text=True)

    by_manifest = {str(workspace / it.name / "Cargo.toml"): it for it in packages}
    found: list[str] = []
    read: dict[str, set[str]] = {}
    for message in map(json.loads, done.stdout.splitlines()):
        package = by_manifest.get(message.get("manifest_path"))
        if package and message["reason"] == "compiler-message":
            found += explain(checkout, package, message["message"])
        elif package and message["reason"] == "compiler-artifact":
            files = files_read(checkout, Path(message["filenames"][0]))
            read.setdefault(package.crate["root"], set()).update(files)
    Mistakes.raise_any(found or [done.stderr] * (done.returncode != 0))
    for package in packages:
        found += against_reading(package, read[package.crate["root"]])
    Mistakes.raise_any(found)


def write_workspace(checkout: Checkout, targets: Targets, packages: list[Package]) -> Path:
    workspace = checkout.work / "cargo"
    # All of the tree's crates in one package, so that their versions and features always hold.
    offered = [dependency(it) for it in targets.values() if "crates_io" in it.metadata]
    members = [package.name for package in packages]
    root = [f"[workspace]\nresolver = '3'\nmembers = {members}", "[profile.dev]\ndebug = false"]
    root += ["[package]\nname = 'tree'\nedition = '2024'", "[dependencies]", *offered]
    files = {f"{it.name}/Cargo.toml": it.manifest(checkout, targets) for it in packages}
    files |= {"Cargo.toml": "\n".join(root), "clippy.toml": CLIPPY_TOML, "src/lib.rs": ""}
    for name, text in files.items():
        path = workspace / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    # The crates behind those of the tree start from the project's own versions.
    if not (workspace / "Cargo.lock").exists():
        shutil.copy(PROJECT / "Cargo.lock", workspace)
    return workspace


def explain(checkout: Checkout, package: Package, message: Any) -> list[str]:
    text = str(message["rendered"]).replace(f"{checkout.project}/", "")
    build_file, key = package.target.build_file, "deps"
    if package.crate["kind"] == "test":
        key = "deps or test_deps"
    if unused := re.search(r"extern crate `(\w+)` is unused", text):
        return [] if unused[1] in SYSROOT else [f"{build_file}: remove {unused[1]} from {key}"]
    if missing := re.search(r"unlinked crate `(\w+)`", text):
        return [f"{build_file}: add {missing[1]} to {key}; {OFFERED} has the tree's crates"]
    return [text]


def files_read(checkout: Checkout, artifact: Path) -> set[str]:
    """From the compiler's dependency file, which names each on a line that ends in a colon."""
    lines = artifact.with_name(artifact.stem.removeprefix("lib") + ".d").read_text().splitlines()
    paths = (Path(line[:-1].replace("\\ ", " ")) for line in lines if line.endswith(":"))
    return {checkout.gn_path(path) for path in paths if path.is_relative_to(checkout.root)}


def against_reading(package: Package, read: set[str]) -> list[str]:
    """`read` is what any build of this crate read: with or without its tests.

    A module named `linux` is compiled only there.
    """
    crate, build_file = package.crate, package.target.build_file
    unread = [
        f"{shown(path)}: no target in {build_file} compiles it; does that need with_unit_tests?"
        for path in crate["sources"]
        if path not in read and not path.endswith("/linux.rs")
    ]
    included = read - set(crate["sources"])
    return unread + differences(build_file, "inputs", set(crate["inputs"]), included)
