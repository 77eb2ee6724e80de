//! Who may do what to whose vouchers and orders. docs/api.md describes the roles.

use std::collections::BTreeSet;

use super::{
    caller::Caller,
    catalogue::voucher::VoucherDetails,
    error::{Error, Result},
    ids::ShopId,
    order::{Order, Status},
};

/// A permission that a role gives, either in one shop or in all shops.
#[derive(Clone, Copy, PartialEq)]
pub enum Right {
    /// To do whatever belongs to no single shop.
    Administer,
    /// To change a shop and its vouchers, see its drafts, and see and undo the scans that were made there.
    Manage,
    /// To find a shop's orders, and read their history.
    Inspect,
    /// To cancel a shop's orders, and read its report.
    Handle,
    /// To give a code more time, or replace it.
    Assist,
    /// To record payments and refunds where the platform, and not the shop, collects the money.
    Collect,
    /// To find the order behind a code.
    LookUp,
    /// To redeem a shop's codes.
    Scan,
    /// To read somebody else's unused code. Whoever can read a code can spend it.
    ReadCodes,
}

impl Right {
    /// The right that is needed to record a payment or a refund. `managers_do` is the setting `managers_take_payments`.
    pub fn to_take_payments(managers_do: bool) -> Self {
        if managers_do { Self::Handle } else { Self::Collect }
    }

    /// The error message for a caller who lacks this right.
    pub fn needs(self) -> &'static str {
        match self {
            Self::Administer => "This needs the admin role.",
            Self::Manage => "This needs the admin role, or the shop's manager role.",
            Self::Handle => "This needs the admin or payments role, or the shop's manager role.",
            Self::Inspect => "This needs the admin, payments or support role, or the shop's manager role.",
            Self::Assist => "This needs the admin or support role, or the shop's manager role.",
            Self::LookUp => "This needs the admin or support role, or the shop's till or manager role.",
            Self::Scan => "This needs the admin role, or the shop's till or manager role.",
            Self::Collect | Self::ReadCodes => "This needs the admin or payments role.",
        }
    }
}

/// A known role. In a token it is written as `admin`, `payments`, `support`, `manager:7` or `till:7`, for shop 7.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Admin,
    Payments,
    Support,
    Manager(ShopId),
    Till(ShopId),
}

impl Role {
    fn parse(name: &str) -> Option<Self> {
        let shop = |id| Some(ShopId::parse(id)).filter(|shop| shop.0 > 0);
        match name.split_once(':') {
            None if name == "admin" => Some(Self::Admin),
            None if name == "payments" => Some(Self::Payments),
            None if name == "support" => Some(Self::Support),
            Some(("manager", id)) => shop(id).map(Self::Manager),
            Some(("till", id)) => shop(id).map(Self::Till),
            _ => None,
        }
    }

    fn has(self, right: Right) -> bool {
        use Right::*;

        match self {
            Self::Admin => true,
            Self::Payments => matches!(right, Inspect | Handle | Collect | ReadCodes),
            Self::Support => matches!(right, Inspect | Assist | LookUp),
            Self::Manager(_) => matches!(right, Manage | Inspect | Handle | Assist | LookUp | Scan),
            Self::Till(_) => matches!(right, LookUp | Scan),
        }
    }

    /// The shop that the role is limited to. `None` for a role that holds in all shops.
    fn shop(self) -> Option<ShopId> {
        match self {
            Self::Admin | Self::Payments | Self::Support => None,
            Self::Manager(shop) | Self::Till(shop) => Some(shop),
        }
    }
}

/// The shops that a right extends to.
#[derive(Clone, Debug, PartialEq)]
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
    /// The caller's roles that give a right in Flashgate. A token can hold any other roles too.
    pub fn known_roles(&self) -> impl Iterator<Item = &str> {
        self.roles().filter(|name| Role::parse(name).is_some())
    }

    pub fn has_known_role(&self) -> bool {
        self.known_roles().next().is_some()
    }

    /// The shops in which the caller has the right. Lists are narrowed to these shops.
    pub fn scope(&self, right: Right) -> Shops {
        let roles = self.roles().filter_map(Role::parse).filter(|role| role.has(right));
        roles.map(Role::shop).collect::<Option<_>>().map_or(Shops::All, Shops::Only)
    }

    /// The shops in which the caller has any role. The caller can see these shops even while they are blocked.
    pub fn served_shops(&self) -> Shops {
        self.roles().filter_map(Role::parse).map(Role::shop).collect::<Option<_>>().map_or(Shops::All, Shops::Only)
    }

    pub fn may(&self, right: Right, shop: ShopId) -> bool {
        self.scope(right).contains(shop)
    }

    pub fn may_everywhere(&self, right: Right) -> bool {
        self.scope(right) == Shops::All
    }

    /// The shops in which the caller is a manager or a till.
    pub fn workplaces(&self) -> impl Iterator<Item = ShopId> {
        self.roles().filter_map(Role::parse).filter_map(Role::shop)
    }

    /// The shops in which the caller's scan of a voucher could be made. `own` is the voucher's shop, and `named` is the
    /// shop that the request names, if any.
    ///
    /// The list is empty if the caller may scan in none of the voucher's shops, or not in the named one. It has several
    /// shops for a cashier of several branches who has no role in the voucher's own shop.
    pub fn scans_in(&self, own: ShopId, branches: &[ShopId], named: Option<ShopId>) -> Vec<ShopId> {
        let takes = |shop: &ShopId| *shop == own || branches.contains(shop);
        if named.is_some() {
            return Vec::from_iter(named.filter(|shop| takes(shop) && self.may(Right::Scan, *shop)));
        }
        let workplaces = BTreeSet::from_iter(self.workplaces().filter(takes));
        if workplaces.len() != 1 && self.may(Right::Scan, own) { vec![own] } else { Vec::from_iter(workplaces) }
    }

    /// Checks that the caller manages each branch that is added to a voucher, so that nobody can make another
    /// merchant's tills take it. `had` holds the voucher's branches so far.
    pub fn check_branches(&self, wanted: &[ShopId], had: &[ShopId]) -> Result<()> {
        let managed = self.scope(Right::Manage);
        let refusal =
            Error::Forbidden("This needs the admin role, or the manager role of each shop that `alsoAt` adds.");
        if wanted.iter().all(|shop| managed.contains(*shop) || had.contains(shop)) { Ok(()) } else { Err(refusal) }
    }

    pub fn may_read_code(&self, order: &Order) -> bool {
        order.status == Status::Redeemed || order.buyer == self.buyer || self.may_everywhere(Right::ReadCodes)
    }
}

impl VoucherDetails {
    /// Whether a reader may see the voucher. `managed` gives the shops that the reader manages, and is called only for
    /// an unlisted voucher.
    pub fn is_visible(&self, managed: impl FnOnce() -> Shops) -> bool {
        self.listed || managed().contains(self.shop)
    }
}
