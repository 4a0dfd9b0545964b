"""Checks all of the Fuchsia target that can be checked without Fuchsia. Run it by .ci/fuchsia."""

import sys

from build_files import check_format, check_sources, check_unchanged_tree
from checkout import PROJECT, Checkout, Mistakes
from manifests import check_manifests
from type_check import check_types

CHECKS = [check_format, check_unchanged_tree, check_sources, check_manifests, check_types]


def main() -> int:
    checkout = Checkout(PROJECT / "target/fuchsia")
    failed = False
    for check in CHECKS:
        try:
            check(checkout)
            print(f"ok: {check.__name__}")
        except Mistakes as mistakes:
            print(f"FAILED: {check.__name__}\n{mistakes}")
            failed = True
        sys.stdout.flush()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
