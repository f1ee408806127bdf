"""Seeds, threads and progress, and the steps that every run goes through."""
