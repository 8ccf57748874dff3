"""What any notebook holds: its folder, its shared steps and this run's settings."""

import importlib.util
import sys
from functools import cached_property
from types import ModuleType

from replication.plots import use_style
from replication.runtime import Settings
from replication.runtime.sources import chapter_folder


class Lesson:
    """A folder of notebooks. Making one applies the book's plot style."""

    def __init__(self, name: str, settings: Settings | None = None) -> None:
        self.name = name
        self.folder = chapter_folder(name)
        self.settings = settings or Settings.from_environment().for_lesson()
        use_style()

    @cached_property
    def steps(self) -> ModuleType:
        """The chapter's `steps.py`."""
        name = f"{self.name}_steps"
        spec = importlib.util.spec_from_file_location(name, self.folder / "steps.py")
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
