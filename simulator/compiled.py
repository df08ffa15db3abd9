"""How inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """Compile with numba on first call, and keep the machine code for later processes."""
    return _compile(function)


def vectorised(function: Kernel) -> Kernel:
    """As `compiled`, but sums may be reordered, which lets the CPU add many terms at once."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Kernel, **flags: Any) -> Kernel:
    kernel = numba.njit(function, nogil=True, error_model="numpy", **flags)
    # numba raises where no cache folder is writable; the kernel works all the same.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Kernel, kernel)
