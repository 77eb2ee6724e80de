//! Who is asking, and what they may do. docs/api.md describes the roles.

use super::{
    clock::Time,
    ids::{BuyerId, ShopId},
};

#[derive(Clone, Debug)]
pub struct Caller {
    pub buyer: BuyerId,
    /// All in the token, since a sale's audience can be any.
    roles: Vec<Box<str>>,
    pub expires_at: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Admin,
    Payments,
    Manager(ShopId),
    Till(ShopId),
}

impl Role {
    fn parse(name: &str) -> Option<Self> {
        let shop = |id| Some(ShopId::parse(id)).filter(|shop| shop.0 > 0);
        match name.split_once(':') {
            None if name == "admin" => Some(Self::Admin),
            None if name == "payments" => Some(Self::Payments),
            Some(("manager", id)) => shop(id).map(Self::Manager),
            Some(("till", id)) => shop(id).map(Self::Till),
            _ => None,
        }
    }
}

/// The shops that a right extends to.
#[derive(Clone, PartialEq)]
pub enum Shops {
    All,
    Only(Vec<ShopId>),
}

impl Default for Shops {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

impl Shops {
    pub fn contains(&self, shop: ShopId) -> bool {
        if let Self::Only(shops) = self { shops.contains(&shop) } else { true }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Caller {
    pub fn new<'a>(buyer: BuyerId, roles: impl Iterator<Item = &'a str>, expires_at: Time) -> Self {
        Self { buyer, roles: roles.map(Into::into).collect(), expires_at }
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().any(|own| **own == *role)
    }

    /// Those that Flashgate gives a meaning.
    pub fn known_roles(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|name| &**name).filter(|name| Role::parse(name).is_some())
    }

    pub fn is_admin(&self) -> bool {
        self.has_role("admin")
    }

    pub fn has_known_role(&self) -> bool {
        self.known_roles().next().is_some()
    }

    /// Where the caller may do what an admin may.
    pub fn managed(&self) -> Shops {
        self.shops(|_| false)
    }

    /// Whose orders the caller may find, pay, cancel and refund.
    pub fn handled(&self) -> Shops {
        self.shops(|role| role == Role::Payments)
    }

    /// Whose codes the caller may look up and use.
    pub fn tills(&self) -> Shops {
        self.shops(|role| matches!(role, Role::Till(_)))
    }

    /// Admins and managers have every right, and the other roles those that they are `given`.
    fn shops(&self, given: impl Fn(Role) -> bool) -> Shops {
        let roles = self.roles.iter().filter_map(|name| Role::parse(name));
        let shops =
            roles.filter(|role| matches!(role, Role::Admin | Role::Manager(_)) || given(*role)).map(
                |role| match role {
                    Role::Admin | Role::Payments => None,
                    Role::Manager(shop) | Role::Till(shop) => Some(shop),
                },
            );
        shops.collect::<Option<_>>().map_or(Shops::All, Shops::Only)
    }
}
