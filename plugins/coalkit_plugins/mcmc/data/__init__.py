"""The kinds of data that a chain can be given, each with its likelihood and its start."""
