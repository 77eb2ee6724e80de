//! One configuration under one workload: its processes and its size.

use std::fmt;

use super::{
    crowd::Pace,
    faults::Fault,
    plan::Plan,
    workload::{Case, Configuration, Workload},
};
use crate::config::{Mode, Queue, Role, Settings};

/// The configurations that commit each order by itself get so many times fewer buyers, so that their runs end in time.
const SLOWER: u64 = 8;
/// How many orders may wait for their admission under `load`. With too few, a slow queue would slow what is offered to it.
const OPEN_LOOP_CALLERS: u16 = 2048;

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub workload: Workload,
    pub case: Option<Case>,
    pub configuration: Configuration,
    pub settings: Settings,
}

impl<'a> Run<'a> {
    pub fn new(
        plan: &'a Plan,
        workload: Workload,
        case: Option<Case>,
        configuration: Configuration,
        base: &Settings,
    ) -> Self {
        let mut settings = base.clone();
        configuration.apply(&mut settings);
        if let Some(Case::Batch(orders)) = case {
            settings.admit_batch_size = orders.into();
        }
        Self { plan, workload, case, configuration, settings }
    }

    pub fn is_queued(&self) -> bool {
        self.settings.mode == Mode::Queued
    }

    pub fn buyers_wait(&self) -> bool {
        matches!(self.workload, Workload::Waits | Workload::Stampede | Workload::Fsync)
    }

    pub fn pace(&self) -> Pace {
        match self.case {
            Some(Case::Rate(rate)) => {
                Pace { rate: Some(rate), connections: OPEN_LOOP_CALLERS.max(self.plan.pace.connections) }
            }
            // Only the draining is timed, so the filling need not be slow.
            _ if self.workload == Workload::Backlog => Pace { rate: None, ..self.plan.pace },
            _ => self.plan.pace,
        }
    }

    /// The worker processes beside the API. With 0, one process has both roles.
    pub fn workers(&self) -> u8 {
        let is_memory = self.settings.queue == Queue::Memory;
        match (self.workload, self.case) {
            (_, Some(Case::Workers(workers))) => workers,
            (_, Some(Case::Fault(fault))) => u8::from(!is_memory || fault == Fault::NoWorker),
            (Workload::Recovery | Workload::Backlog, _) => self.plan.usual_workers().max(1),
            _ if is_memory => self.plan.workers.unwrap_or(0),
            _ => self.plan.usual_workers(),
        }
    }

    /// The first serves the API.
    pub fn roles(&self) -> impl Iterator<Item = Role> + use<> {
        let first = if self.workers() == 0 { Role::All } else { Role::Api };
        [first].into_iter().chain(std::iter::repeat_n(Role::Worker, self.workers().into()))
    }

    pub fn buyers(&self) -> u64 {
        let share = if self.is_queued() && self.settings.write_batch_size > 1 { 1 } else { SLOWER };
        let usual = match (self.workload, self.case) {
            // A second's worth, whatever --buyers says. Any queue can swallow a shorter burst.
            (_, Some(Case::Rate(rate))) => return u64::from(rate).min(10_000_000),
            (Workload::Faults, _) => return 1000,
            (_, Some(Case::Batch(1..=4))) => 50_000,
            (Workload::Queue | Workload::Batches | Workload::Load, _) => 160_000 / share,
            (Workload::Waits | Workload::Wins | Workload::Draw | Workload::Recovery, _) => 40_000 / share,
            (Workload::Workers | Workload::Fsync, _) => 20_000,
            // Most of it is refused, which the slow ones do less slowly.
            (Workload::Stampede, _) => 30_000 / share.min(3),
            (Workload::Visitors, _) => 30_000,
            (Workload::Reads, _) => 80_000,
            (Workload::Absent | Workload::Hot | Workload::Avalanche, _) => 10_000,
            (Workload::Reload | Workload::Backlog, _) => 1_000_000,
        };
        // A shorter storm would end before anything expires.
        self.plan.buyers.unwrap_or(if self.plan.quick && !self.workload.is_storm() { usual / 4 } else { usual })
    }

    /// Roughly how many seconds it takes, for the estimate of the time left.
    pub fn weight(&self) -> f64 {
        use Workload::*;
        let usual = match self.workload {
            _ if self.obstacle().is_some() => return 0.0,
            Faults => return 5.0,
            Absent | Hot | Avalanche => return 7.0,
            Backlog => 50.0,
            Reload => 15.0,
            Visitors | Draw | Waits | Recovery => 5.0,
            Wins | Workers | Fsync => 3.5,
            Stampede | Reads | Queue | Batches | Load => 2.0,
        };
        if self.plan.quick { usual / 3.0 } else { usual }
    }

    /// Why the configuration cannot have this workload.
    pub fn obstacle(&self) -> Option<&'static str> {
        if !self.is_queued() && matches!(self.workload, Workload::Queue | Workload::Recovery) {
            Some("it has no queue")
        } else {
            (self.settings.queue == Queue::Memory && self.workers() > 0).then_some("it has no separate worker")
        }
    }
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.case {
            Some(Case::Fault(fault)) => write!(out, "{}, when {fault}", self.workload),
            Some(case) => write!(out, "{}, {case}, {}", self.workload, self.configuration),
            None => write!(out, "{}, {}", self.workload, self.configuration),
        }
    }
}
