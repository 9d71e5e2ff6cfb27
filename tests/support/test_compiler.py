"""Each run is a process of its own, since the cache and the notice are about whole runs."""

import os
import subprocess
import sys

import numpy as np
import pytest

from graphcert._support import compiler
from graphcert._support.compiled import kernel
from graphcert._support.compiler import NOTICE

HEADER = "from graphcert._support.compiled import kernel\n"
CALLER = """
from callee import OFFSET, scaled
@kernel
def shifted(x): return scaled(x) + OFFSET
print(shifted(10), shifted(0.5))
"""


def run(folder, *, factor=2, before=""):
    callee = f"OFFSET = 1\n@kernel\ndef scaled(x): return {factor} * x"
    (folder / "callee.py").write_text(HEADER + callee)
    (folder / "caller.py").write_text(HEADER + CALLER)
    command = [sys.executable, "-B", "-c", f"{before}\nimport caller"]
    settings = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    done = subprocess.run(
        command, cwd=folder, env=settings, capture_output=True, text=True, check=True
    )
    return done.stdout, done.stderr


def test_a_run_says_once_that_it_compiles_and_does_so_only_after_a_change(tmp_path):
    assert run(tmp_path) == ("21 2.0\n", f"{NOTICE}\n")
    assert run(tmp_path) == ("21 2.0\n", "")
    assert run(tmp_path, factor=4) == ("41 3.0\n", f"{NOTICE}\n")


def test_logging_silences_the_notice(tmp_path):
    quiet = "import logging; logging.getLogger('graphcert').setLevel(logging.ERROR)"
    assert run(tmp_path, before=quiet) == ("21 2.0\n", "")


def test_a_later_worker_process_compiles_in_silence(tmp_path):
    workers = """
import multiprocessing
context = multiprocessing.get_context("spawn")
workers = [context.Process(target=exec, args=["import caller"]) for _ in range(2)]
workers[1].start()
workers[1].join()
"""
    assert run(tmp_path, before=workers) == ("21 2.0\n" * 2, "")


def test_every_method_that_is_overridden_still_exists_in_numba():
    classes = [each for each in vars(compiler).values() if isinstance(each, type)]
    ours = [each for each in classes if each.__module__ == compiler.__name__]
    new = {
        name
        for each in ours
        for name in vars(each)
        if not name.startswith("__") and not hasattr(each.__base__, name)
    }
    assert new == {"_compile_as_callee"}


@kernel
def _checked_entry(values, place):
    if place >= len(values):
        raise IndexError("beyond the end")
    return values[place]


@kernel
def _first_plus(values, place):
    return _checked_entry(values, 0) + _checked_entry(values, place)


def test_a_kernel_serves_both_python_and_other_kernels():
    values = np.array([1.0, 2.0, 4.0])
    assert (_first_plus(values, 2), _checked_entry(values, 1)) == (5, 2)
    with pytest.raises(IndexError, match="beyond the end"):
        _first_plus(values, 3)
