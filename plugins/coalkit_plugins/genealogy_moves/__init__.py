"""The classical moves on genealogies (Tavaré, sections 9.5 to 9.7), and a race between them."""

from coalkit import Registry, hookimpl
from coalkit_plugins.genealogy_moves.kuhner import Kuhner
from coalkit_plugins.genealogy_moves.larget_simon import LargetSimonGlobal, LargetSimonLocal
from coalkit_plugins.genealogy_moves.level_moves import PartnerSwap, TopRedraw, WaitRedraw
from coalkit_plugins.genealogy_moves.markovtsova import Markovtsova
from coalkit_plugins.genealogy_moves.race import Entrant, Race
from coalkit_plugins.genealogy_moves.wilson_balding import WilsonBalding
from coalkit_plugins.genealogy_moves.yang_rannala import YangRannala

__all__ = [
    "Entrant",
    "Kuhner",
    "LargetSimonGlobal",
    "LargetSimonLocal",
    "Markovtsova",
    "PartnerSwap",
    "Race",
    "TopRedraw",
    "WaitRedraw",
    "WilsonBalding",
    "YangRannala",
]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("kuhner", Kuhner)
    registry.add("yang_rannala", YangRannala)
    registry.add("wilson_balding", WilsonBalding)
    registry.add("larget_simon_global", LargetSimonGlobal)
    registry.add("larget_simon_local", LargetSimonLocal)
    registry.add("top_redraw", TopRedraw)
    registry.add("partner_swap", PartnerSwap)
    registry.add("wait_redraw", WaitRedraw)
    registry.add("markovtsova", Markovtsova)
    registry.add("race", Race)
