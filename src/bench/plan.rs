//! What to measure: configurations, workloads and sizes.

use clap::{ValueEnum, value_parser};
use serde::Serialize;

use super::crowd::Pace;
use crate::config::{Cache, Mode, Queue, Role, Settings};

/// Those that commit each order by itself get this much less of a large sale, to end in like time.
const SLOWER: u64 = 8;

#[derive(clap::Args, Clone, Serialize)]
pub struct Plan {
    /// A first comparison in about a minute: one round of three workloads, with fewer buyers
    #[arg(long)]
    quick: bool,
    /// The configurations to compare [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    #[serde(skip)]
    only: Vec<Configuration>,
    /// The workloads to run
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "NAME,…",
        default_value = "visitors,waits,wins,stampede,queue,reads,absent,hot,avalanche,draw,faults",
        default_value_if("quick", "true", "waits,queue,hot")
    )]
    #[serde(skip)]
    workloads: Vec<Workload>,
    /// How often each run is repeated
    #[arg(long, default_value_t = 3, default_value_if("quick", "true", "1"), value_parser = value_parser!(u16).range(1..=100))]
    pub rounds: u16,
    /// Buyers in each run [default: by workload]
    #[arg(long, value_parser = value_parser!(u64).range(1..=10_000_000))]
    #[serde(skip)]
    buyers: Option<u64>,
    /// Sales that share the buyers
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u64).range(1..=10_000))]
    pub sales: u64,
    /// Worker processes beside one API process. With 0, one process has both roles
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u8).range(..=32))]
    workers: u8,
    #[command(flatten)]
    #[serde(flatten)]
    pub pace: Pace,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Workload {
    /// Each has a provider's token, loads the signed-in page, and presses twice. One in a hundred wins
    Visitors,
    /// Everybody wins, and waits for the commit, as buyers do by default
    Waits,
    /// Everybody wins, and nobody waits, which shows a queue's backlog
    Wins,
    /// One buyer in a hundred wins, and waits
    Stampede,
    /// The queue alone, with no HTTP and no MySQL
    Queue,
    /// Shop pages, whose cached items expire every second
    Reads,
    /// A storm of ids that do not exist
    Absent,
    /// A storm on one item, which keeps expiring
    Hot,
    /// A storm on many items, which expire together
    Avalanche,
    /// A crowd enters a draw for 1,000 units, which then closes
    Draw,
    /// What each queue loses or repeats when a worker or Redis dies. It runs once, whatever --rounds says
    Faults,
    /// Everybody wins, and a worker is killed on the way
    Recovery,
    /// Redis has lost a sale of a million buyers, and a worker loads it again
    Reload,
}

impl Workload {
    pub fn is_storm(self) -> bool {
        matches!(self, Self::Absent | Self::Hot | Self::Avalanche)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, strum::Display)]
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
    fn is_cache(self) -> bool {
        matches!(self, Self::CacheOff | Self::PassThrough | Self::Mutex | Self::LogicalExpiry)
    }

    fn is_queue(self) -> bool {
        matches!(self, Self::List | Self::Pubsub | Self::Stream | Self::StreamGroup | Self::Memory)
    }

    fn apply(self, settings: &mut Settings) {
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

/// One configuration under one workload.
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub workload: Workload,
    pub configuration: Configuration,
    pub settings: Settings,
}

impl Plan {
    fn pairs(&self) -> impl Iterator<Item = (Workload, Configuration)> {
        let all = self.workloads.iter().flat_map(|workload| {
            Configuration::value_variants().iter().map(move |configuration| (*workload, *configuration))
        });
        all.filter(|(workload, configuration)| {
            configuration.is_cache() == (*workload == Workload::Reads || workload.is_storm())
        })
        // The queue plays no part in a draw or a reload, and hardly any for visitors.
        .filter(|(workload, configuration)| {
            !matches!(workload, Workload::Visitors | Workload::Draw | Workload::Reload)
                || *configuration == Configuration::StreamGroup
        })
        .filter(|(workload, configuration)| *workload != Workload::Faults || configuration.is_queue())
        .filter(|(_, configuration)| self.only.is_empty() || self.only.contains(configuration))
    }

