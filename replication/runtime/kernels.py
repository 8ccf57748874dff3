"""Compiled loops, compiled once per install."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba

from replication.runtime.fingerprint import INSTALL_ROOT, cache_folder, digest

_PROJECT_IMPORT = re.compile(r"^from ((?:replication|data_sim)[\w.]*) import", re.MULTILINE)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached and free of the GIL, so that `thread_map` can run it on many cores.

    Import other kernels and constants from the module that defines them. Numba keeps the old code
    of a kernel called from another file, so the cache is named after those modules too.

    Copy an array with a loop: `a[:] = b` adds seconds of compiling, for its error message.
    """
    if function is None:
        return partial(kernel, **options)
    folder = cache_folder() / "kernels" / _import_fingerprint(Path(function.__code__.co_filename))
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(cache=True, nogil=True, **{"error_model": "numpy", **options})(function)
    finally:
        numba.config.CACHE_DIR = previous


@cache
def _import_fingerprint(path: Path) -> str:
    sources: dict[Path, str] = {}
    unread = [path]
    while unread:
        module = unread.pop()
        if module not in sources and module.is_file():
            sources[module] = module.read_text(encoding="utf-8")
            for name in _PROJECT_IMPORT.findall(sources[module]):
                unread.append(INSTALL_ROOT / f"{name.replace('.', '/')}.py")
    return digest(*sorted(sources.values()))
