"""Each module here is one section of the report, found by its file name.

A section has a docstring, whose first line is its title, and `def run(bench: Bench) -> None`.
"""