    pub fn check(&self, with_chart: bool, with_storm_chart: bool) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.pairs().next().is_some(),
            "nothing to run: `reads` and the storms take the cache strategies, `faults` the queues, `visitors`, `draw` and `reload` stream-group, and the other workloads the modes and queues"
        );
        let has_wins = self.pairs().any(|(workload, _)| workload == Workload::Wins);
        anyhow::ensure!(has_wins || !with_chart, "--chart draws the workload `wins`, which would not run");
        let has_storm = self.pairs().any(|(workload, _)| workload.is_storm());
        anyhow::ensure!(
            has_storm || !with_storm_chart,
            "--storm-chart draws `absent`, `hot` and `avalanche`, which would not run"
        );
        Ok(())
    }

    pub(super) fn runs(&self, base: &Settings) -> impl Iterator<Item = Run<'_>> {
        self.pairs().map(move |(workload, configuration)| {
            let mut settings = base.clone();
            configuration.apply(&mut settings);
            Run { plan: self, workload, configuration, settings }
        })
    }
}

impl Run<'_> {
    pub fn is_queued(&self) -> bool {
        self.settings.mode == Mode::Queued
    }

    pub fn buyers_wait(&self) -> bool {
        matches!(self.workload, Workload::Waits | Workload::Stampede)
    }

    pub fn workers(&self) -> u8 {
        self.plan.workers.max(u8::from(self.workload == Workload::Recovery))
    }

    /// The first serves the API.
    pub fn roles(&self) -> impl Iterator<Item = Role> + use<> {
        let first = if self.workers() == 0 { Role::All } else { Role::Api };
        [first].into_iter().chain(std::iter::repeat_n(Role::Worker, self.workers().into()))
    }

    pub fn buyers(&self) -> u64 {
        let share = if self.is_queued() && self.settings.write_batch_size > 1 { 1 } else { SLOWER };
        let usual = match self.workload {
            Workload::Waits | Workload::Wins | Workload::Draw | Workload::Faults | Workload::Recovery => 40_000 / share,
            Workload::Queue => 160_000 / share,
            // Most of it is refused, which the slow ones do less slowly.
            Workload::Stampede => 30_000 / share.min(3),
            Workload::Visitors => 30_000,
            Workload::Reads => 80_000,
            Workload::Absent | Workload::Hot | Workload::Avalanche => 10_000,
            Workload::Reload => 1_000_000,
        };
        // A shorter storm would end before anything expires.
        self.plan.buyers.unwrap_or(if self.plan.quick && !self.workload.is_storm() { usual / 4 } else { usual })
    }

    /// Roughly how long it takes beside other runs.
    pub fn weight(&self) -> f64 {
        match self.workload {
            _ if self.obstacle().is_some() => 0.0,
            Workload::Faults | Workload::Reload => 15.0,
            Workload::Absent | Workload::Hot | Workload::Avalanche | Workload::Visitors | Workload::Draw => 7.0,
            Workload::Waits | Workload::Wins | Workload::Recovery if self.plan.quick => 2.5,
            Workload::Waits | Workload::Recovery => 7.0,
            Workload::Wins => 5.0,
            _ if self.plan.quick => 1.0,
            Workload::Stampede | Workload::Queue | Workload::Reads => 3.0,
        }
    }

    /// Why the configuration cannot have this workload.
    pub fn obstacle(&self) -> Option<&'static str> {
        if !self.is_queued() && matches!(self.workload, Workload::Queue | Workload::Recovery) {
            Some("it has no queue")
        } else {
            (self.settings.queue == Queue::Memory && self.workers() > 0 && self.workload != Workload::Faults)
                .then_some("it has no separate worker")
        }
    }
}
