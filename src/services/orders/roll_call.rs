//! Tells who has nothing in the sales of a page, with one question to each sale for a whole batch of readers.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures_util::future::try_join_all;

use crate::{
    domain::{
        batcher::Batcher,
        error::Result,
        ids::{BuyerId, VoucherId},
    },
    ledger::Ledger,
    services::sales::Gatekeeper,
};

/// After it the reader asks in the general way, which knows what to do in an outage.
const TIMEOUT: Duration = Duration::from_millis(250);

/// Where somebody has no order, and no entry.
#[derive(Default)]
pub struct Absence {
    pub sales: BTreeSet<VoucherId>,
    pub lines: BTreeSet<VoucherId>,
}

/// Each page has its own, so a server that hangs holds up only the pages that need it.
pub struct RollCall(Batcher<BuyerId, bool>);

struct Places {
    absence: Absence,
    keeper: Arc<dyn Gatekeeper>,
    ledger: Ledger,
}

impl RollCall {
    /// `None` if there is nothing to ask.
    pub fn new(absence: Absence, keeper: &Arc<dyn Gatekeeper>, ledger: &Ledger) -> Option<Self> {
        (absence.sales.len() + absence.lines.len() > 0).then(|| {
            let places = Arc::new(Places { absence, keeper: keeper.clone(), ledger: ledger.clone() });
            Self(Batcher::new(128, 4, places, are_absent))
        })
    }

    /// False also if that cannot be told in time.
    pub async fn is_absent(&self, buyer: &BuyerId) -> bool {
        matches!(tokio::time::timeout(TIMEOUT, self.0.ask(buyer.clone())).await, Ok(Ok(true)))
    }
}

async fn are_absent(places: Arc<Places>, buyers: Vec<BuyerId>) -> Result<Vec<bool>> {
    let (Places { absence, keeper, ledger }, buyers) = (&*places, &buyers);
    let in_sales = absence.sales.iter().map(|sale| async move {
        let roll = keeper.orders_of(*sale, buyers).await?;
        let recorded = if roll.is_whole { Vec::new() } else { ledger.order_ids_of(*sale, buyers).await? };
        let orders = roll.ids.iter().enumerate().chain(recorded.iter().enumerate());
        Result::<_>::Ok(Vec::from_iter(orders.filter(|(_, own)| !own.is_empty()).map(|(reader, _)| reader)))
    });
    let in_lines = absence.lines.iter().map(|sale| async move {
        let entries = try_join_all(buyers.iter().map(|buyer| ledger.entry_of(*sale, buyer))).await?;
        Result::<_>::Ok(Vec::from_iter(
            entries.into_iter().enumerate().filter_map(|(reader, entry)| entry.and(Some(reader))),
        ))
    });
    let (in_sales, in_lines) = tokio::try_join!(try_join_all(in_sales), try_join_all(in_lines))?;
    let mut absent = vec![true; buyers.len()];
    in_sales.into_iter().chain(in_lines).flatten().for_each(|reader| absent[reader] = false);
    Ok(absent)
}
