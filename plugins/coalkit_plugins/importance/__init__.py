"""Importance sampling of histories."""
