"""The spec that `coalkit analyze` runs: the registry's defaults, with gamma rates and checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from coalkit.interfaces.demography import Demography
from coalkit.interfaces.engine import InferenceEngine
from coalkit.interfaces.mutation import MutationModel
from coalkit.registry import installed
from coalkit.spec.document import Document


def default_spec(
    data: Path, length: int | None, settings: Sequence[str]
) -> tuple[dict[str, Any], Sequence[str]]:
    """Return a spec and the settings to apply to it.

    Whichever mutation model the settings pick has gamma rates, if it has site rates at all and
    the settings name no others. The checks are those that suit the engine and the demography.
    """
    document = Document({"mutation": {"site_rates": "gamma"}})
    for assignment in settings:
        document.assign(assignment)
    spec: dict[str, Any] = {"data": {"path": data, "length": length}}
    if _name(document, InferenceEngine.kind) == "mcmc" and "unique_event" not in document.content:
        is_comparable = _name(document, Demography.kind) in ("constant", "exponential_growth")
        spec["checks"] = ["growth"] * is_comparable + ["posterior_predictive"]
    mutation = document.content["mutation"]
    mutation = {"type": mutation} if isinstance(mutation, str) else mutation
    if not isinstance(mutation, dict) or not _has_site_rates(str(mutation.get("type"))):
        return spec, settings
    if "site_rates" not in mutation:  # A setting replaced the whole of `mutation`.
        return spec, [*settings, "mutation.site_rates=gamma"]
    return spec | {"mutation": {"site_rates": "gamma"}}, settings


def _name(document: Document, kind: str) -> str:
    """Return the type of the component under this key, as the registry spells it."""
    given = document.content.get(kind)
    name = given.get("type") if isinstance(given, dict) else given
    return str(name or installed().default_name(kind)).lower().replace("-", "_")


def _has_site_rates(name: str) -> bool:
    """Return False only for an installed model that lacks them. No name means HKY."""
    models = installed().of_kind(MutationModel.kind)
    model = models.get(name) or models.get(name.lower().replace("-", "_"))
    return model is None or "site_rates" in attrs.fields_dict(model)
