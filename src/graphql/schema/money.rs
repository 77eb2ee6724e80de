//! Amounts of money, as input and as output.

use async_graphql::{InputObject, SimpleObject};

use super::scalars::Decimal;
use crate::domain::money;

/// An amount in a currency.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "MoneyInput")]
pub struct Money {
    /// Not negative, and with no more decimals than the currency has.
    amount: Decimal,
    /// An ISO 4217 code, such as EUR.
    currency: String,
}

/// A sum that can be negative.
#[derive(SimpleObject)]
pub struct SignedMoney {
    /// With its currency's decimals.
    amount: Decimal,
    /// An ISO 4217 code, such as EUR.
    currency: String,
}

impl From<Money> for SignedMoney {
    fn from(Money { amount, currency }: Money) -> Self {
        Self { amount, currency }
    }
}

impl From<&money::Money> for Money {
    fn from(money: &money::Money) -> Self {
        Self { amount: Decimal(money.amount), currency: money.currency.clone() }
    }
}

impl From<Money> for money::Money {
    fn from(money: Money) -> Self {
        Self { amount: money.amount.0, currency: money.currency }
    }
}
