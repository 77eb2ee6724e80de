//! Who is asking, and what they may do.

use super::{
    clock::Time,
    ids::{BuyerId, ShopId},
    order::Order,
};

#[derive(Clone, Debug)]
pub struct Caller {
    pub buyer: BuyerId,
    pub is_admin: bool,
    tills: Vec<ShopId>,
    /// All in the token, since a sale's audience can be any.
    roles: Vec<Box<str>>,
    pub expires_at: Time,
}

impl Caller {
    pub fn new<'a>(buyer: BuyerId, roles: impl Iterator<Item = &'a str>, expires_at: Time) -> Self {
        let mut caller = Self { buyer, is_admin: false, tills: Vec::new(), roles: Vec::new(), expires_at };
        for role in roles {
            caller.is_admin |= role == "admin";
            caller.tills.extend(role.strip_prefix("till:").map(ShopId::parse));
            caller.roles.push(role.into());
        }
        caller
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().any(|own| **own == *role)
    }

    pub fn may_see(&self, order: &Order) -> bool {
        self.is_admin || self.buyer == order.buyer
    }

    pub fn is_staff(&self) -> bool {
        self.is_admin || !self.tills.is_empty()
    }

    pub fn runs_till_of(&self, shop: ShopId) -> bool {
        self.is_admin || self.tills.contains(&shop)
    }
}
