"""From a notebook and settings to an executed notebook."""

import os
import re
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from nbformat import NotebookNode
from tqdm import tqdm

from replication.publishing.chapters import Chapter
from replication.runtime import InputError, Settings, thread_count
from replication.runtime.cache import remember
from replication.runtime.fingerprint import (
    CACHE_VARIABLE,
    INSTALL_ROOT,
    cache_folder,
    digest,
    helpers_fingerprint,
    library_fingerprint,
)
from replication.runtime.garbage import COLLECT_LESS
from replication.runtime.settings import SETTINGS_VARIABLE
from replication.runtime.sources import CHAPTER_VARIABLE
from replication.runtime.threads import THREADS_VARIABLE

MEMORY_PER_NOTEBOOK = 3 * 2**30
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


class NotebookError(InputError):
    """A notebook failed. The message has its name and the traceback."""


def default_jobs() -> int:
    """As many notebooks at once as the cores and the memory allow."""
    return max(1, min(thread_count(), psutil.virtual_memory().total // MEMORY_PER_NOTEBOOK))


def read_notebook(path: Path) -> NotebookNode:
    import jupytext  # slow to import, and a build from the cache never needs it

    notebook = jupytext.reads(path.read_text(encoding="utf-8"), fmt="py:percent")
    notebook.metadata = NotebookNode(kernelspec=NotebookNode(_KERNELSPEC))
    return notebook


def page_settings(path: Path, settings: Settings) -> Settings:
    """One run of a lesson serves every effort and what-if."""
    return settings if Chapter(path.parent).is_paper else settings.for_lesson()


def notebook_key(path: Path, settings: Settings) -> str:
    shared, settings = helpers_fingerprint(path.parent), page_settings(path, settings)
    return digest(library_fingerprint(), shared, path.read_bytes(), settings.to_json())


class Executor:
    """Runs notebooks under one `Settings`, each in a fresh kernel unless it is in the cache."""

    def __init__(self, settings: Settings, threads: int | None = None) -> None:
        self.settings = settings
        self.threads = threads or thread_count()
        self._kernels: set[Any] = set()
        self._stopped = threading.Event()

    def execute(self, path: Path) -> NotebookNode:
        key = notebook_key(path, self.settings)

        def run() -> NotebookNode:
            notebook = self._run(path)
            if notebook_key(path, self.settings) != key:
                raise NotebookError(f"{path.parent} changed while {path.name} ran. Run it again.")
            return notebook

        return remember(key, run)

    def execute_all(self, paths: Sequence[Path], jobs: int) -> dict[Path, NotebookNode]:
        """Run in parallel. The first failure, or Ctrl-C, stops the others."""
        # Pages of one chapter wait for each other's shared steps, so take the chapters in turn.
        folders = dict.fromkeys(path.parent for path in paths)
        turns = zip_longest(*([path for path in paths if path.parent == f] for f in folders))
        with ThreadPoolExecutor(jobs) as pool:
            try:
                running = {p: pool.submit(self.execute, p) for p in chain(*turns) if p}
                finished = as_completed(running.values())
                for future in tqdm(finished, "Notebooks", len(paths), unit="page"):
                    future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._stop()
                raise
        return {path: running[path].result() for path in paths}

    def _stop(self) -> None:
        self._stopped.set()
        for manager in list(self._kernels):
            if pid := getattr(manager.provisioner, "pid", None):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def _run(self, path: Path) -> NotebookNode:
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from nbclient import NotebookClient
        from nbclient.exceptions import CellExecutionError, DeadKernelError

        name = f"{path.parent.name}/{path.name}"

        def check_stopped(**_: object) -> None:
            if self._stopped.is_set():
                raise NotebookError(f"{name} was stopped.")

        check_stopped()
        notebook = read_notebook(path)
        started = time.monotonic()
        with TemporaryDirectory(prefix="page-") as scratch:
            manager = AsyncKernelManager(
                # No search path: the kernel is this Python, whatever the user has registered.
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
                transport="ipc",
                ip=f"{scratch}/k",
            )
            client = NotebookClient(
                notebook,
                km=manager,
                extra_arguments=[f"--IPKernelApp.code_to_run={COLLECT_LESS}"],
                startup_timeout=300,
                iopub_timeout=120,
                raise_on_iopub_timeout=True,
                record_timing=False,
                coalesce_streams=True,
                on_cell_start=check_stopped,
            )
            self._kernels.add(manager)
            try:
                environment = self._environment(path, scratch)
                client.execute(cwd=scratch, env=environment, cleanup_kc=True)
            except CellExecutionError as error:
                raise NotebookError(f"{name} failed.\n{_COLOUR_CODE.sub('', str(error))}") from None
            except DeadKernelError:
                message = f"{name} failed: its kernel died. If memory is short, lower --jobs."
                raise NotebookError(message) from None
            finally:
                self._kernels.discard(manager)
        for cell in notebook.cells:
            for output in cell.get("outputs", []):
                if output.get("name") == "stderr":
                    raise NotebookError(f"{name} would show a warning:\n{output.text}")
        notebook.metadata["seconds"] = time.monotonic() - started
        return notebook

    def _environment(self, path: Path, scratch: str) -> dict[str, str]:
        # One BLAS thread: sums then have one order, and `thread_map` supplies the parallelism.
        libraries = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
        search_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if not INSTALL_ROOT.name.endswith("-packages"):
            search_path.insert(0, str(INSTALL_ROOT))  # the very code that was fingerprinted
        return {
            # Dask sets this for its workers. It makes every large array fault its pages in afresh.
            **{
                name: value
                for name, value in os.environ.items()
                if name != "MALLOC_TRIM_THRESHOLD_"
            },
            **{f"{library}_THREADS": "1" for library in libraries},
            THREADS_VARIABLE: str(self.threads),
            SETTINGS_VARIABLE: page_settings(path, self.settings).to_json(),
            CHAPTER_VARIABLE: str(path.parent),
            CACHE_VARIABLE: str(cache_folder()),
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "PYTHONHASHSEED": "0",
            "IPYTHONDIR": scratch,
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
