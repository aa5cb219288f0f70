"""The random number generators that draws can come from."""

from typing import Literal, TypeAlias

from .. import _core

GeneratorName: TypeAlias = Literal["fast", "pcg", "java"]
GENERATORS: dict[GeneratorName, _core.Generator] = {
    "fast": _core.Generator.fast,
    "pcg": _core.Generator.pcg,
    "java": _core.Generator.java,
}
