"""Every engine, reader and statistic, small and large, with plugins and the cost of scheduling."""
