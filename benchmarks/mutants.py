"""Mutation testing of the checkers and the verifier: which small changes does no test notice?

    python benchmarks/mutants.py [FILE_PATTERN ...] [--seconds 1] [--record FILE] [--tests ...]

Each mutant lives only in the memory of a forked process, so no source file is ever changed.
"""

import argparse
import gc
import inspect
import json
import os
import resource
import signal
import sys
import time
import warnings
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from _pytest.runner import runtestprotocol
from mutations import mutants_of
from timing import print_table

from graphcert._support import compiled, hashing

ROOT = Path(__file__).resolve().parents[1]
TESTS = [str(ROOT / "tests" / folder) for folder in ("certificates", "proofs", "graphs")]
PYTEST_OPTIONS = [
    "-qq",
    "--capture=sys",
    "-p",
    "no:cacheprovider",
    "-p",
    "no:logging",
    "-p",
    "no:faulthandler",
]
MEMORY = 4 * 2**30


def sources():
    """The files to mutate, by their names inside the package.

    The writers of proofs are left out, because the verifier trusts nothing that they write.
    """
    from graphcert import certificates, graphs, proofs

    routing = {"graphs/routing.py": Path(graphs.__file__).with_name("routing.py")}
    return routing | {
        str(file.relative_to(folder.parent)): file
        for folder in (Path(package.__file__).parent for package in (certificates, proofs))
        for file in sorted(folder.rglob("*.py"))
        if file.parent != folder / "write"
    }


def interpret_kernels(labels):
    """Leave these files' kernels as Python, which can be traced and changed without compiling."""
    compile_kernel, quietly = compiled.kernel, np.errstate(all="ignore")
    modules = {"graphcert." + label.removesuffix(".py").replace("/", ".") for label in labels}

    def kernel(function):
        if function.__module__ not in modules:
            return compile_kernel(function)
        # The compiled hash would return a Python integer, which does not wrap around.
        function.__globals__["mixed"] = quietly(hashing.mixed.py_func)
        return quietly(function)

    compiled.kernel = kernel


def run_test(item, following):
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", RuntimeWarning)
        runtestprotocol(item, log=False, nextitem=following)


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, files, seconds, record):
        self.texts = {label: (str(file), file.read_text()) for label, file in files.items()}
        self.seconds, self.record = seconds, record
        self.killed = json.loads(record.read_text()) if record and record.exists() else {}
        self.covering, self.cost, self.kills = defaultdict(set), {}, defaultdict(Counter)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        """Raise a failure at once: its report would cost more than most tests."""
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            raise call.excinfo.value

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("Some tests could not be collected.")
        # Shrinking a failure would only take time.
        for item in session.items:
            test = getattr(item, "function", None)
            if settings := getattr(test, "_hypothesis_internal_use_settings", None):
                test._hypothesis_internal_use_settings = hypothesis.settings(
                    settings, phases=[hypothesis.Phase.generate], report_multiple_bugs=False
                )
        for item, following in zip(session.items, [*session.items[1:], None], strict=True):
            self.trace(item, following)
        self.functions = {
            (f.__code__.co_filename, f.__code__.co_firstlineno, f.__code__.co_name): f
            for f in filter(inspect.isfunction, gc.get_objects())
        }
        gc.freeze()
        if fragile := self.first_failure(list(self.cost), lambda: None):
            pytest.exit(f"{fragile.nodeid} fails in a fork, without any mutant.", 1)
        rows = [self.mutate(label, *text) for label, text in self.texts.items()]
        rows.append(("All", *(sum(row[k] for row in rows) for k in (1, 2))))
        print_table(["File", "Mutants", "Killed"], (row for row in rows if row[1]))
        return True

    def trace(self, item, following):
        """Note the lines that a test reaches, and its time. It must pass."""
        filenames = {filename for filename, _ in self.texts.values()}
        lines = set()

        def on_line(frame, event, argument):
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        started = time.process_time()
        sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename in filenames else None)
        try:
            run_test(item, following)
        finally:
            sys.settrace(None)
        self.cost[item] = time.process_time() - started
        for line in lines:
            self.covering[line].add(item)

    def mutate(self, label, filename, text):
        """Print the survivors of one file, and count its mutants and those killed."""
        mutants = list(mutants_of(text, label))
        for mutant in (mutant for mutant in mutants if mutant.name not in self.killed):
            tests = self.tests_for(mutant, filename)
            if killer := tests and self.first_failure(tests, self.installer(mutant, filename)):
                self.kills[mutant.function][killer] += 1
                self.killed[mutant.name] = killer.nodeid
            else:
                place = f"{mutant.old.lineno}:{mutant.old.col_offset}"
                print("survived" if tests else "unreached", place, mutant.name, flush=True)
        if self.record:
            self.record.write_text(json.dumps(self.killed, indent=0))
        return label, len(mutants), sum(mutant.name in self.killed for mutant in mutants)

    def tests_for(self, mutant, filename):
        """Those that reach it in time: earlier killers, then the cases of each test in turn."""
        # A line that only opens a bracket never runs, so the next one stands for it.
        lines = mutant.old.lineno, mutant.line, mutant.line + 1
        reaching = next(filter(None, (self.covering[filename, line] for line in lines)), set())
        kills, cases, turn = self.kills[mutant.function], Counter(), {}
        for item in sorted(reaching, key=self.cost.get):
            cases[item.function] += 1
            turn[item] = cases[item.function] * self.cost[item]
        chosen, spent = [], 0.0
        for item in sorted(reaching, key=lambda item: (not kills[item], turn[item])):
            if spent < self.seconds:
                chosen.append(item)
                spent += self.cost[item]
        return chosen

    def installer(self, mutant, filename):
        """A call that gives the live function the mutant's code, for all who have imported it."""
        definition = mutant.function
        first_line = min(node.lineno for node in [definition, *definition.decorator_list])
        function = self.functions[filename, first_line, definition.name]
        return partial(setattr, function, "__code__", mutant.code(filename))

    def first_failure(self, tests, install):
        """The test that fails, hangs or crashes in a fork after `install()`, if any does.

        The limit is on CPU time, so a busy machine kills no mutant.
        """
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
                install()
                for item, following in zip(tests, [*tests[1:], None], strict=True):
                    signal.setitimer(signal.ITIMER_PROF, 1.5 + 4 * self.cost[item])
                    run_test(item, following)
                    os.write(writer, b".")
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader, "rb") as stream:
            passed = len(stream.read())
        os.waitpid(child, 0)
        return tests[passed] if passed < len(tests) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("patterns", nargs="*", default=[""], help="parts of the files' names")
    parser.add_argument("--seconds", type=float, default=1, help="test time for one mutant")
    parser.add_argument("--record", type=Path, help="keeps the kills, so a rerun tries the rest")
    parser.add_argument("--tests", nargs="+", default=TESTS, help="test files or folders")
    options = parser.parse_args()
    # The benchmarks' module names would hide the tests' helpers.
    sys.path.remove(str(ROOT / "benchmarks"))
    files = {
        label: file
        for label, file in sources().items()
        if any(pattern in label for pattern in options.patterns)
    }
    interpret_kernels(files)
    campaign = Campaign(files, options.seconds, options.record)
    return pytest.main([*PYTEST_OPTIONS, *options.tests], plugins=[campaign])


if __name__ == "__main__":
    sys.exit(main())
