//! Watches a run's orders reach MySQL, and checks them against what the buyers heard.

use std::{collections::HashMap, time::Duration};

use anyhow::{bail, ensure};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{crowd::Heard, figures::Latencies};
use crate::{
    app,
    config::Settings,
    domain::{clock::Clock, order::Admitted},
    ledger::Ledger,
    services::Stores,
};

/// How often MySQL is asked for its count of orders.
const PERIOD: Duration = Duration::from_millis(5);
/// How long the count may stand still before the run fails. The sweeper needs a fraction of this.
const LONGEST_STALL: Duration = Duration::from_secs(30);

/// When each count of committed orders was first seen. An order's own times are set before its commit.
#[derive(Default)]
pub struct Commits(Vec<(Instant, u64)>);

impl Commits {
    /// Ends when as many are committed as `expected` says, once it says so.
    pub async fn watch(ledger: &Ledger, expected: watch::Receiver<Option<u64>>) -> anyhow::Result<Self> {
        let (mut commits, mut count, mut moved) = (Self::default(), 0, Instant::now());
        loop {
            let seen = ledger.count_committed().await? as u64;
            let (now, expected) = (Instant::now(), *expected.borrow());
            if seen > count {
                commits.0.push((now, seen));
                (count, moved) = (seen, now);
            }
            match expected {
                Some(expected) if count >= expected => return Ok(commits),
                Some(expected) => {
                    ensure!(now - moved < LONGEST_STALL, "only {count} of {expected} accepted orders reached MySQL")
                }
                None => moved = now,
            }
            sleep(PERIOD).await;
        }
    }

    pub fn last(&self) -> Option<Instant> {
        self.0.last().map(|(time, _)| *time)
    }

    /// From admission to commit. `orders` are in the order of their commits.
    pub fn latencies(&self, orders: &[Admitted], clock: &Clock) -> anyhow::Result<Latencies> {
        let (mut latencies, now, instant) = (Latencies::new()?, clock.now(), Instant::now());
        for (before, order) in (0..).zip(orders) {
            if let Some((seen, _)) = self.0.get(self.0.partition_point(|(_, count)| *count <= before)) {
                latencies.record((now - (instant - *seen) - order.id.time()).to_std().unwrap_or_default());
            }
        }
        Ok(latencies)
    }
}

pub async fn audit(stores: &Stores, settings: &Settings) -> anyhow::Result<()> {
    let audit = app::auditor(stores, settings).audit(Duration::from_secs(60)).await?;
    if let Some(violation) = audit.violations.first() {
        bail!("promise {} is broken. {}", violation.promise, violation.message);
    }
    ensure!(audit.rejected.total == 0, "{} orders were rejected", audit.rejected.total);
    Ok(())
}

/// Every win that was heard is in MySQL, and nothing else but for the buyers who heard no outcome.
pub fn check(orders: &[Admitted], heard: &Heard, units: u64) -> anyhow::Result<()> {
    let buyers: HashMap<_, _> = orders.iter().map(|order| (order.id, order.buyer.as_str())).collect();
    for (id, number) in &heard.winners {
        let buyer = format!("{}{number}", heard.name);
        ensure!(buyers.get(id) == Some(&&*buyer), "{buyer} won order {id}, which MySQL does not hold for that buyer");
    }
    let (sold, won, asked) = (orders.len() as u64, heard.winners.len() as u64, heard.outcomes.values().sum::<u64>());
    let unknown = asked - won - heard.count("SOLD_OUT");
    ensure!(sold <= won + unknown, "MySQL holds {sold} orders, and {won} buyers won");
    ensure!(sold <= units && won > 0, "{sold} of {units} units were sold. Buyers heard {:?}", heard.outcomes);
    ensure!(sold == units || unknown > 0, "only {sold} of {units} units were sold. Buyers heard {:?}", heard.outcomes);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::ids::{BuyerId, OrderId, VoucherId};

    /// Buyers 0 and 1 have won orders 10 and 11, and a third has heard `last`.
    fn verdict(orders: &[(i64, &str)], last: &str, units: u64) -> String {
        let heard = Heard {
            outcomes: [("ACCEPTED".into(), 2), (last.into(), 1)].into(),
            winners: vec![(OrderId(10), 0), (OrderId(11), 1)],
            readings: Vec::new(),
            latencies: Latencies::new().unwrap(),
            name: "b".into(),
            began: Instant::now(),
            took: Duration::ZERO,
        };
        let order = |(id, buyer): &(i64, &str)| Admitted {
            id: OrderId(*id),
            voucher: VoucherId(1),
            buyer: BuyerId::new(buyer).unwrap(),
            number: 0,
        };
        let orders: Vec<_> = orders.iter().map(order).collect();
        check(&orders, &heard, units).map_or_else(|error| error.to_string(), |()| "sound".into())
    }

    #[test]
    fn a_run_that_breaks_a_promise_is_no_figure() {
        let (two, three) = ([(10, "b0"), (11, "b1")], [(10, "b0"), (11, "b1"), (12, "b2")]);
        assert_eq!(verdict(&two, "SOLD_OUT", 2), "sound");
        assert_eq!(verdict(&three, "UNAVAILABLE", 3), "sound");
        assert!(verdict(&two[..1], "SOLD_OUT", 2).starts_with("b1 won order 11"));
        assert!(verdict(&[(10, "b0"), (11, "b2")], "SOLD_OUT", 2).starts_with("b1 won order 11"));
        assert!(verdict(&three, "SOLD_OUT", 3).starts_with("MySQL holds 3 orders"));
        assert!(verdict(&three, "UNAVAILABLE", 2).starts_with("3 of 2 units"));
        assert!(verdict(&two, "SOLD_OUT", 3).starts_with("only 2 of 3 units"));
    }
}
