//! Compares the gate with the ledger, at a cost that does not grow with the number of orders.

use crate::domain::{
    error::Result,
    ids::VoucherId,
    ports::{Gate, GateView, Ledger},
    sale::Sale,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    NotLoaded,
    /// The gate holds terms that the ledger never had: MySQL was restored or replaced.
    ForeignTerms,
    LateTerms,
    WrongBuyers,
}

pub struct Diagnosis {
    pub sale: Sale,
    pub gate: Option<GateView>,
    pub fault: Option<Fault>,
}

impl Diagnosis {
    /// Wrong buyers that no rejection or stranded order accounts for.
    pub fn has_wrong_tally(&self) -> bool {
        self.fault == Some(Fault::WrongBuyers) && self.gate.is_some_and(|view| !view.doubted)
    }
}

/// `None` if there is no such sale.
pub async fn diagnose(gate: &dyn Gate, ledger: &dyn Ledger, voucher: VoucherId) -> Result<Option<Diagnosis>> {
    let before = gate.inspect(voucher).await?;
    let Some(sale) = ledger.sale(voucher).await? else { return Ok(None) };
    let after = gate.inspect(voucher).await?;
    let fault = match before.zip(after) {
        Some((before, after)) => find_fault(&before, &sale, &after),
        None => (!sale.retired).then_some(Fault::NotLoaded),
    };
    Ok(Some(Diagnosis { sale, gate: after, fault }))
}

/// The gate is read before and after the ledger, because a healthy sale moves in between: every
/// order settled before is in the ledger, and every order in the ledger has a buyer after.
pub fn find_fault(before: &GateView, sale: &Sale, after: &GateView) -> Option<Fault> {
    let (settled, recorded) = (before.settled, sale.recorded);
    if before.terms.version >= sale.terms.version && before.terms != sale.terms {
        Some(Fault::ForeignTerms)
    } else if after.terms.version < sale.terms.version {
        Some(Fault::LateTerms)
    } else if (settled.count >= recorded.count && settled != recorded) || recorded.count > after.buyers || after.doubted
    {
        Some(Fault::WrongBuyers)
    } else {
        None
    }
}
