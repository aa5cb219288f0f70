from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

from ._failover.trace import Event
from ._finding import Line, Severity

_Limit: TypeAlias = tuple[int, int]
_How: TypeAlias = tuple[int | None, Callable[[int], None] | None]
_Node: TypeAlias = tuple[int, bool]
_Response: TypeAlias = tuple[int, int, int]
_Columns: TypeAlias = dict[str, NDArray[Any]]
_Kept: TypeAlias = list[tuple[_Node, _Response]]
_Names: TypeAlias = Sequence[int | str | None]

VERSION: str

BOUND: _Limit
CANDIDATES: _Limit
ROUNDS: _Limit
TRIALS: _Limit
THREADS: _Limit
SAMPLED_TIMES: _Limit
NODES: _Limit
DATA_NODES: _Limit
FAULTS: _Limit
FAILOVERS: _Limit
HISTORY: _Limit
LAW: _Limit
LAWS: _Limit
TABULATED: _Limit
WAITS: _Limit
PROBE_ROUND_TRIPS: _Limit
SERVER: str

class _Spec(TypedDict):
    name: str
    key: str
    default: int
    limit: _Limit
    is_count: bool
    is_dynamic: bool

def server_name(text: str) -> str: ...
def setting_specs(server: str) -> list[_Spec]: ...
def parse_time(name: str, text: str) -> Fraction: ...
def parse_setting(server: str, name: str, text: str, label: str) -> int: ...
def format_setting(name: str, value: int) -> str: ...
def non_negative(x: int) -> int: ...
def to_positive_long_at_most(x: int, upper: int) -> int: ...
def to_long(x: int) -> int: ...
def random_delay(bound: int, x: int) -> int: ...
def delay_count(bound: int, delay: int) -> int: ...
def contested_bound(n: int, delta: int, m_min: int) -> Fraction: ...
def linear_bound(n: int, delta: int, m_min: int) -> Fraction: ...
def worst_case_bound(n: int, delta: int, m_min: int) -> Fraction: ...
def all_contested_bound(n: int, delta: int, m_min: int, rounds: int) -> Fraction: ...
def contested_bounds(columns: Sequence[NDArray[np.uint64]]) -> NDArray[np.float64]: ...
def linear_bounds(columns: Sequence[NDArray[np.uint64]]) -> NDArray[np.float64]: ...
def worst_case_bounds(columns: Sequence[NDArray[np.uint64]]) -> NDArray[np.float64]: ...
def duration(millis: float, digits: int) -> str: ...

@final
class Generator:
    pcg: ClassVar[Generator]
    java: ClassVar[Generator]
    fast: ClassVar[Generator]

@final
class Settings:
    def __new__(cls, server: str, values: dict[str, int]) -> Self: ...
    def values(self) -> dict[str, int]: ...
    def max_delay(self, attempt: int) -> int: ...
    def attempt_reaching(self, bound: int) -> int | None: ...
    def attempt_delay(self, attempt: int, draw: int, grace: int) -> int: ...

@final
class JavaRandom:
    def __new__(cls, seed: int) -> Self: ...
    def next_long(self) -> int: ...
    def seed(self) -> int: ...

@final
class Round:
    def __new__(cls, bounds: Sequence[int], offsets: Sequence[int]) -> Self: ...
    def fire_times(self, draws: NDArray[np.uint64]) -> NDArray[np.int64]: ...
    def is_uncontested(
        self, draws: NDArray[np.uint64], trials: int, delta: int
    ) -> NDArray[np.bool_]: ...
    def sample(self, generator: Generator, size: int, seed: int) -> NDArray[np.int64]: ...
    def probability(self, delta: int) -> float: ...
    def fraction(self, delta: int) -> Fraction: ...
    def split_probability(self, delta: int, servers: int) -> float: ...
    def split_fraction(self, delta: int, servers: int) -> Fraction: ...

@final
class Criterion:
    exact: ClassVar[Criterion]
    contested_bound: ClassVar[Criterion]
    linear_bound: ClassVar[Criterion]

def smallest_m_min(n: int, delta: int, target: Fraction, using: Criterion) -> int: ...

