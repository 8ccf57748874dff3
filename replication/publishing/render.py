"""Turn staged pages into HTML with Jupyter Book."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from replication.publishing.handouts import for_jupyter
from replication.runtime import InputError
from replication.runtime.files import write_tree
from replication.runtime.fingerprint import source_files
from replication.runtime.garbage import COLLECT_LESS

_JUPYTER_BOOK = f"{COLLECT_LESS}; from jupyter_book.cli.main import main; main()"


def render(staged: Mapping[str, bytes]) -> dict[str, bytes]:
    """The site's files. Any warning from Sphinx is an error."""
    with TemporaryDirectory(prefix="book-") as scratch:
        stage = Path(scratch).resolve()
        write_tree(stage, staged)
        command = [sys.executable, "-c", _JUPYTER_BOOK, "build", str(stage), "-qW", "--keep-going"]
        sphinx = subprocess.run(command, capture_output=True, text=True, check=False)
        if sphinx.returncode:
            complaints = sphinx.stderr.partition("Traceback")[0].strip() or sphinx.stderr
            raise InputError(f"Sphinx found faults:\n{complaints.replace(f'{stage}/', '')}")
        site = stage / "_build" / "html"
        files = {
            path.relative_to(site).as_posix(): path.read_bytes() for path in source_files(site)
        }
    # These are what the download buttons give, and Jupyter does not read the book's directives.
    for name in [n for n in files if n.startswith("_sources/") and n.endswith(".ipynb")]:
        notebook = nbformat.reads(files[name].decode(), as_version=4)
        files[name] = nbformat.writes(for_jupyter(notebook)).encode()
    return files
