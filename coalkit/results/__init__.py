"""What a run returns, its diagnostics and its files."""
