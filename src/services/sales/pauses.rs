//! Commits the pauses that were made while MySQL was away, and that only the gate holds so far.

use crate::{domain::error::Result, gate::Gate, ledger::Ledger};

/// Commits each held pause to the ledger, and gives the gate the resulting terms. The pause of a deleted sale is
/// dropped.
pub async fn commit_held_pauses(gate: &Gate, ledger: &Ledger) -> Result<()> {
    for pause in gate.held_pauses().await? {
        match ledger.adopt_pause(&pause).await? {
            Some(sale) => _ = gate.set_terms_and_outwait_leases(&sale, None).await?,
            None => gate.forget_pause(pause.voucher).await?,
        }
    }
    Ok(())
}
