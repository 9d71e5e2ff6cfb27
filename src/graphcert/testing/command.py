"""A solver in any language, run as `COMMAND... PROBLEM.mat ANSWER.csv`."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert._support.validation import positive
from graphcert.problems.problem import Problem
from graphcert.testing.answers import SolverAnswer, SolverFault

# How much of the end of a failed command's output is quoted.
QUOTED_BYTES, QUOTED_LINES = 2000, 8


class CommandError(InputError):
    """The command cannot be started at all, which says nothing about the solver."""


class Command:
    """A program that `check_solver` can test like a Python function.

    It runs without a shell, in the current folder, with two more arguments: the MAT file that holds
    the problem, and the CSV file to write. It may write a dual point to `dual.csv` beside that.

    Args:
        words: The program and its own arguments.
        time_limit: Seconds for each run, after which it is ended with all that it has started.
    """

    def __init__(self, words: Sequence[str | os.PathLike[str]], time_limit: float = 60) -> None:
        if isinstance(words, str) or not words:
            raise InputError("The command must be a list of words, such as ['octave', 'solve.m'].")
        self.words = [os.fspath(word) for word in words]
        self.time_limit = positive(time_limit, "time_limit")

    def __call__(self, problem: Problem) -> SolverAnswer:
        from graphcert.testing.files.answers import read_answer
        from graphcert.testing.files.mat import write_problem

        # A new folder for each run, so that an earlier answer is never taken for this one.
        with tempfile.TemporaryDirectory(prefix="graphcert-") as folder:
            given, answer, dual = (
                Path(folder, f) for f in ("problem.mat", "answer.csv", "dual.csv")
            )
            with given.open("wb") as stream:
                write_problem(problem, stream)
            output = self._run([*self.words, str(given), str(answer)])
            if not answer.is_file():
                raise SolverFault("no answer", f"it ended without writing ANSWER.csv.{output}")
            try:
                return read_answer(problem, answer, dual if dual.is_file() else None)
            except InputError as error:
                cause = str(error).removeprefix(folder + os.sep)
                raise SolverFault("no answer", f"its file cannot be read. {cause}") from None

    def _run(self, words: list[str]) -> str:
        """Run to a successful end, and return the last of the output as a quotation."""
        # A pipe would stay open for as long as any process that the command leaves behind.
        with tempfile.TemporaryFile() as log:
            process = _start(words, log)
            try:
                status = process.wait(self.time_limit)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                _end(process)
            output = _quotation(log)
        if status is None:
            raise SolverFault(
                "time limit", f"it had not ended after {self.time_limit:g} s.{output}"
            )
        if status < 0:
            name = signal.strsignal(-status)
            raise SolverFault("command failed", f"the signal {-status} ({name}) ended it.{output}")
        if status:
            raise SolverFault("command failed", f"its exit status was {status}.{output}")
        return output


def _start(words: list[str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    except OSError as error:
        advice = ""
        if Path(words[0]).is_file():
            advice = " Put the script's interpreter before it, such as octave or python."
        elif len(words[0].split()) > 1:
            advice = " No shell is used, so give the command as separate words, without quotes."
        raise CommandError(f"Cannot run {quoted(words[0])}: {error.strerror}.{advice}") from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End whatever still runs in the command's own process group."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _quotation(log: IO[bytes]) -> str:
    log.seek(max(log.seek(0, os.SEEK_END) - QUOTED_BYTES, 0))
    lines = [line for line in log.read().decode(errors="replace").splitlines() if line.strip()]
    return "\n  | ".join([" Its output ended with:", *lines[-QUOTED_LINES:]]) if lines else ""
