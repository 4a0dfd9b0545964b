"""Holds each package's manifest against the package's contents and the component's code."""

import json
import posixpath
import re
from pathlib import PurePosixPath
from typing import Any

import json5

from checkout import HOME, Checkout, Mistakes, Target, Targets, closure, shown

Manifest = dict[str, Any]

BINARY = f"{HOME}/src/component:bin"
COMPONENT = "meta/thrift_cross.cm"
PLATFORM_TEST = "meta/platform_test.cm"
RUST_TEST_RUNNER = "//src/sys/test_runners/rust/default.shard.cml"
PEER = "thrift-cross-peer"
SECTIONS = {"include", "program", "children", "capabilities", "use", "offer", "expose"}
# `#[fuchsia::main]` makes Fuchsia's build insist on it. It also offers logging to the children.
SYSLOG = "syslog/client.shard.cml"
# Of what src/sys/test_manager offers to a hermetic test, all that a netstack could want.
STORAGE_FROM_PARENT = {"cache", "data", "tmp"}


def check_manifests(checkout: Checkout) -> None:
    check_packages(checkout, checkout.generate())
    # GN only names the files of this folder.
    check_packages(checkout, checkout.generate('thrift_cross_apache_test_dir="/thrift/test"'))


def check_packages(checkout: Checkout, targets: Targets) -> None:
    code = "".join(path.read_text() for path in checkout.project.glob("src/component/src/*.rs"))
    found, urls = [], set()
    for target in targets.values():
        for name in target.metadata.get("package", []):
            files = package_files(targets, target)
            urls |= {f"fuchsia-pkg://fuchsia.com/{name}#{path}" for path in files}
            if targets[BINARY] in closure(targets, target):
                manifest = read_manifest(checkout, files[COMPONENT])
                types = (it.metadata.get("test_type") for it in closure(targets, target))
                is_system = ["system"] in types
                mistakes = [
                    *against_package(manifest, files),
                    *against_code(manifest, code, is_system),
                    *against_remotes(manifest, files, is_system),
                    *against_idls(checkout, manifest, files),
                    *against_matrix(checkout, files, code, manifest["program"].get("args", [])),
                ]
            elif PLATFORM_TEST in files:
                mistakes = against_platform_test(checkout, files)
            else:
                mistakes = []
            found += [f"package {name}: {mistake}" for mistake in mistakes]
    Mistakes.raise_any(found + unknown_urls(checkout, urls))


def package_files(targets: Targets, package: Target) -> dict[str, str]:
    """Each path in the package, with the file that it is made from, if there is one."""
    entries = (e for it in closure(targets, package) for e in it.metadata.get("packaged", []))
    return {entry["path"]: entry.get("source", "") for entry in entries}


def read_manifest(checkout: Checkout, path: str) -> Manifest:
    """Merges in the includes that are not Fuchsia's."""
    try:
        manifest: Manifest = json5.loads(
            checkout.path(path).read_text(), allow_duplicate_keys=False
        )
    except (OSError, ValueError) as error:
        raise Mistakes(f"{shown(path)}: not readable as JSON5: {error}") from error
    Mistakes.raise_any(
        [f"{shown(path)}: unknown section {key}" for key in manifest.keys() - SECTIONS]
    )
    includes = [name for name in manifest.get("include", []) if name.startswith("//")]
    for include in [name for name in includes if name != RUST_TEST_RUNNER]:
        for key, value in read_manifest(checkout, include).items():
            is_object = key == "program"
            manifest[key] = (
                value | manifest.get(key, {}) if is_object else value + manifest.get(key, [])
            )
    return manifest


def against_package(manifest: Manifest, files: dict[str, str]) -> list[str]:
    found = []
    program = manifest.get("program", {})
    if RUST_TEST_RUNNER not in manifest.get("include", []) and program.get("runner") != "elf":
        found.append("the runner must be elf, since the binary serves the Suite itself")
    if program.get("binary") not in files:
        found.append(f"the manifest's binary {program.get('binary')} is not in the package")
    children = {f"#{child['name']}": child["url"] for child in manifest.get("children", [])}
    found += [
        f"the child {url} is not in the package"
        for url in children.values()
        if not url.startswith("#") or url[1:] not in files
    ]
    used = {use["from"] for use in manifest.get("use", []) if "from" in use}
    offered = {offer["to"] for offer in manifest.get("offer", [])}
    found += [f"there is no child {name}" for name in (used | offered) - children.keys()]
    found += [f"nothing is used from the child {name}" for name in children.keys() - used]
    found += [
        f"a hermetic test cannot offer {offer}"
        for offer in manifest.get("offer", [])
        if offer.get("from") != "parent" or offer.get("storage") not in STORAGE_FROM_PARENT
    ]
    return found


