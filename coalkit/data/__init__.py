"""Samples and genealogies as plain arrays. Nothing here reads or writes a file."""
