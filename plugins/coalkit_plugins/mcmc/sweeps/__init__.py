"""Proposals that move the state with its mutations, and so peel almost nothing."""
