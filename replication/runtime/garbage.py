"""Spend less time in Python's garbage collector, in the processes that this project starts."""

import atexit
import gc


def collect_less() -> None:
    """The scientific libraries make about a million objects that live as long as the process.

    Searching those for cycles, during the imports and again at exit, is a third of a short run.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


# For a process that is started with a line of code.
COLLECT_LESS = f"from {__name__} import collect_less; collect_less()"
