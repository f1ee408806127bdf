"""The spec that `coalkit analyze` runs: the registry's defaults, with gamma rates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from coalkit.interfaces.mutation import MutationModel
from coalkit.registry import installed
from coalkit.spec.document import Document


def default_spec(
    data: Path, length: int | None, settings: Sequence[str]
) -> tuple[dict[str, Any], Sequence[str]]:
    """Return a spec and the settings to apply to it.

    Whichever mutation model the settings pick has gamma rates, if it has site rates at all and
    the settings name no others.
    """
    spec: dict[str, Any] = {"data": {"path": data, "length": length}}
    mutation = _mutation_after(settings)
    if not isinstance(mutation, dict) or not _has_site_rates(str(mutation.get("type"))):
        return spec, settings
    if "site_rates" not in mutation:  # A setting replaced the whole of `mutation`.
        return spec, [*settings, "mutation.site_rates=gamma"]
    return spec | {"mutation": {"site_rates": "gamma"}}, settings


def _mutation_after(settings: Sequence[str]) -> Any:
    document = Document({"mutation": {"site_rates": "gamma"}})
    for assignment in settings:
        document.assign(assignment)
    mutation = document.content["mutation"]
    return {"type": mutation} if isinstance(mutation, str) else mutation


def _has_site_rates(name: str) -> bool:
    """Return False only for an installed model that lacks them. No name means HKY."""
    models = installed().of_kind(MutationModel.kind)
    model = models.get(name) or models.get(name.lower().replace("-", "_"))
    return model is None or "site_rates" in attrs.fields_dict(model)
