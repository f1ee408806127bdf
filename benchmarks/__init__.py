"""Benchmarks of coalkit against its peers. Run them from the root of the repository."""
