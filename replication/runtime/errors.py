"""Errors that a user can act on, and how commands report them."""

import sys
from collections.abc import Callable

from replication.runtime.garbage import collect_less


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix."""


def run_command(command: Callable[[], object]) -> None:
    """Run a command line, turning bad input and file trouble into a message and exit status 1."""
    collect_less()
    try:
        command()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
