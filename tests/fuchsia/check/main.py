"""Checks all of the Fuchsia target that can be checked without Fuchsia. Run it by .ci/fuchsia."""

import sys

from checkout import PROJECT, Checkout, Mistakes
from plants import PLANTS


def main() -> int:
    checkout = Checkout(PROJECT / "target/fuchsia")
    failed = False
    for check, plants in PLANTS.items():
        try:
            check(checkout)
            for plant in plants:
                plant.try_on(checkout, check)
            print(f"ok: {check.__name__} (planted mistakes found: {len(plants)})")
        except Mistakes as mistakes:
            print(f"FAILED: {check.__name__}\n{mistakes}")
            failed = True
        sys.stdout.flush()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
