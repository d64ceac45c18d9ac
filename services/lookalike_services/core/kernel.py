"""The one way in which loops are compiled, and two processor instructions for use inside them."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_compile = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use, cache on disk and run without the GIL. Indices are not checked."""
    return cast("Callable[Arguments, Result]", _compile(function))


def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _target, builder, _signature, arguments: builder.ctpop(arguments[0])


def _prefetch(_context: Any, address: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return numba.void(address), emit


popcount: Any = intrinsic(_popcount)
_prefetch_line: Any = intrinsic(_prefetch)


@kernel
def read_ahead(address: int, size: int) -> None:
    """Asks for memory that a scan will soon need, so that fetching and computing overlap.

    An address past the end of an array is harmless.
    """
    for line in range(0, size, 64):
        _prefetch_line(address + line)
