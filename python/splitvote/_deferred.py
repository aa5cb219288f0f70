"""Stand-ins for the libraries that are slow to import, for use in annotations.

``import splitvote`` loads none of them, so that the command line starts quickly. A name imported
only under ``TYPE_CHECKING`` would make ``typing.get_type_hints`` fail. So public signatures say
``xarray.Dataset`` with the `xarray` from here, which imports the real one on that first look-up.
"""

import pkgutil
from typing import TYPE_CHECKING

__all__ = ["matplotlib", "pandas", "xarray"]


class _Deferred:
    """Stands for a module, and imports it when one of its public attributes is first looked up."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):  # tools that inspect a module probe for such names
            raise AttributeError(name)
        return pkgutil.resolve_name(f"{self._module}.{name}")


if TYPE_CHECKING:
    import matplotlib.axes
    import pandas
    import xarray
else:
    matplotlib, pandas, xarray = map(_Deferred, __all__)
