//! The server settings that shape an election, and the delays of its election scheduler.

use super::delay::reduce;
use super::server::Server;
use super::time_value::{TimeValue, format_millis};
use crate::error::{Error, Result, require};
use crate::limits::Limit;

/// The maximum for a time that the server puts no limit on: the largest Java long.
const UNCAPPED: u64 = i64::MAX as u64;
/// The largest Java int, which limits the retry counts.
const MAX_INT: u64 = i32::MAX as u64;

/// One setting's names, default and range. `name` is splitvote's own short name for it, and `key`
/// is the server's.
pub(crate) struct Spec {
    pub name: &'static str,
    pub key: &'static str,
    pub default: u64,
    pub limit: Limit,
}

/// Defines [`Setting`] and each one's [`Spec`] from a single table.
macro_rules! settings {
    ($($variant:ident $name:ident $key:literal = $default:literal in $min:literal..=$max:expr;)+) => {
        /// One server setting. Values are milliseconds, except for the retry counts.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $key, "`, by default ", $default, ".")] $variant,)+
        }

        impl Setting {
            /// Every setting.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The setting's [`Spec`] on the default server. [`Self::spec_on`] covers the others.
            pub(crate) const fn spec(self) -> Spec {
                match self {
                    $(Self::$variant => Spec {
                        name: stringify!($name),
                        key: $key,
                        default: $default,
                        limit: Limit::new($min, $max),
                    },)+
                }
            }
        }
    };
}

settings! {
    InitialTimeout initial_timeout "cluster.election.initial_timeout" = 100 in 1..=10_000;
    BackOffTime back_off_time "cluster.election.back_off_time" = 100 in 1..=60_000;
    MaxTimeout max_timeout "cluster.election.max_timeout" = 10_000 in 200..=300_000;
    Duration duration "cluster.election.duration" = 500 in 1..=300_000;
    LeaderCheckInterval leader_check_interval
        "cluster.fault_detection.leader_check.interval" = 1_000 in 100..=UNCAPPED;
    LeaderCheckTimeout leader_check_timeout
        "cluster.fault_detection.leader_check.timeout" = 10_000 in 1..=60_000;
    LeaderCheckRetryCount leader_check_retry_count
        "cluster.fault_detection.leader_check.retry_count" = 3 in 1..=MAX_INT;
    FollowerCheckInterval follower_check_interval
        "cluster.fault_detection.follower_check.interval" = 1_000 in 100..=UNCAPPED;
    FollowerCheckTimeout follower_check_timeout
        "cluster.fault_detection.follower_check.timeout" = 10_000 in 1..=150_000;
    FollowerCheckRetryCount follower_check_retry_count
        "cluster.fault_detection.follower_check.retry_count" = 3 in 1..=MAX_INT;
    PublishTimeout publish_timeout "cluster.publish.timeout" = 30_000 in 1..=UNCAPPED;
    FindPeersInterval find_peers_interval "discovery.find_peers_interval" = 1_000 in 1..=UNCAPPED;
    ProbeConnectTimeout probe_connect_timeout
        "discovery.probe.connect_timeout" = 3_000 in 1..=UNCAPPED;
    ProbeHandshakeTimeout probe_handshake_timeout
        "discovery.probe.handshake_timeout" = 1_000 in 1..=UNCAPPED;
}

