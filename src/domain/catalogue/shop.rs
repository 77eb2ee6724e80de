//! Shops and their types.

use serde::{Deserialize, Serialize};

use super::place::{Circle, Location};
use crate::domain::{
    error::{Error, Result},
    ids::{ShopId, ShopTypeId},
    input::{self, Checks, patch},
    money::Money,
    rights::Shops,
};

/// The most shop types that can exist. They are limited because all of them are read and cached as one list.
pub const MOST_SHOP_TYPES: i64 = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShopType {
    pub id: ShopTypeId,
    pub details: ShopTypeDetails,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShopTypeDetails {
    pub name: String,
    pub icon: Option<String>,
    pub position: i32,
}

impl ShopTypeDetails {
    /// Validates the details. `stored` is the type's icon so far, which is not checked again.
    pub fn checked(self, stored: Option<&String>) -> Result<Self> {
        let mut checks = Checks::default();
        checks.text("input.name", &self.name, input::NAME);
        if let Some(icon) = self.icon.as_ref().filter(|icon| Some(*icon) != stored) {
            checks.image("input.icon", icon);
        }
        checks.finish().map(|()| self)
    }
}

/// An edit of a shop type. `None` keeps a field, and `Some(None)` clears it.
pub struct ShopTypePatch {
    pub name: Option<String>,
    pub icon: Option<Option<String>>,
    pub position: Option<i32>,
}

impl ShopTypePatch {
    pub fn apply(&self, mut details: ShopTypeDetails) -> Result<ShopTypeDetails> {
        let stored = details.icon.clone();
        patch(&mut details.name, &self.name);
        patch(&mut details.icon, &self.icon);
        patch(&mut details.position, &self.position);
        details.checked(stored.as_ref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shop {
    pub id: ShopId,
    pub details: ShopDetails,
    /// Whether an admin has suspended the shop. The public then cannot find it, and none of its vouchers can be listed.
    #[serde(default)]
    pub blocked: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShopDetails {
    pub name: String,
    pub address: String,
    pub shop_type: Option<ShopTypeId>,
    pub area: Option<String>,
    pub location: Option<Location>,
    pub images: Vec<String>,
    pub open_hours: Option<String>,
    pub average_price: Option<Money>,
    pub rating: Option<f64>,
}

impl ShopDetails {
    /// Validates the details. `stored` holds the shop's pictures so far, which are not checked again.
    pub fn checked(mut self, stored: &[String]) -> Result<Self> {
        let mut checks = Checks::default();
        checks.text("input.name", &self.name, input::NAME);
        checks.text("input.address", &self.address, input::PHRASE);
        checks.optional_text("input.area", self.area.as_deref(), input::NAME);
        checks.optional_text("input.openHours", self.open_hours.as_deref(), input::PHRASE);
        if let Some(Location { longitude, latitude }) = self.location {
            checks.within("input.location.longitude", longitude, Location::LONGITUDES);
            checks.within("input.location.latitude", latitude, Location::LATITUDES);
        }
        checks.images(&self.images, stored);
        if let Some(price) = &mut self.average_price {
            price.check("input.averagePrice", &mut checks);
        }
        checks.within("input.rating", self.rating.unwrap_or(0.0), 0..=5);
        checks.finish().map(|()| self)
    }
}

/// An edit of a shop. `None` keeps a field, and `Some(None)` clears it.
#[derive(Default)]
pub struct ShopPatch {
    pub name: Option<String>,
    pub address: Option<String>,
    pub shop_type: Option<Option<ShopTypeId>>,
    pub area: Option<Option<String>>,
    pub location: Option<Option<Location>>,
    pub images: Option<Vec<String>>,
    pub open_hours: Option<Option<String>>,
    pub average_price: Option<Option<Money>>,
    pub rating: Option<Option<f64>>,
    pub blocked: Option<bool>,
}

impl ShopPatch {
    /// Gives the edited shop. Only an admin may change the rating. Anybody may send it unchanged, since a form sends
    /// back what it was given.
    pub fn apply(&self, old: &Shop, is_by_admin: bool) -> Result<Shop> {
        if !is_by_admin && self.rating.is_some_and(|rating| rating != old.details.rating) {
            return Err(Error::Forbidden("Only an admin can change a shop's rating."));
        }
        let mut shop = old.details.clone();
        patch(&mut shop.name, &self.name);
        patch(&mut shop.address, &self.address);
        patch(&mut shop.shop_type, &self.shop_type);
        patch(&mut shop.area, &self.area);
        patch(&mut shop.location, &self.location);
        patch(&mut shop.images, &self.images);
        patch(&mut shop.open_hours, &self.open_hours);
        patch(&mut shop.average_price, &self.average_price);
        patch(&mut shop.rating, &self.rating);
        Ok(Shop {
            id: old.id,
            details: shop.checked(&old.details.images)?,
            blocked: self.blocked.unwrap_or(old.blocked),
        })
    }
}

/// Which shops a list holds. With `near`, a shop's rank in the page is its distance in millimeters.
#[derive(Debug, Default)]
pub struct ShopFilter {
    pub shop_type: Option<ShopTypeId>,
    pub name: Option<String>,
    pub near: Option<Circle>,
    /// The blocked shops that the reader may see.
    pub blocked_of: Shops,
}
