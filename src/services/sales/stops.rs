//! Makes a stop hold: through a Redis that goes back in time, and while MySQL is away.

use tokio::time::sleep;

use super::Sales;
use crate::{
    domain::{
        error::{Error, Result},
        ids::VoucherId,
        sale::Sale,
    },
    gate::{Gate, LEASE_LIFE},
    ledger::Ledger,
};

/// Each is lost only to another change of the same sale.
const MOST_ATTEMPTS: usize = 10;

impl Sales {
    /// Like `publish`, and then tells the ledger from when on it must reject orders.
    pub async fn publish_stop(&self, sale: &Sale) -> Result<()> {
        let mut sale = sale.clone();
        for _ in 0..MOST_ATTEMPTS {
            self.publish(&sale).await?;
            let Some(loader) = &self.loader else { return Ok(()) };
            let told_at = loader.gate.make_order_id(sale.voucher).await?.time();
            match self.ledger.cut_off(&sale, told_at).await? {
                Some(changed) if changed.changed_at != sale.changed_at => sale = changed,
                _ => return Ok(()),
            }
        }
        Err(Error::unavailable("The sale", "it keeps changing"))
    }

    /// Pauses a sale in the gate alone. False if there is no gate, or it does not have the sale.
    pub async fn hold_pause(&self, voucher: VoucherId) -> Result<bool> {
        let Some(loader) = &self.loader else { return Ok(false) };
        let is_held = loader.gate.hold_pause(voucher).await?;
        self.snapshots.forget(voucher);
        sleep(LEASE_LIFE).await;
        Ok(is_held)
    }
}

/// Gives the ledger the pauses that the gate has held for it.
pub async fn commit_held_pauses(gate: &Gate, ledger: &Ledger) -> Result<()> {
    for (voucher, held_at) in gate.held_pauses().await? {
        match ledger.adopt_pause(voucher, held_at).await? {
            Some(sale) => _ = gate.set_terms_and_outwait_leases(&sale, None).await?,
            None => gate.forget_pause(voucher).await?,
        }
    }
    Ok(())
}
