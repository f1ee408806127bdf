"""Likelihoods and ages by importance sampling of histories."""

from coalkit import Registry, hookimpl
from coalkit_plugins.importance.engine import Importance
from coalkit_plugins.importance.proposals import (
    GriffithsTavare,
    HobolthUyenoyamaWiuf,
    StephensDonnelly,
)

__all__ = ["GriffithsTavare", "HobolthUyenoyamaWiuf", "Importance", "StephensDonnelly"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("importance", Importance)
    registry.add("griffiths_tavare", GriffithsTavare)
    registry.add("stephens_donnelly", StephensDonnelly)
    registry.add("hobolth_uyenoyama_wiuf", HobolthUyenoyamaWiuf)
