"""What one program delivered on one alignment, and at what cost."""

from dataclasses import dataclass

from benchmarks.estimates import Estimate
from benchmarks.measure import Usage


@dataclass(frozen=True)
class Performance:
    """A timed run.

    Attributes:
        charged_seconds: The part of the CPU time that the effective draws are divided by.
        converged: The program's own verdict, if it gives one.
    """

    program: str
    estimates: dict[str, Estimate]
    usage: Usage
    charged_seconds: float
    converged: bool | None = None

    def ess_per_cpu_second(self, name: str) -> float:
        """Return the effective draws of this quantity for each second charged."""
        return self.estimates[name].ess / self.charged_seconds

    def tail_ess_per_cpu_second(self, name: str) -> float:
        """Return the same for its 5% and 95% quantiles."""
        return self.estimates[name].tail_ess / self.charged_seconds
