//! Compares the gate with the ledger, at a cost that does not grow with the number of orders.

use crate::{
    domain::{
        error::Result,
        ids::VoucherId,
        sale::{
            Sale,
            fault::{Fault, LoadedSale, find_fault},
        },
    },
    gate::Gate,
    ledger::Ledger,
};

/// One sale as the ledger has it (`sale`) and as the gate has it (`gate`), and how the two differ (`fault`).
pub struct Diagnosis {
    pub sale: Sale,
    pub gate: Option<LoadedSale>,
    pub fault: Option<Fault>,
}

impl Diagnosis {
    /// Whether the gate has terms or orders that the ledger may have forgotten.
    pub fn is_gate_ahead(&self) -> bool {
        let has_no_fewer = self.gate.as_ref().is_some_and(|loaded| loaded.settled.count >= self.sale.recorded.count);
        self.fault == Some(Fault::ForeignTerms) || (self.fault == Some(Fault::WrongBuyers) && has_no_fewer)
    }

    /// Whether the tallies differ although no rejected or stranded order explains it.
    pub fn has_wrong_tally(&self) -> bool {
        self.fault == Some(Fault::WrongBuyers) && self.gate.as_ref().is_some_and(|loaded| !loaded.needs_repair)
    }
}

/// Compares one sale. The gate is read before and after the ledger, so that orders which arrive meanwhile do not look
/// like a fault. `None` if the ledger has no such sale.
pub async fn diagnose(gate: &Gate, ledger: &Ledger, voucher: VoucherId) -> Result<Option<Diagnosis>> {
    let before = gate.inspect(voucher).await?;
    let Some(sale) = ledger.sale(voucher).await? else { return Ok(None) };
    let after = gate.inspect(voucher).await?;
    let fault = match before.as_ref().zip(after.as_ref()) {
        Some((before, after)) => find_fault(before, &sale, after),
        None => (!sale.retired).then_some(Fault::NotLoaded),
    };
    Ok(Some(Diagnosis { sale, gate: after, fault }))
}
