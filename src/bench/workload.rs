//! What `bench` can do to a server, and the configurations that it compares.

use std::fmt;

use clap::{ValueEnum, builder::PossibleValue};
use serde::{Deserialize, Serialize};

use super::faults::Fault;
use crate::config::{Cache, Mode, Queue, Settings};

/// A group of workloads that answer one question.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Question {
    /// Which queue? All of queue, batches, load, workers, backlog, fsync and faults
    Queues,
    /// What do the gate and the queue gain over MySQL alone? All of waits, wins and stampede
    Modes,
    /// Which cache strategy? All of reads, absent, hot and avalanche
    Caches,
    /// How many visitors can a shop front have? Both visitors and draw
    Front,
}

impl Question {
    pub fn workloads(self) -> &'static [Workload] {
        use Workload::*;
        match self {
            Self::Queues => &[Queue, Batches, Load, Workers, Backlog, Fsync, Faults],
            Self::Modes => &[Waits, Wins, Stampede],
            Self::Caches => &[Reads, Absent, Hot, Avalanche],
            Self::Front => &[Visitors, Draw],
        }
    }
}

/// One kind of work. The comments are shown by `--help`, and above each table.
#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Workload {
    /// The queue alone, with no HTTP and no MySQL
    Queue,
    /// The queue alone, with at most so many orders in a message
    Batches,
    /// The queue alone, with orders that come at a fixed rate however slow it is
    Load,
    /// Everybody wins, nobody waits, and one, two or four workers write the orders
    Workers,
    /// A million orders pile up with no worker, and then one drains them. It runs once, whatever --rounds says
    Backlog,
    /// Everybody wins and waits, and Redis syncs every write to disk (appendfsync always)
    Fsync,
    /// What becomes of 1,000 orders when a worker or Redis dies. It runs once, whatever --rounds says
    Faults,
    /// Everybody wins, and waits for the commit, as buyers do by default
    Waits,
    /// Everybody wins, and nobody waits, which shows a queue's backlog
    Wins,
    /// One buyer in a hundred wins, and waits
    Stampede,
    /// Shop pages, whose cached items expire every second
    Reads,
    /// A storm of ids that do not exist
    Absent,
    /// A storm on one item, which keeps expiring
    Hot,
    /// A storm on many items, which expire together
    Avalanche,
    /// Each has a provider's token, loads the signed-in page, and presses twice. One in a hundred wins
    Visitors,
    /// A crowd enters a draw for 1,000 units, which then closes
    Draw,
    /// Everybody wins, and a worker is killed on the way
    Recovery,
    /// Redis has lost a sale of a million buyers, and a worker loads it again
    Reload,
}

impl Workload {
    pub fn description(self) -> String {
        let help = self.to_possible_value().and_then(|it| it.get_help().map(ToString::to_string));
        help.unwrap_or_default() + "."
    }

    pub fn is_storm(self) -> bool {
        matches!(self, Self::Absent | Self::Hot | Self::Avalanche)
    }

    pub fn has_rounds(self) -> bool {
        !matches!(self, Self::Faults | Self::Backlog)
    }

    /// Whether the configuration is one of those that this workload compares.
    pub fn compares(self, configuration: Configuration) -> bool {
        match self {
            Self::Reads | Self::Absent | Self::Hot | Self::Avalanche => configuration.is_cache(),
            // The queue plays no part in a draw or a reload, and hardly any for visitors.
            Self::Visitors | Self::Draw | Self::Reload => configuration == Configuration::StreamGroup,
            Self::Batches | Self::Load | Self::Workers | Self::Backlog | Self::Fsync | Self::Faults => {
                configuration.is_queue()
            }
            Self::Queue | Self::Waits | Self::Wins | Self::Stampede | Self::Recovery => !configuration.is_cache(),
        }
    }
}

/// What differs between the runs of one workload, besides the configuration.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Case {
    /// The most orders in one message.
    Batch(u16),
    /// The orders that are offered in a second.
    Rate(u32),
    Workers(u8),
    Fault(Fault),
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Batch(orders) => write!(out, "{orders} in a message"),
            Self::Rate(rate) => write!(out, "{} a second", indicatif::HumanCount((*rate).into())),
            Self::Workers(1) => write!(out, "1 worker"),
            Self::Workers(workers) => write!(out, "{workers} workers"),
            Self::Fault(fault) => fault.fmt(out),
        }
    }
}

/// A word after `--workloads`.
#[derive(Clone, Copy)]
pub enum Selection {
    Group(Question),
    One(Workload),
}

impl Selection {
    pub fn workloads(self) -> Vec<Workload> {
        match self {
            Self::Group(question) => question.workloads().into(),
            Self::One(workload) => vec![workload],
        }
    }
}

impl ValueEnum for Selection {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: std::sync::LazyLock<Vec<Selection>> = std::sync::LazyLock::new(|| {
            let groups = Question::value_variants().iter().copied().map(Selection::Group);
            groups.chain(Workload::value_variants().iter().copied().map(Selection::One)).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Group(question) => question.to_possible_value(),
            Self::One(workload) => workload.to_possible_value(),
        }
    }
}

/// One change to the default settings. Each is a row of a table.
#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Configuration {
    Locked,
    Direct,
    Unbatched,
    List,
    Pubsub,
    Stream,
    StreamGroup,
    Memory,
    CacheOff,
    PassThrough,
    Mutex,
    LogicalExpiry,
}

impl Configuration {
    pub fn is_cache(self) -> bool {
        matches!(self, Self::CacheOff | Self::PassThrough | Self::Mutex | Self::LogicalExpiry)
    }

    pub fn is_queue(self) -> bool {
        matches!(self, Self::List | Self::Pubsub | Self::Stream | Self::StreamGroup | Self::Memory)
    }

    pub fn apply(self, settings: &mut Settings) {
        match self {
            Self::Locked => settings.mode = Mode::Locked,
            Self::Direct => settings.mode = Mode::Direct,
            Self::Unbatched => (settings.admit_batch_size, settings.write_batch_size) = (1, 1),
            Self::List => settings.queue = Queue::List,
            Self::Pubsub => settings.queue = Queue::Pubsub,
            Self::Stream => settings.queue = Queue::Stream,
            Self::StreamGroup => settings.queue = Queue::StreamGroup,
            Self::Memory => settings.queue = Queue::Memory,
            Self::CacheOff => settings.cache = Cache::Off,
            Self::PassThrough => settings.cache = Cache::PassThrough,
            Self::Mutex => settings.cache = Cache::Mutex,
            Self::LogicalExpiry => settings.cache = Cache::LogicalExpiry,
        }
    }
}
