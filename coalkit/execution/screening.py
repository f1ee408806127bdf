"""Run every installed check on the data, and turn what they find into warnings or a refusal."""

import contextlib
from typing import Any

import attrs

from coalkit.data.observed import Observed
from coalkit.data.samples import UndefinedError
from coalkit.errors import DataError
from coalkit.interfaces.check import DataCheck
from coalkit.registry import installed


@attrs.frozen
class Screening:
    """The messages of the checks."""

    warnings: tuple[str, ...]
    #: What stops an engine that assumes one genealogy. To other engines these are warnings.
    refusals: tuple[str, ...]

    def require_one_genealogy(self, place: str) -> None:
        if self.refusals:
            problems = "\n".join(self.refusals)
            raise DataError(f"{place}: {problems}" if place else problems)


def screen(observed: Observed) -> Screening:
    warnings, refusals = list(observed.data.warnings), []
    checks: dict[str, Any] = installed().of_kind(DataCheck.kind)
    for name, check_class in checks.items():
        with contextlib.suppress(UndefinedError):
            for finding in check_class().examine(observed):
                if finding.refuses and not finding.can_be_allowed:
                    refusals.append(finding.message)
                elif finding.refuses and name not in observed.data.allow:
                    allowed = ", ".join([*observed.data.allow, name])
                    override = f"To infer from the data as they are, set data.allow to [{allowed}]."
                    refusals.append(f"{finding.message} {override}")
                else:
                    warnings.append(finding.message)
    return Screening(tuple(warnings), tuple(refusals))
