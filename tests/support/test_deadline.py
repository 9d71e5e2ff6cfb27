import math
import time

import pytest

from graphcert._support.compiled import kernel
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError


@pytest.mark.parametrize("limit", [None, math.inf])
def test_no_limit_never_reads_the_clock(limit, monkeypatch):
    monkeypatch.delattr(time, "monotonic")
    deadline = Deadline(limit)
    passed, handed_on = deadline.share(0.5).has_passed(), deadline.time_limit
    monkeypatch.undo()
    assert (passed, handed_on, deadline.cut_short) == (False, limit, False)


def test_a_share_that_passes_marks_the_whole_as_cut_short():
    whole = Deadline(1000)
    assert whole.share(1e-15).has_passed()
    assert (whole.has_passed(), whole.cut_short) == (False, True)


def test_compiling_does_not_count(monkeypatch):
    import numba.core.dispatcher

    real, now = numba.core.dispatcher._FunctionCompiler.compile, [0.0]

    def slowly(*arguments):
        now[0] += 100
        return real(*arguments)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr("graphcert._support.deadline.CLOCK._paused_seconds", 0.0)
    monkeypatch.setattr(numba.core.dispatcher._FunctionCompiler, "compile", slowly)
    monkeypatch.setattr("graphcert._support.compiler.Kernel.enable_caching", lambda _: None)
    deadline = Deadline(10)
    assert kernel(lambda x: x + 1)(1) == 2
    assert (now[0], deadline.seconds_left) == (100, 10)


@pytest.mark.parametrize("limit", [0, -1, math.nan, "soon"])
def test_a_limit_must_be_a_positive_number(limit):
    with pytest.raises(InputError, match="time limit"):
        Deadline(limit)
