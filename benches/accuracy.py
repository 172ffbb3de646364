"""Prints each measure of accuracy beside its target. Name some groups to run only those."""

import sys
import warnings
from importlib import import_module

from harness import UnavailableError
from measures import GROUPS, Measure

MODULES = ("scale", "genes", "fusion", "timing", "clusters", "comparisons")


def main():
    warnings.simplefilter("ignore")
    for module in MODULES:
        import_module(f"measures.{module}")
    missed, count = [], 0
    for name, group in GROUPS.items():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        print(name, flush=True)
        try:
            for result in group():
                print(
                    result if isinstance(result, Measure) else result.round(3).to_string(),
                    flush=True,
                )
                if isinstance(result, Measure):
                    count += 1
                    missed += [] if result.is_met else [f"{name}: {result.name}"]
        except (UnavailableError, ImportError) as reason:
            print(f"    skipped: {reason}")
    print(
        f"{count - len(missed)} of {count} measures meet their targets", *missed, sep="\n  missed: "
    )


if __name__ == "__main__":
    main()
