"""Memories against the code that they describe."""
