"""Counts the mutants of PyPI's thrift package that the conformance checks catch."""

import argparse
import json
import random
import statistics
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import left_out
from folders import CHECKOUT, TOOLS
from mutants import Mutant, all_mutants
from trial import COSTLY, FOUNDATIONS, Trial

# The checks that hold without a mutation, by side and layers.
Baseline = dict[tuple[str, str], set[str]]


@dataclass
class Outcome:
    # The checks that held without the mutation, and are broken with it.
    findings: list[str] = field(default_factory=list)
    can_import: bool = True
    is_partial: bool = False


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run.py", description=__doc__)
    parser.add_argument("--sample", type=int, help="try this many mutants, and not all")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--jobs", type=int, default=2, help="mutants at a time")
    parser.add_argument("--binary", type=Path, default=CHECKOUT / "target/release/thrift-cross")
    parser.add_argument(
        "--both-sides", action="store_true", help="try the client even if the server was caught"
    )
    parser.add_argument(
        "--resume",
        choices=["untried", "survivors"],
        help="keep the outcomes of the last run with this seed, and try only these",
    )
    flags = parser.parse_args()
    if not flags.binary.is_file():
        parser.error(f"there is no {flags.binary}: run cargo build --release, or give --binary")
    return flags


def measure_baseline(binary: Path, mutants: list[Mutant]) -> Baseline:
    baseline = {}
    places = {(side, layers) for it in mutants for side in it.sides() for layers in it.layers()}
    with TemporaryDirectory(dir=TOOLS) as folder:
        trial = Trial(binary, Path(folder), None)
        for side, layers in sorted(places):
            verdicts = trial.run(side, layers)
            if verdicts.is_partial or not verdicts.held:
                sys.exit(f"the unmutated {side} did not get through the checks on {layers}")
            print(f"{side} on {layers}: {len(verdicts.held)} checks hold, and not", end=" ")
            print(", ".join(sorted(verdicts.broken)), flush=True)
            baseline[side, layers] = verdicts.held
    return baseline


def try_mutant(mutant: Mutant, baseline: Baseline, flags: argparse.Namespace) -> Outcome:
    with TemporaryDirectory(dir=TOOLS) as folder:
        trial = Trial(flags.binary, Path(folder), mutant)
        if not trial.can_import(mutant.module):
            return Outcome(can_import=False)
        outcome = Outcome()
        for side in mutant.sides():
            for layers, checks in rounds(mutant, side, baseline):
                verdicts = trial.run(side, layers, "|".join(checks))
                outcome.is_partial |= verdicts.is_partial
                if verdicts.broken:
                    outcome.findings = sorted({*outcome.findings, *verdicts.broken})
                    break
            if outcome.findings and not flags.both_sides:
                break
        return outcome


def rounds(mutant: Mutant, side: str, baseline: Baseline) -> list[tuple[str, set[str]]]:
    """The layers and the checks of each run. The first run with a finding is the last."""
    held = [(layers, baseline[side, layers]) for layers in mutant.layers()]
    runs = [
        (layers, part)
        for layers, checks in held
        for part in [checks & FOUNDATIONS, checks - FOUNDATIONS - COSTLY]
    ]
    runs += [(layers, checks & COSTLY) for layers, checks in held]
    return [(layers, checks) for layers, checks in runs if checks]


def summarize(outcomes: dict[str, Outcome]) -> None:
    tried = {name: outcome for name, outcome in outcomes.items() if outcome.can_import}
    counts = [len(outcome.findings) for outcome in tried.values() if outcome.findings]
    for name in sorted(name for name, outcome in tried.items() if not outcome.findings):
        print(f"survived: {name}")
    print(f"{len(outcomes) - len(tried)} cannot be imported, and are not counted")
    print(f"{sum(outcome.is_partial for outcome in tried.values())} had a run that was cut short")
    print(f"{len(counts)} of {len(tried)} caught")
    if counts:
        print(f"{len(counts) / len(tried):.1%}, with a median of {statistics.median(counts):g}")
        for findings, mutants in sorted(Counter(counts).items()):
            print(f"{mutants:5} with {findings} findings")


def main() -> None:
    flags = parse_flags()
    mutants = all_mutants()
    reasons = left_out.reasons(mutants)
    print(f"{len(mutants)} mutants, of which {len(reasons)} are left out:")
    for reason, count in Counter(reasons.values()).most_common():
        print(f"{count:5} {reason}")
    # Shuffling comes first, so that leaving one mutant out keeps the rest of a sample.
    random.Random(flags.seed).shuffle(mutants)
    sample = [mutant for mutant in mutants if mutant not in reasons][: flags.sample]

    record = TOOLS / f"outcomes-{flags.seed}.json"
    stored = json.loads(record.read_text()) if flags.resume and record.exists() else {}
    outcomes = {name: Outcome(**outcome) for name, outcome in stored.items()}

    def is_due(mutant: Mutant) -> bool:
        known = outcomes.get(str(mutant))
        return not known or (flags.resume == "survivors" and not known.findings)

    due = list(filter(is_due, sample))
    baseline = measure_baseline(flags.binary, due)
    pool = ThreadPoolExecutor(flags.jobs)
    try:
        trials = {pool.submit(try_mutant, it, baseline, flags): str(it) for it in due}
        for finished in as_completed(trials):
            name = trials[finished]
            outcomes[name] = outcome = finished.result()
            record.write_text(json.dumps({name: asdict(it) for name, it in outcomes.items()}))
            if outcome.can_import:
                print(f"{name}: {', '.join(outcome.findings) or 'SURVIVED'}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    summarize({str(mutant): outcomes[str(mutant)] for mutant in sample})


if __name__ == "__main__":
    main()
