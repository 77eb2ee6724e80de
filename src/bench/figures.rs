//! What one run yields.

use std::{collections::BTreeMap, time::Duration};

use hdrhistogram::Histogram;
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

/// A measure that cannot apply to a run is left out.
pub type Figures = BTreeMap<Measure, f64>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    VisitorsPerSecond,
    AnswersPerSecond,
    AcceptedPerSecond,
    ConfirmedPerSecond,
    EntriesPerSecond,
    DeliveredPerSecond,
    AnswerP50Ms,
    AnswerP99Ms,
    AnswerP999Ms,
    CommitP50Ms,
    CommitP99Ms,
    CommitP999Ms,
    CommitMaxMs,
    DeliveryP50Ms,
    DeliveryP99Ms,
    DeliveryP999Ms,
    ArrivalP50Ms,
    ArrivalP99Ms,
    ArrivalP999Ms,
    RedisCpuUsPerRequest,
    RedisBytesPerOrder,
    SweeperPercent,
    UnavailablePercent,
    MysqlLoadsPerSecond,
    MysqlQueries,
    MysqlLoads,
    StaleAnswers,
    ServerPeakMib,
    ReloadSeconds,
    DrawSeconds,
    DrainSeconds,
    BusyWorkers,
    BusiestPercent,
    LostOrders,
    RepeatedOrders,
    RecoverySeconds,
}

impl Measure {
    /// Whether it counts things done in a second, so that more is better.
    pub fn is_rate(self) -> bool {
        self <= Self::DeliveredPerSecond
    }

    /// The least difference that means something however little the rounds differ.
    fn resolution(self) -> f64 {
        match self {
            // A worker looks for what others have left once in 0.8 s, and a fault falls anywhere between two looks.
            Self::RecoverySeconds => 0.9,
            Self::DeliveryP50Ms | Self::AnswerP50Ms => 0.5,
            _ => 0.0,
        }
    }
}

pub const ANSWER: [Measure; 3] = [Measure::AnswerP50Ms, Measure::AnswerP99Ms, Measure::AnswerP999Ms];
pub const COMMIT: [Measure; 3] = [Measure::CommitP50Ms, Measure::CommitP99Ms, Measure::CommitP999Ms];
pub const DELIVERY: [Measure; 3] = [Measure::DeliveryP50Ms, Measure::DeliveryP99Ms, Measure::DeliveryP999Ms];
/// From when an order was due until a worker had it.
pub const ARRIVAL: [Measure; 3] = [Measure::ArrivalP50Ms, Measure::ArrivalP99Ms, Measure::ArrivalP999Ms];

/// With fewer rounds, their range says nothing about the noise.
pub const LEAST_ROUNDS: u16 = 3;
/// Two medians that are closer than this share of the larger are tied, however steady their rounds were.
const LEAST_DIFFERENCE: f64 = 0.1;

pub struct Latencies(Histogram<u64>);

impl Latencies {
    const LONGEST_US: u64 = 3_600_000_000;

    pub fn new() -> anyhow::Result<Self> {
        Ok(Self(Histogram::new_with_max(Self::LONGEST_US, 3)?))
    }

    pub fn record(&mut self, latency: Duration) {
        self.0.saturating_record(latency.as_micros() as u64);
    }

    pub fn ms_at(&self, quantile: f64) -> f64 {
        self.0.value_at_quantile(quantile) as f64 / 1000.0
    }

    /// p50, p99 and p99.9 under these names.
    pub fn figures(&self, names: [Measure; 3]) -> impl Iterator<Item = (Measure, f64)> {
        names.into_iter().zip([0.5, 0.99, 0.999].map(|quantile| self.ms_at(quantile)))
    }
}

pub fn per_second(count: u64, time: Duration) -> f64 {
    count as f64 / time.as_secs_f64()
}

/// One measure over the rounds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let (min, max, count) = (*values.first()?, *values.last()?, values.len());
        Some(Self { median: values[(count - 1) / 2].midpoint(values[count / 2]), min, max })
    }

    /// Whether it is better by more than noise: its worst round beats the other's best, and the medians are well apart.
    pub fn beats(self, other: Self, measure: Measure) -> bool {
        let (high, low) = if measure.is_rate() { (self, other) } else { (other, self) };
        high.min > low.max && high.median - low.median > measure.resolution().max(high.median * LEAST_DIFFERENCE)
    }
}

/// To three digits at the most, since no more of them repeat.
pub fn rounded(value: f64) -> String {
    if value < 9.95 && value.fract() != 0.0 {
        return format!("{value:.1}");
    }
    let unit = 10_f64.powf((value.log10().floor() - 2.0).max(0.0));
    HumanCount(((value / unit).round() * unit) as u64).to_string()
}