@final
class RoundsUntilUncontested:
    def __new__(cls, rounds: Sequence[Round | Race], delta: int) -> Self: ...
    def pmf(self, k: int) -> float: ...
    def sf(self, k: int) -> float: ...
    def cdf(self, k: int) -> float: ...
    def most(self) -> int | None: ...
    def mean(self) -> float: ...

def proportion(hits: int, trials: int) -> tuple[float, float]: ...
def exact_interval(hits: int, trials: int, tail: float) -> tuple[float, float]: ...
def weighted_interval(
    value: float, error: float, trials: int, tail: float
) -> tuple[float, float]: ...
def student_reach(error: float, freedom: int, tail: float) -> float: ...
def is_within_reach(level: float, trials: int) -> bool: ...
def check_reach(level: float, trials: int) -> None: ...
def sorted_quantile(sorted: NDArray[np.float64], level: float) -> tuple[float, float]: ...
def quantile_interval(
    sorted: NDArray[np.float64], level: float, tail: float
) -> tuple[float, float]: ...

SAMPLER_ALIGNMENT: int
CONDITIONAL_BATCH: int
SMALLEST_ESTIMATE: float

@final
class Schedule:
    @staticmethod
    def repeat(round: Round | Race, rounds: int) -> Schedule: ...
    @staticmethod
    def sequence(rounds: Sequence[Round | Race]) -> Schedule: ...
    @staticmethod
    def back_off(settings: Settings, n: int, growth: float | None, rounds: int) -> Schedule: ...
    @staticmethod
    def adversary(start: Callable[[int], object], n: int, rounds: int) -> Schedule: ...
    def bound(self, attempt: int) -> int | None: ...

def simd_level() -> Literal["avx512", "avx2", "neon", "scalar"]: ...
def count(
    schedule: Schedule,
    seed: int,
    generator: Generator,
    margins: Sequence[int],
    trials: tuple[int, int],
    how: _How,
) -> list[int]: ...
def count_by_round(
    schedule: Schedule,
    seed: int,
    generator: Generator,
    delta: int,
    trials: tuple[int, int],
    how: _How,
) -> list[int]: ...
def weigh(
    schedule: Schedule,
    seed: int,
    generator: Generator,
    delta: int,
    trials: tuple[int, int],
    how: _How,
) -> tuple[int, int, int, int]: ...
def tail(
    schedule: Schedule,
    seed: int,
    generator: Generator,
    delta: int,
    after: tuple[int, float],
    how: _How,
) -> list[tuple[float, float, int]]: ...
def summarise(trials: int, islands: int, sum: int, squares: int) -> tuple[float, float]: ...
def plays_whole_batches(rounds: int, end: int) -> bool: ...
def draws_only(draws: int) -> None: ...

CUT: float
LONGEST_IN_LAW: float
WAIT_GROUPS: int

@final
class Law:
    def __new__(
        cls, times: NDArray[np.float64], chances: NDArray[np.float64], left_out: float
    ) -> Self: ...

@final
class Race:
    def __new__(cls, laws: Sequence[Law], offsets: Sequence[int]) -> Self: ...
    def probability(self, delta: int) -> float: ...
    def split_probability(self, delta: int, servers: int) -> float: ...

def count_splits(
    election: tuple[Round | Race, Law, int, int],
    seed: int,
    generator: Generator,
    trials: tuple[int, int],
    how: _How,
) -> int: ...

class _Curve(TypedDict):
    times: NDArray[np.float64]
    cdf: NDArray[np.float64]
    sf: NDArray[np.float64]
    errors: NDArray[np.float64]
    mean: tuple[float, float]
    unfinished: float
    known: float
    trials: int

def sample_wait(schedule: Schedule, delta: int, trials: int, seed: int, how: _How) -> _Curve: ...

@final
class Wait:
    def __new__(cls, curve: _Curve) -> Self: ...
    def answer(self, question: str, at: float) -> tuple[float, float]: ...
    def interval(self, question: str, at: float, tail: float) -> tuple[float, float]: ...
    def given_up(self) -> str: ...

