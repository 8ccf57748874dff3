"""The settings of one run, which each notebook's kernel receives in its environment."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Literal, TypeVar, get_args

from replication.runtime.errors import InputError

Effort = Literal["quick", "standard", "full"]
SETTINGS_VARIABLE = "REPLICATION_SETTINGS"
T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    """Seed, effort, negative control and what-if overrides (`KEY=VALUE` strings)."""

    seed: int = 1
    effort: Effort = "standard"
    null: bool = False
    overrides: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "overrides", tuple(self.overrides))
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}; use a whole number from 0 up.")
        if self.effort not in get_args(Effort):
            raise InputError(f"The effort is {self.effort!r}; use quick, standard or full.")
        for override in self.overrides:
            if "=" not in override:
                raise InputError(f"The override {override!r} has no value; write KEY=VALUE.")

    @classmethod
    def from_environment(cls) -> "Settings":
        """The settings that the build gave this process, or the defaults."""
        return cls(**json.loads(os.environ.get(SETTINGS_VARIABLE, "{}")))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def for_lesson(self) -> "Settings":
        """A lesson plants its own effects to make its point, so it follows only the seed."""
        return Settings(seed=self.seed)

    def by_effort(self, *, quick: T, standard: T, full: T) -> T:
        """Choose a grid or a number of repeats for this run's effort."""
        return {"quick": quick, "standard": standard, "full": full}[self.effort]

    @property
    def caveats(self) -> list[str]:
        """Why results under these settings are not the replication; empty if they are."""
        caveats = []
        if self.overrides:
            caveats.append(f"what-if: {', '.join(self.overrides)}")
        if self.null:
            caveats.append("negative control: outcomes are independent of every predictor")
        if self.effort == "quick":
            caveats.append("quick effort: fewer null SNPs and fewer repeats")
        return caveats

    @property
    def provenance(self) -> str:
        """One line for exported files, which says that they come from simulated people."""
        return "; ".join([f"Simulated data, seed {self.seed}", *self.caveats])

    @property
    def what_if_column(self) -> dict[str, str]:
        """The column that an exported table gains under overrides."""
        return {"what_if": f"what-if: {', '.join(self.overrides)}"} if self.overrides else {}
