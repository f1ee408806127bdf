"""The `local_regraft` sweep."""
