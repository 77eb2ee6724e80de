//! Extends the validity of all orders of a voucher at once. The voucher keeps the extension, so no order is written.

use serde::{Deserialize, Serialize};

use super::voucher::Voucher;
use crate::domain::{
    clock::Time,
    error::{Result, UserError, UserErrorCode::WrongState},
    input::Checks,
    order::amendment::check_future,
    reason::Reason,
};

const MOST_EXTENSIONS: usize = 100;

/// The codes of the orders that were made by `at` can be used until `until`, or longer if they could anyway.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extension {
    pub at: Time,
    pub until: Time,
    /// How many orders the ledger had at `at`. A later call with the same `until` is a repeat only if this count is
    /// unchanged, since otherwise it extends newer orders too.
    pub orders: i64,
}

impl Voucher {
    /// Makes the codes of all orders so far usable until `until`. Does nothing if an earlier extension has given them
    /// all as much time.
    pub fn extend_orders(&mut self, until: Time, now: Time) -> Result<()> {
        let sale = self.sale.as_ref().ok_or_else(|| UserError::missing(Reason::NoSuchSale, "voucherId"))?;
        let orders = sale.recorded.count;
        let mut checks = Checks::default();
        checks.time("until", until);
        checks.finish()?;
        if sale.terms.called_off_at.is_some() {
            return Err(WrongState.at("voucherId", Reason::SaleCalledOff, "The sale was called off.").into());
        }
        check_future(until, now)?;
        if self.extensions.iter().any(|earlier| earlier.until >= until && earlier.orders == orders) {
            return Ok(());
        }
        if self.extensions.len() >= MOST_EXTENSIONS {
            let advice = format!("Its orders have been extended {MOST_EXTENSIONS} times.");
            return Err(WrongState.at("voucherId", Reason::TooManyChanges, advice).into());
        }
        self.extensions.push(Extension { at: now, until, orders });
        Ok(())
    }
}