def refusal(
    own: _Response, leader: _Node | None, healthy: bool, requester: _Node
) -> str | None: ...
def has_quorum(configuration: set[int], ids: set[int]) -> bool: ...

@final
class PreVotingRound:
    def __new__(cls, term: int, version: int, committed: set[int], accepted: set[int]) -> Self: ...
    def handle_response(
        self, answer: _Response, sender: _Node, strategy: Callable[[_Kept], object] | None
    ) -> tuple[bool, int | None]: ...
    def close(self) -> None: ...
    def election_started(self) -> bool: ...
    def state(self) -> tuple[bool, _Kept]: ...
    def restore(self, started: bool, closed: bool, kept: _Kept) -> None: ...

FAILOVER_ALIGNMENT: int
MODEL_VERSION: int
HORIZON: float
COSTS: dict[str, _LogNormal]
DEFAULT_PROBE_ROUND_TRIPS: int
STRESS: float
GOAL: _Goal
LOOPING: float
MOST_HEADROOM: float
GROWING: list[str]
LONGEST: float

class _LogNormal(TypedDict):
    median: float
    p99: float
    median_range: tuple[float, float] | None
    fits: list[tuple[float, float]]

def check_time(name: str, millis: float) -> None: ...

@final
class Distribution:
    @staticmethod
    def constant(millis: float) -> Distribution: ...
    @staticmethod
    def log_normal(median: float, p99: float) -> Distribution: ...
    @staticmethod
    def samples(millis: NDArray[np.float64]) -> Distribution: ...
    def uncertain(self, low: float, high: float) -> Distribution: ...
    def fitted(self, fits: Sequence[tuple[float, float]]) -> Distribution: ...
    @staticmethod
    def law(law: Law) -> Distribution: ...
    def median(self) -> float: ...
    def p99(self) -> float: ...

class _Members(TypedDict):
    nodes: int
    data_nodes: int
    zones: Sequence[str]
    leader: int | None

class _VitalZone(TypedDict):
    name: str
    is_sure: bool

class _FailingCheck(TypedDict):
    timeout: str
    nodes: tuple[int, int]
    round_trip: float
    lifetime: float
    is_steady: bool

@final
class Cluster:
    def __new__(
        cls,
        members: _Members,
        latency: Distribution | list[list[Distribution]],
        settings: Settings,
        costs: dict[str, Distribution],
        probe_round_trips: int,
    ) -> Self: ...
    def vital_zones(self) -> list[_VitalZone]: ...
    def failing_checks(self) -> list[_FailingCheck]: ...
    def named(self, names: _Names) -> list[int]: ...

@final
class Fault:
    @staticmethod
    def crash(names: _Names) -> Fault: ...
    @staticmethod
    def freeze(names: _Names) -> Fault: ...
    @staticmethod
    def start(names: _Names) -> Fault: ...
    @staticmethod
    def exclude(names: _Names) -> Fault: ...
    @staticmethod
    def partition(groups: Sequence[_Names], silent: bool) -> Fault: ...
    @staticmethod
    def loss(names: _Names, rate: float) -> Fault: ...
    @staticmethod
    def slow(
        names: _Names,
        compute: Distribution | None,
        disk: Distribution | None,
        apply: Distribution | None,
    ) -> Fault: ...
    @staticmethod
    def heal() -> Fault: ...

@final
class Verdict:
    change: ClassVar[Verdict]
    small_gain: ClassVar[Verdict]
    nothing_settles: ClassVar[Verdict]
    detection_dominates: ClassVar[Verdict]
    no_quorum: ClassVar[Verdict]

@final
class Simulation:
    def __new__(
        cls,
        cluster: Cluster,
        faults: str | Sequence[tuple[float, Fault]],
        down: int | Sequence[int],
        horizon: float,
        seed: int,
    ) -> Self: ...
    def is_silent(self) -> bool: ...
    def falls_silent_at_once(self) -> bool: ...
    def onset(self) -> float: ...
    def end(self) -> float: ...
    def stays_lossy(self) -> bool: ...
    def run(self, trials: tuple[int, int], how: _How) -> _Columns: ...
    def sample(self, most: int, events: int, how: _How) -> _Columns: ...
    def trace(self, trial: int) -> list[Event]: ...
    def loops(
        self, terms: NDArray[np.uint32], leaderless: NDArray[np.float64]
    ) -> NDArray[np.bool_]: ...
    def outages(
        self,
        serving: NDArray[np.float64],
        leaderless: NDArray[np.float64],
        abandoned: NDArray[np.bool_],
    ) -> NDArray[np.float64]: ...
    def cliff(self, how: _How) -> float: ...
    def headroom(
        self, cost: str, limit: float, quantile: float, trials: int, how: _How
    ) -> float: ...

