"""What a program that embeds the library can count on, checked in fresh processes."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import genetempo as gt

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, /proc and rlimits")

# Each kernel as a function of a size: 1 takes a moment and runs in parallel, 60 takes seconds.
KERNELS = """
import os, signal, sys, threading, time
import numpy as np, scipy.sparse
import genetempo as gt
from genetempo.kernels import clustering, hmm, imputation
from genetempo.kernels.ontology import ontology_distances

def normal(*shape, gaps=0):
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < gaps, np.nan, rng.normal(size=shape))

def call(function, *arguments, **options):
    return lambda: function(*arguments, **options)

def chain(states):
    return np.full(states, 1 / states), np.full((states, states), 1 / states)

def training(size):
    model = hmm.Model(*chain(3), None, normal(3, 2), np.ones((3, 2)))
    plan = hmm.Training(size**3, -np.inf, True, True, [True] * 3, [True] * 3, [1e-3] * 2)
    return call(hmm.baum_welch, normal(40_000, 2), [10] * 4000, model, plan, hmm.Priors(), None)

def ontology(size):
    parents = [[]] + [[(term // 2, 0.8), (term // 3, 0.6)] for term in range(1, 400 * size)]
    genes = np.random.default_rng(0).integers(len(parents), size=(300 + 30 * size, 20)).tolist()
    return call(ontology_distances, parents, genes, genes, "wang", None)

def donors(size):
    values = normal(300, 10 * size, gaps=0.05)
    return call(imputation.by_donors, values, np.nan_to_num(values), None, warp=True)

def pairs(size):
    count = 500 + 100 * size
    return np.random.default_rng(0).random(count * (count - 1) // 2), np.arange(count) % 3

KERNELS = {
    "pdist": lambda size: call(gt.pdist, normal(600, 12 * size, gaps=0.02), "spearman"),
    "long rows": lambda size: call(gt.pdist, normal(8 * size, 20_000), "kendall"),
    "quadratic": lambda size: call(gt.pdist, normal(20, 500 * size), "weighted_goodman_kruskal"),
    "cdist": lambda size: call(gt.cdist, normal(50, 60 * size), normal(50, 60 * size), "dtw"),
    "neighbors": lambda size: call(gt.neighbors, normal(2000 * size, 8), 5, "pearson"),
    "dtw": lambda size: call(gt.dtw, *normal(2, 2000 * size)),
    "align": lambda size: call(gt.align, *normal(2, 30, 500 * size)),
    "align_all": lambda size: call(gt.align_all, list(normal(4, 1000 * size))),
    "regulation": lambda size: call(gt.regulation_test, normal(500, 9), n_resamples=size**2 * 10**6),
    "periodicity": lambda size: call(gt.periodicity_test, normal(500, 9), range(9), 4, n_resamples=size**2 * 2000),
    "permutation": lambda size: call(gt.permutation_test, normal(500, 30, gaps=0.001), np.arange(30) % 2, n_resamples=size**2 * 1000),
    "permanova": lambda size: call(gt.permanova, pairs(1)[0], pairs(1)[1], n_resamples=size**2 * 100),
    "mantel": lambda size: call(gt.mantel, pairs(1)[0], pairs(1)[0] ** 2, n_resamples=size**2 * 30),
    "forward_backward": lambda size: call(gt.forward_backward, normal(20_000, 8 * size), *chain(8 * size), [50] * 400),
    "viterbi": lambda size: call(gt.viterbi, normal(20_000, 8 * size), *chain(8 * size), [50] * 400),
    "baum_welch": training,
    "singles": lambda size: call(gt.neighbors, normal(1500 * size, 50), 5, "pearson", dtype=np.float32),
    "network": lambda size: lambda X=normal(1500 * size, 50): gt.neighbors_within(X, 0.5, "pearson").data,
    "sparse": lambda size: call(gt.neighbors, scipy.sparse.csr_array(normal(1000 * size, 60).round().clip(0)), 5),
    "barycenter": lambda size: call(gt.barycenter, normal(600, 15 * size)),
    "k_means": lambda size: call(clustering.k_means, normal(3000 * size, 12), clustering.MeansSettings(4 + size, 0, fuzzifier=1.2, starts=size)),
    "k_medoids": lambda size: call(clustering.k_medoids, np.abs(np.subtract.outer(*[normal(300 + 130 * size).astype("f")] * 2)), 30 * size, 0),
    "isa": lambda size: call(gt.isa, *pairs(size)),
    "ibsa": lambda size: call(gt.ibsa, pairs(size)[0], pairs(size)[0].round(3)),
    "ontology": ontology,
    "donors": donors,
}

def bits(result):
    if isinstance(result, tuple | list):
        return b"".join(map(bits, result))
    return np.asarray(result).tobytes()

def everything(_=None):
    return [bits(kernel(1)()) for kernel in KERNELS.values()]

def workers():
    time.sleep(0.2)  # a thread names itself once it runs
    names = (open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task"))
    return sum(name.startswith("genetempo") for name in names)
"""


def run(program, preamble=KERNELS, **variables):
    environment = {
        k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")
    } | variables
    command = [sys.executable, "-W", "ignore", "-c", preamble + textwrap.dedent(program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@on_linux
def test_importing_loads_numpy_alone_and_starts_no_thread():
    program = """
        import os, sys, numpy
        modules, threads = set(sys.modules), len(os.listdir("/proc/self/task"))
        import genetempo
        genetempo.pdist([[1, 2], [3, 5]]), genetempo.dtw([1], [2]), genetempo.aggregate([[0.1, 0.2]])
        new = {name.partition(".")[0] for name in set(sys.modules) - modules}
        print(*new - sys.stdlib_module_names - {"numpy"}, len(os.listdir("/proc/self/task")) - threads)
    """
    assert run(program, preamble="") == ["genetempo", "0"]


def test_every_public_name_loads():
    assert all(getattr(gt, name) is not None for name in gt.__all__)


def test_the_same_bits_at_any_thread_count_and_from_python_threads():
    program = """
        from concurrent.futures import ThreadPoolExecutor
        def with_threads(count):
            with gt.settings(threads=count):
                return everything()
        expected = with_threads(1)
        print(all(found == expected for found in ThreadPoolExecutor(4).map(with_threads, [2, 3, 7, 2])))
    """
    assert run(program) == ["True"]


@on_linux
def test_a_forked_child_works_in_parallel_even_if_the_parent_was_busy():
    program = """
        import multiprocessing, joblib
        expected = everything()
        threading.Thread(target=KERNELS["regulation"](25), daemon=True).start()
        def child(_):
            return everything() == expected and workers() > 0
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(child, range(2)))
        found = joblib.Parallel(2)(joblib.delayed(everything)() for _ in range(2))
        print(found == [expected] * 2)
    """
    assert run(program, GENETEMPO_NUM_THREADS="3") == ["True"] * 3


@on_linux
def test_ctrl_c_stops_every_kernel_and_leaves_it_usable():
    # The delay is counted in the caller's own CPU time, which a busy machine stretches little.
    # The bound is loose: a kernel that never looks would take seconds.
    program = """
        # A background job inherits SIGINT as ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        expected = everything()
        for name, kernel in KERNELS.items():
            job, clock, sent = kernel(60), time.pthread_getcpuclockid(threading.get_ident()), []
            def interrupt():
                sent.append(time.clock_gettime(clock))
                os.kill(os.getpid(), signal.SIGINT)
            threading.Timer(0.06, interrupt).start()
            try:
                job()
                print(name, "finished")
                time.sleep(1)
            except KeyboardInterrupt:
                if (delay := time.clock_gettime(clock) - sent[0]) > 0.6:
                    print(name, delay)
        print(everything() == expected)
    """
    assert run(program) == ["True"]


@on_linux
@pytest.mark.parametrize(
    ("variables", "settings", "own", "helpers"),
    [
        ({"OMP_NUM_THREADS": "1"}, None, None, 0),
        ({"OMP_NUM_THREADS": "4,1"}, None, None, 3),
        ({"OMP_NUM_THREADS": "1", "GENETEMPO_NUM_THREADS": "3"}, None, None, 2),
        ({"GENETEMPO_NUM_THREADS": "3"}, 5, None, 4),
        ({"GENETEMPO_NUM_THREADS": "3"}, 5, 2, 1),
    ],
)
def test_the_thread_count_comes_from_the_call_the_block_or_the_environment(
    variables, settings, own, helpers
):
    program = f"""
        with gt.settings(threads={settings}):
            gt.pdist(normal(3000, 20), threads={own})
        print(workers())
    """
    assert run(program, **variables) == [str(helpers)]


@on_linux
def test_a_call_runs_serially_if_threads_cannot_start():
    program = """
        X = normal(300, 20)
        print((gt.pdist(X, "dtw", threads=4) == gt.pdist(X, "dtw", threads=1)).all(), workers())
    """
    assert run(program, RUST_MIN_STACK=str(2**60)) == ["True", "0"]


@on_linux
def test_under_a_memory_cap_a_large_request_is_refused_with_its_size():
    program = """
        import resource
        wide, tall, long = normal(100, 100_000), normal(200_000, 70), normal(2, 3_000_000)
        emissions, distances = normal(3_000_000, 2), pairs(50)
        jobs = [
            call(gt.pdist, tall), call(gt.pdist, wide, "lss"), call(gt.neighbors, tall, 500),
            call(gt.align, *long), call(gt.regulation_test, tall), call(gt.isa, *distances),
            call(gt.periodicity_test, tall, range(70), 9), call(gt.viterbi, emissions, *chain(2)),
        ]
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 30_000_000, resource.RLIM_INFINITY))
        for job in jobs:
            try:
                job()
            except MemoryError as error:
                print("GB" in str(error) and ";" in str(error))
        print(gt.pdist(tall[:500], "dtw").shape == (124_750,))
    """
    assert run(program) == ["True"] * 9


def test_progress_rises_to_one_and_can_stop_a_call():
    X, seen = np.random.default_rng(0).normal(size=(200, 300)), []
    with gt.settings(progress=seen.append):
        gt.pdist(X, "dtw", threads=1)
    assert seen == sorted(seen)
    assert 0 < seen[-2] < seen[-1] == 1
    with gt.settings(progress=lambda done: 1 / 0), pytest.raises(ZeroDivisionError):
        gt.pdist(X, "dtw")
