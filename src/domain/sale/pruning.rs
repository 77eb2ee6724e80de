//! When a sale that is over may be removed with all its orders, and how far that has come.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::{
    erasure::Obstacle,
    ids::OrderId,
    order::{Order, Status, transition::Circumstances},
};

/// How far `flashgate prune` has come with a sale. This is stored with the sale, so that a run can go on after a crash.
/// From `Checking` on, the sale and its orders refuse every change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::FromRepr)]
#[repr(u8)]
pub enum Pruning {
    #[default]
    No = 0,
    /// The sale is being checked once more. Nothing is deleted yet, and a hindrance takes it back to `No`.
    Checking = 1,
    Deleting = 2,
}

/// Why a sale cannot be pruned.
pub enum Hindrance {
    NotEnded,
    PendingOrders,
    Payable(OrderId),
    Usable(OrderId),
    /// The order was paid and its code can never be used, so the order is the only record of a debt.
    OwedRefund(OrderId),
    UndeliveredEvent,
}

impl Hindrance {
    pub fn of(order: &Order, circumstances: Circumstances) -> Option<Self> {
        match Obstacle::of(order, circumstances) {
            Some(Obstacle::Payable(id)) => Some(Self::Payable(id)),
            Some(Obstacle::Usable(id)) => Some(Self::Usable(id)),
            _ => (order.status == Status::Paid).then_some(Self::OwedRefund(order.id)),
        }
    }
}

impl fmt::Display for Hindrance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotEnded => write!(f, "its sale has not ended"),
            Self::PendingOrders => write!(f, "it has orders that are still pending"),
            Self::Payable(id) => write!(f, "order {id} can still be paid"),
            Self::Usable(id) => write!(f, "the code of order {id} can still be used"),
            Self::OwedRefund(id) => write!(f, "order {id} has lapsed, and is owed a refund"),
            Self::UndeliveredEvent => write!(f, "an event of it has not been delivered"),
        }
    }
}
