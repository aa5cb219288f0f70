"""Keeps a sweep's finished work in an SQLite file, so that the sweep can resume.

A row holds a tally: the encoded result of one point of the grid over one range of trial numbers.
Rows are only ever added, and a reader picks rows that do not overlap, so any number of processes
may share a file. The table ``model`` holds the seed and the arguments that all rows depend on.

`file` reads and writes, `damage` checks a file before it is used, and `layout` describes the
tables. Each kind of sweep supplies its own `Layout`, and encodes its own tallies.
"""

from .file import Checkpoint
from .layout import Layout, Row

__all__ = ["Checkpoint", "Layout", "Row"]
