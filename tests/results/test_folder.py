"""A folder holds one run's results: all old or all new."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import genetempo as gt

on_posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and permissions")


def course(number):
    return gt.TimeCourse([[number, -1]], [0, 1 + number], name=str(number))


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_a_second_run_removes_the_firsts_files_and_no_others(run, files, tmp_path):
    out = tmp_path / "out"
    run("fuse", *files, "--all-genes", "--out", out)
    (out / "mine.tsv").write_text("mine")
    run("fuse", *files, "--out", out)
    assert not (out / "all_genes.tsv").exists()
    (out / "all_genes.tsv").write_text("mine too")
    assert (
        "not listed as an earlier" in run("fuse", *files, "--all-genes", "-o", out, status=1).stderr
    )
    assert [(out / f"{n}.tsv").read_text() for n in ("mine", "all_genes")] == ["mine", "mine too"]


@pytest.mark.parametrize("failing", range(12))
def test_a_file_that_cannot_be_replaced_leaves_the_old_run(failing, tmp_path, monkeypatch):
    course(1).save(tmp_path)
    before, move, moves = contents(tmp_path), Path.replace, iter(range(99))

    def locked(source, target):
        if next(moves) == failing:
            raise PermissionError("open in a spreadsheet")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        course(2).save(tmp_path)
    assert contents(tmp_path) == before


def test_runs_at_once_leave_one_whole_run(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: course(number).save(tmp_path / "shared"), range(24)))
    course(int(gt.load(tmp_path / "shared").name)).save(tmp_path / "alone")
    assert contents(tmp_path / "shared") == contents(tmp_path / "alone")


def stopped(folder, method, call, number):
    """Saves course 2 in a process that signals itself at the given call of a method of Path."""
    program = f"""
import itertools, os, pathlib, genetempo as gt
real, calls = pathlib.Path.{method}, itertools.count()
def stopping(*arguments, **options):
    if next(calls) == {call}:
        os.kill(os.getpid(), {int(number)})
    return real(*arguments, **options)
pathlib.Path.{method} = stopping
gt.TimeCourse([[2, -1]], [0, 3], name="2").save({str(folder)!r})
"""
    return subprocess.run([sys.executable, "-c", program]).returncode


@on_posix
@pytest.mark.parametrize(("method", "call", "left"), [("write_text", 1, 1), ("replace", 8, 2)])
def test_a_request_to_terminate_leaves_one_run(method, call, left, tmp_path):
    course(1).save(tmp_path / "out")
    assert stopped(tmp_path / "out", method, call, signal.SIGTERM) == -signal.SIGTERM
    course(left).save(tmp_path / "expected")
    assert contents(tmp_path / "out") == contents(tmp_path / "expected")


@on_posix
def test_a_swap_that_was_killed_is_undone(tmp_path):
    course(1).save(tmp_path)
    before = contents(tmp_path)
    assert stopped(tmp_path, "replace", 8, signal.SIGKILL) == -signal.SIGKILL
    os.utime(tmp_path / ".replacing", (0, 0))
    assert gt.load(tmp_path).name == "1"
    assert contents(tmp_path) == before


@on_posix
def test_files_get_the_usual_permissions(tmp_path):
    course(1).save(tmp_path)
    (tmp_path / "usual").touch()
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


def test_saving_a_commands_result_back_keeps_its_other_files(run, files, tmp_path):
    run("fuse", *files, "--all-genes", "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    gt.load(tmp_path / "out").save(tmp_path / "out")
    assert contents(tmp_path / "out").keys() == before.keys()
    assert (tmp_path / "out/report.html").read_bytes() == before["report.html"]
