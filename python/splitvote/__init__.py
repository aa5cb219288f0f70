"""How often OpenSearch's election timers collide, and how long a cluster stays without a leader.

For the timers, start with `Round` or `Race`, `contested_probability`, `estimate_contested` and
`sweep`. After an outage, pass the logs to `diagnose`. To plan for a real cluster, pass its
`Evidence` to `predict`, `check` and `tune`. For an imagined one, start with `Cluster` and
`simulate_failover`. `plot` draws results.

Times are milliseconds, and may also be given as text such as ``"10s"`` or as a ``timedelta``. A bad
value raises ValueError and a wrong type TypeError, with a message that names the argument.

Examples:
    >>> import splitvote as sv
    >>> round(sv.contested_probability(sv.Round.equal(n=5, bound="10s"), delta=100), 6)
    0.04877
"""

from . import _core, _upgrade, faults, plot, prevote
from ._check.check import check
from ._check.result import Check
from ._diagnosis.diagnose import diagnose
from ._diagnosis.report import Report
from ._estimate import Estimate, Interval
from ._evidence.calibrate import calibrate
from ._evidence.evidence import Evidence
from ._failover.cluster import Cluster
from ._failover.failovers import Failovers
from ._failover.headroom import headroom
from ._failover.simulate import simulate_failover
from ._failover.sweep import sweep_failover
from ._finding import Finding
from ._laws.distributions import LogNormal, Samples
from ._logs.calibration import Calibration, Cost
from ._logs.example import example_logs
from ._logs.history import History
from ._logs.read import read_logs
from ._prediction.predict import predict
from ._prediction.prediction import Prediction
from ._sampling.estimators import (
    estimate_all_contested,
    estimate_contested,
    estimate_split_vote,
    simd_level,
)
from ._sampling.rounds import RoundCount, rounds_until_uncontested
from ._sampling.schedules import Adversary, BackOff
from ._sampling.sweep import sweep
from ._sampling.wait import Wait, time_until_uncontested
from ._timers.bounds import (
    all_contested_bound,
    close_pair_bound,
    contested_bound,
    linear_bound,
    worst_case_bound,
)
from ._timers.delays import (
    JavaRandom,
    delay_count,
    non_negative,
    random_delay,
    to_long,
    to_positive_long_at_most,
)
from ._timers.exact import contested_probability, smallest_m_min, split_vote_probability
from ._timers.race import Race
from ._timers.round import Round
from ._timers.settings import Settings
from ._tuning.advice import Advice
from ._tuning.tune import tune

__version__ = _core.VERSION
# Lets pickles from earlier releases load. It patches modules, so it follows all the imports.
_upgrade.install()

__all__ = [
    "Adversary",
    "Advice",
    "BackOff",
    "Calibration",
    "Check",
    "Cluster",
    "Cost",
    "Estimate",
    "Evidence",
    "Failovers",
    "Finding",
    "History",
    "Interval",
    "JavaRandom",
    "LogNormal",
    "Prediction",
    "Race",
    "Report",
    "Round",
    "RoundCount",
    "Samples",
    "Settings",
    "Wait",
    "all_contested_bound",
    "calibrate",
    "check",
    "close_pair_bound",
    "contested_bound",
    "contested_probability",
    "delay_count",
    "diagnose",
    "estimate_all_contested",
    "estimate_contested",
    "estimate_split_vote",
    "example_logs",
    "faults",
    "headroom",
    "linear_bound",
    "non_negative",
    "plot",
    "predict",
    "prevote",
    "random_delay",
    "read_logs",
    "rounds_until_uncontested",
    "simd_level",
    "simulate_failover",
    "smallest_m_min",
    "split_vote_probability",
    "sweep",
    "sweep_failover",
    "time_until_uncontested",
    "to_long",
    "to_positive_long_at_most",
    "tune",
    "worst_case_bound",
]
