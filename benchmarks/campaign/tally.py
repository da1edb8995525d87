"""One row of the campaign's table."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.campaign.forks import BlockedError
from benchmarks.campaign.world import FaultError


@dataclass
class Tally:
    runs: int = 0
    landed: int = 0  # runs in which the fault met the work
    failures: list[str] = field(default_factory=list)
    skipped: str = ""  # why

    @contextlib.contextmanager
    def run(self, about: object) -> Iterator[None]:
        self.runs += 1
        try:
            yield
        except (FaultError, BlockedError) as error:
            self.failures.append(f"{error} [{about}]")