impl Setting {
    /// The key in `opensearch.yml`.
    pub fn key(self) -> &'static str {
        self.spec().key
    }

    /// Reads a value such as `"500ms"` as the default server does, giving milliseconds or a count.
    /// It is an error if that server would refuse the text, or the value is out of its range.
    pub fn parse(self, text: &str) -> Result<u64> {
        self.parse_as(Server::default(), self.key(), text)
    }

    /// The setting's [`Spec`] on `server`, whose default or maximum may differ from the table's.
    pub(crate) fn spec_on(self, server: Server) -> Spec {
        use Setting::*;
        let mut spec = self.spec();
        match self {
            MaxTimeout | Duration if server.is_elasticsearch_from(8, 6) => spec.limit.max = 600_000,
            // This includes every Elasticsearch, which caps neither timeout.
            LeaderCheckTimeout | FollowerCheckTimeout if !server.is_opensearch_from(2, 12) => {
                spec.limit.max = UNCAPPED
            }
            FollowerCheckTimeout if !server.is_opensearch_from(2, 18) => spec.limit.max = 60_000,
            ProbeConnectTimeout | ProbeHandshakeTimeout if server.is_elasticsearch_from(7, 12) => {
                spec.default = 30_000
            }
            _ => {}
        }
        spec
    }

    /// Whether `server` takes a new value through `_cluster/settings`, with no restart.
    pub fn is_dynamic(self, server: Server) -> bool {
        match self {
            Self::LeaderCheckTimeout | Self::FollowerCheckTimeout => {
                server.is_opensearch_from(2, 12)
            }
            Self::FollowerCheckInterval | Self::PublishTimeout => server.is_opensearch_from(2, 18),
            _ => false,
        }
    }

    /// Writes `value`, in milliseconds or as a count, in the form that `opensearch.yml` takes.
    pub fn format(self, value: u64) -> String {
        if self.is_count() { value.to_string() } else { format_millis(value) }
    }

    pub(crate) fn is_count(self) -> bool {
        matches!(self, Self::LeaderCheckRetryCount | Self::FollowerCheckRetryCount)
    }

    /// [`Self::parse`] for any server. Errors call the setting `name`.
    pub(crate) fn parse_as(self, server: Server, name: &str, text: &str) -> Result<u64> {
        let value = if self.is_count() {
            let invalid = format!("{name} must be a whole number such as 3, got \"{text:.40}\"");
            text.parse().map_err(|_| Error::Invalid(invalid))?
        } else {
            TimeValue::parse(name, text)?.as_the_server_reads()?
        };
        let Limit { min, max } = self.spec_on(server).limit;
        require!(value >= min, "{name} must be at least {}, got {text:?}", self.format(min));
        require!(value <= max, "{name} must be at most {}, got {text:?}", self.format(max));
        Ok(value)
    }
}

/// A value for every [`Setting`], all of which the server would accept. For the election
/// scheduler's settings, that is Lean's `SchedulerSettings.Valid`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Settings {
    values: [u64; Setting::ALL.len()],
    server: Server,
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(Server::default())
    }
}

impl Settings {
    /// The defaults of this server. Changes to them are checked against its ranges.
    pub fn of(server: Server) -> Self {
        let values = std::array::from_fn(|index| Setting::ALL[index].spec_on(server).default);
        Self { values, server }
    }

    /// The server that these settings are for.
    pub fn server(&self) -> Server {
        self.server
    }

    /// These settings with some values changed, in milliseconds or as counts.
    ///
    /// It is an error if a value is outside the server's range, or if `max_timeout` ends up below
    /// `initial_timeout`.
    pub fn with(mut self, changes: impl IntoIterator<Item = (Setting, u64)>) -> Result<Self> {
        for (setting, value) in changes {
            let spec = setting.spec_on(self.server);
            spec.limit.check(spec.name, value)?;
            self.values[setting as usize] = value;
        }
        let (initial, max) = (self.get(Setting::InitialTimeout), self.get(Setting::MaxTimeout));
        require!(
            max >= initial,
            "max_timeout must be at least initial_timeout ({}), got {}",
            format_millis(initial),
            format_millis(max)
        );
        Ok(self)
    }

    /// The value of one setting, in milliseconds or as a count.
    pub fn get(&self, setting: Setting) -> u64 {
        self.values[setting as usize]
    }

    /// The bound on the random delay of `attempt`, in milliseconds. Attempts count from 0, and each
    /// adds `back_off_time` to `initial_timeout`, up to `max_timeout`. In Lean this is `maxDelay`.
    pub fn max_delay(&self, attempt: u64) -> u64 {
        let back_off = attempt.saturating_mul(self.get(Setting::BackOffTime));
        self.get(Setting::MaxTimeout)
            .min(back_off.saturating_add(self.get(Setting::InitialTimeout)))
    }

    /// The first attempt whose [`Self::max_delay`] is at least `bound` milliseconds, or `None` if
    /// `max_timeout` is below that.
    pub fn attempt_reaching(&self, bound: u64) -> Option<u64> {
        let lacking = bound.saturating_sub(self.get(Setting::InitialTimeout));
        (bound <= self.get(Setting::MaxTimeout))
            .then(|| lacking.div_ceil(self.get(Setting::BackOffTime)))
    }

    /// The milliseconds from scheduling `attempt` to its firing: the random delay that the Java
    /// long `draw` gives, plus `grace`. In Lean this is `attemptDelay`.
    ///
    /// The server's `grace` is 0 for attempt 0, and `cluster.election.duration` after that.
    pub fn attempt_delay(&self, attempt: u64, draw: i64, grace: u64) -> u128 {
        u128::from(reduce(draw, self.max_delay(attempt))) + u128::from(grace)
    }

    /// The fixed wait, in milliseconds, that the server adds to an attempt's random delay.
    pub(crate) fn grace(&self, attempt: u64) -> u64 {
        if attempt == 0 { 0 } else { self.get(Setting::Duration) }
    }
}
