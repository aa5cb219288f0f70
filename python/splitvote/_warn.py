"""Warnings that point at the user's own line, however deep in the package they arise."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    # From Python 3.12 on, warnings.warn can do this itself, with skip_file_prefixes.
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
