//! The caller of a request, as the token names them.

use super::{clock::Time, ids::BuyerId};

#[derive(Clone, Debug)]
pub struct Caller {
    pub buyer: BuyerId,
    /// Every role in the token, known or not, since a sale's audience can be any role.
    roles: Vec<Box<str>>,
    pub expires_at: Time,
}

impl Caller {
    pub fn new<'a>(buyer: BuyerId, roles: impl Iterator<Item = &'a str>, expires_at: Time) -> Self {
        Self { buyer, roles: roles.map(Into::into).collect(), expires_at }
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().any(|own| **own == *role)
    }

    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|name| &**name)
    }
}
