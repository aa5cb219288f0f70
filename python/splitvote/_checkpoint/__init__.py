"""Finished work in an SQLite file.

A row is the result of one point over one range of trials. Rows are only ever added, and a reader
picks rows that do not overlap, so any number of processes may share a file.
"""

from .file import Checkpoint
from .layout import Layout, Row

__all__ = ["Checkpoint", "Layout", "Row"]
