"""Whole photo libraries: what each photo still needs, making it, and keeping it."""
