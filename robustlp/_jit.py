"""The one way in which both packages compile with numba."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba


def jit(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and keep the machine code on disk for the next process.

    Division by zero follows numpy. Kernels are serial: numba's own threads do not survive a fork.
    """
    # numba names a cache file after the function, and misses changes to its callees in other files.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        kernel.enable_caching()
    except RuntimeError:  # the package's folder and the home folder are both read-only
        _cache_in_temporary_folder(kernel)
    return kernel


@cache
def _digest(folder: Path) -> str:
    """A checksum of the files in a folder that hold compiled code."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"{zlib.crc32(b''.join(text for text in sources if b'@jit' in text or b'@intrinsic' in text)):x}"


def _cache_in_temporary_folder(kernel: Any) -> None:
    """The cache is code that gets run, so it goes in a folder that only this user can write, or nowhere."""
    config: Any = numba.config
    configured = config.CACHE_DIR
    with suppress(OSError, RuntimeError, AttributeError):  # Windows has no getuid
        folder = Path(tempfile.gettempdir()) / f"robustlp-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            config.CACHE_DIR = str(folder)
            kernel.enable_caching()
    config.CACHE_DIR = configured
