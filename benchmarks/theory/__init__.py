"""Benchmarks of `coalkit.theory`."""
