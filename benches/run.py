"""The scoreboard: genetempo against its fastest peers and the best hand-written recipes."""

import argparse
import json
import os
import platform
import runpy
import sys
import warnings
from importlib import import_module
from pathlib import Path

# These would handicap NumPy, and are read when it loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)


MODULES = (
    "dtw",
    "distances",
    "backend",
    "clusters",
    "permutation",
    "genes",
    "hmm",
    "evaluation",
    "workflows",
    "sweep",
    "features",
    "commands",
)


def duration(seconds: float) -> str:
    unit, size = next((u, s) for u, s in [("s", 1), ("ms", 1e-3), ("us", 0)] if seconds >= s)
    return f"{seconds / (size or 1e-6):.3g} {unit}"


def is_over(result: dict) -> bool:
    return (result["peak_bytes"] or 0) > (result["bound_bytes"] or float("inf"))


def falls_short(result: dict) -> bool:
    return is_over(result) or any(rival["ratio"] < rival["target"] for rival in result["rivals"])


def describe(name: str, result: dict) -> str:
    peak = result["peak_bytes"]
    memory = "" if peak is None else f"peak {peak / 1e6:.0f} MB" + " OVER" * is_over(result)
    lines = [f"{name:48}{duration(result['seconds']):>10}  {memory}"]
    for rival in result["rivals"]:
        verdict = "" if rival["ratio"] >= rival["target"] else "  MISSED"
        lines.append(
            f"    {rival['name']:44}{duration(rival['seconds']):>10}{rival['ratio']:>9.3g}x  "
            f"target {rival['target']:.3g}x{verdict}"
        )
    lines += [f"    {rival:44}skipped: {why}" for rival, why in result["skipped"].items()]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="run the rows that start with one of these")
    parser.add_argument("--list", action="store_true", help="only list the rows")
    parser.add_argument("--json", type=Path, help="also write the results here")
    parser.add_argument("--add", type=Path, action="append", default=[], help="a file of more rows")
    parser.add_argument("--threads", type=int, help="for everyone; by default all cores")
    parser.add_argument("--rounds", type=int, default=7, help="the best of this many counts")
    parser.add_argument("--simd", help="a lower SIMD level for genetempo, such as avx2")
    arguments = parser.parse_args()
    if arguments.threads:
        for library in ("GENETEMPO", "OMP", "NUMBA", "RAYON", "OPENBLAS"):
            os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    warnings.simplefilter("ignore")

    import harness
    from genetempo import __version__, _core

    level = arguments.simd or _core.simd_levels()[0]
    _core.set_simd_level(level)
    for module in MODULES:
        import_module(f"rows.{module}")
    for path in arguments.add:
        runpy.run_path(str(path))
    # The sweep is long, and runs only when asked for.
    wanted = (
        (lambda n: n.startswith(tuple(arguments.rows)))
        if arguments.rows
        else (lambda n: not n.startswith("sweep"))
    )
    names = list(filter(wanted, harness.ROWS))
    if arguments.list or not names:
        sys.exit(print("\n".join(names or harness.ROWS)) or not names)

    machine = f"{platform.machine()}, {harness.CORES} threads, {level}"
    print(f"genetempo {__version__} on {machine}")
    results, disagreeing = {}, []
    for name in names:
        try:
            results[name] = harness.measure(harness.ROWS[name](), arguments.rounds)
            print(describe(name, results[name]), flush=True)
        except AssertionError as disagreement:
            disagreeing.append(name)
            print(f"{name:48}DISAGREES: {disagreement}", flush=True)
        except Exception as reason:
            print(f"{name:48}skipped: {type(reason).__name__}: {reason}", flush=True)
    missed = [name for name, result in results.items() if falls_short(result)]
    print(
        f"{len(results) - len(missed)} of {len(results)} rows meet every target",
        *missed,
        sep="\n  missed: ",
    )
    if arguments.json:
        record = {"version": __version__, "machine": machine, "rows": results}
        arguments.json.write_text(json.dumps(record, indent=1))
    sys.exit(bool(disagreeing))


if __name__ == "__main__":
    main()
