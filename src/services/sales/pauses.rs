//! Pauses that were made while MySQL was away.

use crate::{domain::error::Result, gate::Gate, ledger::Ledger};

/// Gives the ledger the pauses that the gate has held for it.
pub async fn commit_held_pauses(gate: &Gate, ledger: &Ledger) -> Result<()> {
    for pause in gate.held_pauses().await? {
        match ledger.adopt_pause(&pause).await? {
            Some(sale) => _ = gate.set_terms_and_outwait_leases(&sale, None).await?,
            None => gate.forget_pause(pause.voucher).await?,
        }
    }
    Ok(())
}
