"""Checks that rivals agree with genetempo, then times them in turn."""

import ctypes
import gc
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(os.environ.get("GENETEMPO_DATA", Path(__file__).parents[2] / "shared" / "data"))
CORES = int(os.environ.get("GENETEMPO_NUM_THREADS", os.cpu_count() or 1))

# A rival is not timed again once it has taken this long.
_SECONDS = 3.0
_SHORTEST_SAMPLE = 0.02
# Other libraries' idle workers spin for a while after a call, on the cores of whoever runs next.
_SETTLE = 0.15


class UnavailableError(Exception):
    """A row cannot run here, for the reason given."""


@dataclass
class Rival:
    """`run` is timed. `convert` turns its result into ours, outside the timing."""

    name: str
    run: Callable[[], Any]
    convert: Callable[[Any], Any] | None = lambda result: result
    """None if the rival computes something else, as a yardstick does."""
    target: float = 1
    """The least that its time over ours should be."""
    tolerance: float = 1e-7


@dataclass
class Contest:
    ours: Callable[[], Any]
    rivals: list[Rival]
    input_bytes: int = 0
    """With the output's size, it gives the bound on memory."""
    answer: Callable[[Any], Any] = lambda result: result
    """What the rivals' results are compared with."""


ROWS: dict[str, Callable[[], Contest]] = {}


def row(name: str, **variants: tuple[Any, ...]) -> Callable[[Callable[..., Contest]], None]:
    """Registers a row, or one per variant, whose arguments the builder gets."""

    def register(build: Callable[..., Contest]) -> None:
        for variant, arguments in (variants or {"": ()}).items():
            ROWS[f"{name}/{variant}".rstrip("/")] = lambda given=arguments: build(*given)

    return register


def data_file(relative: str) -> Path:
    if not (DATA / relative).exists():
        raise UnavailableError(f"needs {relative} under GENETEMPO_DATA")
    return DATA / relative


def normal(*shape: int, gaps: float = 0) -> np.ndarray:
    rng = np.random.default_rng(shape)
    return np.where(rng.random(shape) < gaps, np.nan, rng.normal(size=shape))


def upper(square: Any) -> np.ndarray:
    square = np.asarray(square)
    return square[~np.tri(len(square), dtype=bool)]


def peak_memory(run: Callable[[], Any]) -> tuple[Any, int | None]:
    """The result, and how far the resident memory rose; None where Linux's counters are absent."""

    def resident(counter: str) -> int:
        return 1024 * int(
            re.search(rf"{counter}:\s*(\d+)", Path("/proc/self/status").read_text())[1]
        )

    gc.collect()
    try:
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return run(), None
    before = resident("VmRSS")
    result = run()
    return result, resident("VmHWM") - before


@dataclass
class _Timer:
    run: Callable[[], Any]
    samples: list[float] = field(default_factory=list)
    calls: int = 1

    def first(self) -> Any:
        """Warms up. A call so slow that warming up cannot matter counts as a sample."""
        start = time.perf_counter()
        result = self.run()
        seconds = time.perf_counter() - start
        self.samples += [seconds] * (seconds > 5 * _SECONDS)
        return result

    def sample(self) -> None:
        if sum(self.samples) > _SECONDS:
            return
        time.sleep(_SETTLE)
        start = time.perf_counter()
        for _ in range(self.calls):
            self.run()
        self.samples.append((time.perf_counter() - start) / self.calls)
        self.calls = max(1, int(_SHORTEST_SAMPLE / min(self.samples)))


def measure(contest: Contest, rounds: int) -> dict[str, Any]:
    """The best time of each, from interleaved runs."""
    contest.ours()
    result, peak = peak_memory(contest.ours)
    parts = result if isinstance(result, tuple) else [result]
    output_bytes, expected = (
        sum(getattr(part, "nbytes", 0) for part in parts),
        contest.answer(result),
    )
    rivals, timers, skipped = [], [], {}
    for rival in contest.rivals:
        timer = _Timer(rival.run)
        try:
            theirs = timer.first()
        except Exception as error:
            skipped[rival.name] = f"{type(error).__name__}: {error}".splitlines()[0]
            continue
        rivals.append(rival)
        timers.append(timer)
        if rival.convert:
            close = {"rtol": rival.tolerance, "atol": rival.tolerance, "err_msg": rival.name}
            np.testing.assert_allclose(rival.convert(theirs), expected, **close)
    del result, expected, parts
    ours = _Timer(contest.ours)
    for _ in range(rounds):
        for timer in (ours, *timers):
            timer.sample()
    seconds = min(ours.samples)
    return {
        "seconds": seconds,
        "peak_bytes": peak,
        "bound_bytes": output_bytes + 3 * contest.input_bytes + 50_000_000
        if contest.input_bytes
        else None,
        "rivals": [
            {
                "name": rival.name,
                "seconds": min(timer.samples),
                "ratio": min(timer.samples) / seconds,
                "target": rival.target,
            }
            for rival, timer in zip(rivals, timers, strict=True)
        ],
        "skipped": skipped,
    }
