"""The spec that `coalkit analyze` starts from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from coalkit.interfaces.mutation import MutationModel
from coalkit.registry import installed
from coalkit.spec.document import Document


def default_spec(data: Path, length: int | None, settings: Sequence[str]) -> dict[str, Any]:
    """Return the registry's defaults, with gamma rates if the model that `settings` pick can."""
    spec: dict[str, Any] = {"data": {"path": data, "length": length}}
    if _takes_site_rates(settings):
        spec["mutation"] = {"site_rates": "gamma"}
    return spec


def _takes_site_rates(settings: Sequence[str]) -> bool:
    document = Document({"mutation": {}})
    for assignment in settings:
        document.assign(assignment)
    mutation = document.content["mutation"]
    name = mutation.get("type") if isinstance(mutation, dict) else mutation
    models = installed().of_kind(MutationModel.kind)
    model = models.get(str(name)) or models.get(str(name).lower().replace("-", "_"))
    return model is None or "site_rates" in attrs.fields_dict(model)
