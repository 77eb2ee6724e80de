//! Amounts of money, as exact decimals with a currency.

use iso_currency::Currency;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{
    error::{Error, Result},
    input::Checks,
    reason::Reason,
};

/// Every amount in input must be less than this.
const AMOUNT_LIMIT: i64 = 1_000_000_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Money {
    pub amount: Decimal,
    pub currency: String,
}

fn decimals(currency: &str) -> Option<u32> {
    Currency::from_code(currency)?.exponent().map(u32::from)
}

impl Money {
    /// Reads an amount from MySQL, and gives it its currency's decimals, however many the column has.
    pub fn stored(amount: &str, currency: String) -> Result<Self> {
        let mut amount = amount.parse::<Decimal>().map_err(Error::internal)?.normalize();
        amount.rescale(amount.scale().max(decimals(&currency).unwrap_or(0)));
        Ok(Self { amount, currency })
    }

    /// Another amount in the same currency, with as many decimals.
    pub fn with_amount(&self, mut amount: Decimal) -> Self {
        amount.rescale(self.amount.scale());
        Self { amount, currency: self.currency.clone() }
    }

    pub fn times(&self, count: i64) -> Option<Self> {
        Some(self.with_amount(self.amount.checked_mul(count.into())?))
    }

    /// Validates the amount and the currency. Also gives the amount its currency's decimals, so that 47.5 CNY reads
    /// 47.50.
    pub fn check(&mut self, field: &str, checks: &mut Checks) {
        let amount_field = format!("{field}.amount");
        self.amount = self.amount.normalize();
        if self.amount < Decimal::ZERO || self.amount >= AMOUNT_LIMIT.into() {
            let advice = format!("Must not be negative, and must be less than {AMOUNT_LIMIT}.");
            checks.exceeds(&amount_field, Reason::OutOfRange, advice, (Some(0), Some(AMOUNT_LIMIT - 1)));
        }

        let decimals = decimals(&self.currency);
        let unknown = "Must be an ISO 4217 currency code in capitals, such as EUR.";
        checks.require(decimals.is_some(), &format!("{field}.currency"), Reason::UnknownCurrency, unknown);
        if let Some(decimals) = decimals {
            let too_fine = format!("{} has {decimals} decimal places.", self.currency);
            checks.require(self.amount.scale() <= decimals, &amount_field, Reason::TooManyDecimals, too_fine);
            self.amount.rescale(decimals);
        }
    }
}
