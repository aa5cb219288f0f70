"""The random number generators that draws can come from."""

from typing import Literal, TypeAlias

from .. import _core

GeneratorName: TypeAlias = Literal["pcg", "fast", "java"]
GENERATORS: dict[GeneratorName, _core.Generator] = {
    "pcg": _core.Generator.pcg,
    "fast": _core.Generator.fast,
    "java": _core.Generator.java,
}
