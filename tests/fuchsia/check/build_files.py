"""Checks the GN files with GN itself."""

from pathlib import Path

from checkout import SCAFFOLD, Checkout, Mistakes, Targets, shown


def check_format(checkout: Checkout) -> None:
    files = [*checkout.project.rglob("*.gn"), *checkout.project.rglob("*.gni")]
    checkout.gn("format", "--dry-run", *map(str, files))


def check_unchanged_tree(checkout: Checkout) -> None:
    """GN resolves `:tests` with only the crates that Fuchsia's tree offers."""
    checkout.generate()


def check_sources(checkout: Checkout) -> None:
    targets = checkout.generate()
    Mistakes.raise_any(unloaded_files(checkout, targets) + wrong_sources(checkout, targets))


def unloaded_files(checkout: Checkout, targets: Targets) -> list[str]:
    loaded = {target.build_file for target in targets.values()}
    files = (shown(checkout.gn_path(path)) for path in checkout.project.rglob("BUILD.gn"))
    return [
        f"{file}: no `tests` group depends on it"
        for file in files
        if file not in loaded and not file.startswith(SCAFFOLD)
    ]


def wrong_sources(checkout: Checkout, targets: Targets) -> list[str]:
    """A crate's files are those beside and below its root, but for another crate's root."""
    ours = [target for target in targets.values() if target.is_ours]
    crates = [(target, crate) for target in ours for crate in target.metadata.get("crate", [])]
    roots = {crate["root"] for _, crate in crates}
    found = []
    for target, crate in crates:
        root = checkout.path(crate["root"])
        files = {crate["root"]}
        if root.name == "lib.rs" or not root.with_name("lib.rs").exists():
            files |= set(map(checkout.gn_path, root.parent.rglob("*.rs"))) - roots
        found += differences(target.build_file, "sources", set(crate["sources"]), files)
    return found


def differences(build_file: str, key: str, listed: set[str], wanted: set[str]) -> list[str]:
    def written(path: str) -> Path:
        return Path(shown(path)).relative_to(Path(build_file).parent)

    return [
        *(f'{build_file}: add "{written(path)}" to {key}' for path in sorted(wanted - listed)),
        *(f'{build_file}: remove "{written(path)}" from {key}' for path in sorted(listed - wanted)),
    ]
