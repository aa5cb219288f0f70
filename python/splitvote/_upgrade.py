"""The one place that knows how earlier releases pickled their values.

A pickle names each class by its module, and holds its fields. So when a class moves, add its old
module to `MOVED`; and when it gains a field, say in `install` what older values stand for.
"""

import sys
from types import ModuleType

from ._failover.distributions import LogNormal, Samples
from ._failover.scenario import Scenario
from ._value import ADDED_FIELDS

MOVED: dict[str, list[type]] = {"splitvote._failover.cluster": [LogNormal, Samples]}


def install() -> None:
    """Called once the package's own modules are all imported."""
    for name, classes in MOVED.items():
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module).update({kind.__name__: kind for kind in classes})
    ADDED_FIELDS[Scenario] = lambda _: {"model_version": 1}