def against_platform_test(checkout: Checkout, files: dict[str, str]) -> list[str]:
    """It runs the component's platform, and so needs what that uses, but for the artifacts."""
    manifest = read_manifest(checkout, files[PLATFORM_TEST])
    uses = read_manifest(checkout, f"{HOME}/meta/thrift_cross.cml")["use"]
    missing = [
        use
        for use in uses
        if use not in manifest.get("use", []) and use.get("storage") != "custom_artifacts"
    ]
    return against_package(manifest, files) + [f"the platform needs {it} in use" for it in missing]


def against_code(manifest: Manifest, code: str, is_system: bool) -> list[str]:
    served = [f"fuchsia.test.{name}" for name in re.findall(r"ftest::(\w+)RequestStream", code)]
    folders = set(re.findall(r'const \w+: &str = "(/[^"]*)"', code)) - {"/pkg"}
    # The Suite keeps unread output in the temporary folder.
    uses = [{"storage": folder[1:], "path": folder} for folder in folders | {"/tmp"}]
    if "fdio::spawn_etc" in code:
        uses.append({"protocol": "fuchsia.process.Launcher"})
    if "TcpStream::connect" in code:
        source = {} if is_system else {"from": "#netstack"}
        uses.append({"protocol": "fuchsia.posix.socket.Provider"} | source)
    needed: dict[str, list[Any]] = {
        "capabilities": [{"protocol": name} for name in served],
        "expose": [{"protocol": name, "from": "self"} for name in served],
        "use": uses,
    }
    found = [] if SYSLOG in manifest.get("include", []) else [f"the manifest must include {SYSLOG}"]
    for section, entries in needed.items():
        present = manifest.get(section, [])
        found += [f"the code needs {it} in {section}" for it in entries if it not in present]
        found += [
            f"the code does not need {it} in {section}" for it in present if it not in entries
        ]
    return found


def against_remotes(manifest: Manifest, files: dict[str, str], is_system: bool) -> list[str]:
    args = manifest.get("program", {}).get("args", [])
    paths = [arg.split("=/pkg/")[-1] for arg in args if arg.startswith("--remote-matrix=")]
    found = [f"the agent's {path} is not in the package" for path in paths if path not in files]
    if bool(paths) != is_system:
        found.append("a package must be a system test if it has remotes, and else hermetic")
    return found


def against_idls(checkout: Checkout, manifest: Manifest, files: dict[str, str]) -> list[str]:
    """Each `idl` of each packaged matrix has to be where the component will look for it."""
    folders = {"data/tests.json": "data"}
    for arg in manifest.get("program", {}).get("args", []):
        path = arg.split("=/pkg/")[-1]
        if arg.startswith("--idl-folder="):
            folders["data/tests.json"] = path
        elif arg.startswith("--remote-matrix="):
            folders[path] = posixpath.dirname(path)
    idls = [
        posixpath.normpath(posixpath.join(folder, keys["idl"]))
        for matrix, folder in folders.items()
        # Apache's tests.json is only named, and has no IDL.
        if matrix in files and checkout.path(files[matrix]).exists()
        for target in json.loads(checkout.path(files[matrix]).read_text())
        for keys in (target, target.get("server", {}), target.get("client", {}))
        if "idl" in keys
    ]
    return [f"the IDL {idl} is not in the package" for idl in idls if idl not in files]


def against_matrix(
    checkout: Checkout, files: dict[str, str], code: str, args: list[str]
) -> list[str]:
    paths = dict(re.findall(r'const (MATRIX|PROGRAMS): &str = "([^"]*)"', code))
    if paths["MATRIX"] not in files:
        return [f"the code reads {paths['MATRIX']}, which is not in the package"]
    known_failures = PurePosixPath(paths["MATRIX"]).with_name("known_failures_Fuchsia.json")
    found = [
        f"the code reads {known_failures}, not {path}"
        for path in files
        if "known_failures" in path and path != str(known_failures)
    ]
    if "--conformance" in args and f"{paths['PROGRAMS']}/{PEER}" not in files:
        found.append(f"--conformance needs the program {PEER}, which is not in the package")
    for target in json.loads(checkout.path(files[paths["MATRIX"]]).read_text()):
        for side in target.keys() & {"server", "client"}:
            program = (target.get("command", []) + target[side].get("command", []))[0]
            if str(PurePosixPath(paths["PROGRAMS"], program)) not in files:
                found.append(f"the program {program} is not in the package")
    return found


def unknown_urls(checkout: Checkout, urls: set[str]) -> list[str]:
    pages = [checkout.project / "README.md", *checkout.project.glob("docs/*.md")]
    return [
        f"{shown(checkout.gn_path(page))}: no package has {url}"
        for page in pages
        for url in re.findall(r"fuchsia-pkg://[\w./#-]+\.cm", page.read_text())
        if url not in urls
    ]
