"""Numba's compiler, set up to spend less time on code that runs just as fast.

Numba optimises every function by itself, wraps it for Python and makes machine code of it. It then
does all that again inside each caller. Here a kernel that another kernel calls stops at LLVM's
intermediate code, and only a kernel that Python calls is finished and cached.

This is the only module that uses Numba's internals.
"""

# mypy: allow-subclassing-any

import functools
import gc
import hashlib
import inspect
import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, registry, types
from numba.core.runtime import rtsys
from numba.core.typed_passes import NopythonRewrites
from numba.core.typing.templates import AbstractTemplate
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import lower_builtin

NOTICE = "graphcert is compiling the code for this task, which takes some seconds on a first run."


class Kernel(registry.CPUDispatcher):
    """A function that is compiled for the types of its arguments when it is first called."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        options |= {"nopython": True, "no_cfunc_wrapper": True}
        super().__init__(function, {}, options, _EntryCompiler)

    def enable_caching(self) -> None:
        self._cache = _Cache(self.py_func)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What other kernels see: a function whose code is linked into theirs."""
        compiled_for = functools.cache(self._compile_as_callee)

        class Call(AbstractTemplate):
            key = self.py_func

            def generic(self, argument_types: Any, _: object) -> Any:
                # Otherwise each literal argument, such as 0 or True, would have code of its own.
                return compiled_for(tuple(map(types.unliteral, argument_types))).signature

        def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            callee = compiled_for(signature.args)
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, arguments)

        lower_builtin(self.py_func, types.VarArg(types.Any))(call)
        self.targetctx.refresh()
        return types.Function(Call)

    def _compile_as_callee(self, argument_types: Any) -> Any:
        flags = self.targetdescr.options.parse_as_flags(compiler.Flags(), self.targetoptions)
        contexts = self.typingctx, self.targetctx
        pipeline = _CalleeCompiler(*contexts, None, argument_types, None, flags, {})
        return pipeline.compile_extra(self.py_func)


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        """Leave out two slow passes for what no kernel has: closures and array expressions."""
        [pipeline] = super().define_pipelines()
        needless = InlineClosureLikes, NopythonRewrites
        pipeline.passes = [step for step in pipeline.passes if step[0] not in needless]
        pipeline.finalize()
        return [pipeline]


class _EntryCompiler(_Compiler):
    """Compiles a kernel that Python calls and that is not in the cache."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        _give_notice()
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        # The compiler makes millions of objects, and Python would scan them again and again.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _CalleeCompiler(_Compiler):
    """Compiles a kernel that another kernel calls."""

    def define_pipelines(self) -> Any:
        # Flags that were set any earlier would make Numba compile NumPy's functions a second time.
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = _CalleeLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _EntryLibrary(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        # The wrapper only unpacks Python's arguments, but is often longer than the kernel.
        for function in module.functions:
            if module.name == "wrapper" and not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Only a light simplification, since the whole module is optimised afterwards."""
        module.data_layout = self.codegen._data_layout
        for function in module.functions:
            if module.name != "wrapper" and not function.is_declaration:
                passes, builder = self.codegen._function_pass_manager(opt=1)
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Loops of a fixed length are unrolled by now, and unrolling the others gains little.

        The exception is the loop behind `x ** 2`, so an inner loop should multiply instead.
        """
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _CalleeLibrary(_EntryLibrary):
    def _optimize_final_module(self) -> None:
        """It is optimised with its caller."""

    def _finalize_final_module(self) -> None:
        """It needs no machine code of its own."""
        self._finalized = True


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a kernel without first importing all that Numba needs only to compile one."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, *arguments: object) -> Any:
        """Numba sees a change only in the kernel's own file, so an upgrade could keep old code."""
        return super()._index_key(*arguments), frozenset(_dependencies(self._py_func))


def _dependencies(function: Any) -> Iterator[object]:
    """The constants that a kernel names, and a hash of the file of each kernel that it calls."""
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, Kernel):
            yield _source_hash(value.py_func.__module__)
            yield from _dependencies(value.py_func)
        elif isinstance(value, int | float):
            yield name, repr(value)


@functools.cache
def _source_hash(module: str) -> bytes:
    return hashlib.sha256(inspect.getsource(sys.modules[module]).encode()).digest()


@functools.cache
def _give_notice() -> None:
    """Once in a process. Python prints it on standard error unless logging has been set up."""
    # Worker processes are numbered, and the first speaks for all.
    if multiprocessing.current_process().name.endswith(("MainProcess", "-1")):
        logging.getLogger("graphcert").warning(NOTICE)
