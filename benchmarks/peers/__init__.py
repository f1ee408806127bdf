"""The workloads, and the scripts that run other programs on them."""