class _Goal(TypedDict):
    quantile: float
    min_gain: float
    min_relative_gain: float
    pause: float

class _Prediction(TypedDict):
    columns: _Columns
    horizon: float
    value: float
    stressed: float
    margins: dict[str, float]

class _Three(TypedDict):
    value: float
    has_advised_timers: bool
    cold_start: float
    compute_headroom: float

class _Advice(TypedDict):
    verdict: Verdict
    settings: Settings
    before: _Prediction
    after: _Prediction
    if_costs_were_known: float | None
    with_three_nodes: _Three | None

def tune(simulations: Sequence[Simulation], goal: _Goal, how: _How) -> list[_Advice]: ...

CHECKED: list[str]

class _Criteria(TypedDict):
    limits: list[tuple[str, float]]
    quantile: float
    pause: float

class _Row(TypedDict):
    failure: Literal["crash", "silent", "rolling_restart", "cold_start", "zone"]
    verdict: Literal["holds", "missed", "unknown"]
    leader: int | None
    horizon: float
    columns: _Columns
    high: float
    doubted: list[tuple[str, float]]
    is_slower: bool
    headroom: float

class _Pause(TypedDict):
    verdict: Literal["holds", "missed"]
    leader: float
    follower: float
    horizon: float
    columns: _Columns

class _Mend(TypedDict):
    settings: Settings
    mended: list[str]
    harmed: list[str]

class _Check(TypedDict):
    rows: list[_Row]
    pause: _Pause
    mend: _Mend | None

def check_criteria(criteria: _Criteria) -> None: ...
def leader_pause(cluster: Cluster) -> float: ...
def check(cluster: Cluster, criteria: _Criteria, seed: int, how: _How) -> _Check: ...

class _Finding(TypedDict):
    kind: str
    severity: Severity
    text: str
    advice: str
    numbers: dict[str, float]
    nodes: list[str]
    lines: list[Line]

class _History(TypedDict):
    spells: list[dict[str, Any]]
    findings: list[_Finding]
    nodes: list[str]
    eligible: int
    size: int
    server: str | None
    product: str
    is_zoned: bool
    timings: dict[str, list[float]]
    outages: list[dict[str, Any]]
    first_recent: int
    incidents: list[dict[str, Any]]
    span: tuple[int, int]
    timeouts: list[tuple[str, int]]

def severity(kind: str) -> Severity: ...

@final
class Content:
    log: ClassVar[Content]
    empty: ClassVar[Content]
    unknown_layout: ClassVar[Content]
    damaged: ClassVar[Content]
    other: ClassVar[Content]

@final
class LogReader:
    def read(self, name: str, next: Callable[[], bytes | None], how: _How) -> Content: ...
    def finish(self, settings: Settings, window: tuple[int | None, int | None]) -> _History: ...

class _Cost(TypedDict):
    low: float
    high: float
    source: Literal["measured", "inferred", "unknown"]
    samples: int
    fitted: _LogNormal | None

class _Comparison(TypedDict):
    cause: Literal["crash", "silent"]
    observed: list[float]
    observed_terms: list[float]
    predicted: list[float]
    predicted_terms: list[float]
    horizon: float
    is_explained: bool

class _Calibration(TypedDict):
    costs: list[tuple[str, _Cost]]
    comparisons: list[_Comparison]

def calibrate(
    timings: dict[str, tuple[float, ...]],
    outages: Sequence[dict[str, Any]],
    cluster: Cluster,
    longest_latency: float | None,
    seed: int,
    how: _How,
) -> _Calibration: ...
