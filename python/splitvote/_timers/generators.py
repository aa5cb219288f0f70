"""Where draws come from."""

from .. import _core

# By the names that users give.
GENERATORS = {
    "pcg": _core.Generator.pcg,
    "fast": _core.Generator.fast,
    "java": _core.Generator.java,
}
