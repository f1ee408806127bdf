"""Specs: strict YAML to components and back, and their JSON Schema."""
