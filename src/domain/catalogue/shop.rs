//! Shops and their types.

use serde::{Deserialize, Serialize};

use super::place::{Circle, Location};
use crate::domain::{
    error::Result,
    ids::{ShopId, ShopTypeId},
    input::{self, Checks, patch},
    money::Money,
    reason::Reason,
};

pub const MOST_IMAGES: usize = 20;
/// All types are read and cached as one list.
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
    pub fn checked(self) -> Result<Self> {
        let mut checks = Checks::default();
        checks.text("input.name", &self.name, input::NAME);
        checks.optional_text("input.icon", self.icon.as_deref(), input::URL);
        checks.finish().map(|()| self)
    }
}

/// `None` keeps a field, and `Some(None)` clears it.
pub struct ShopTypePatch {
    pub name: Option<String>,
    pub icon: Option<Option<String>>,
    pub position: Option<i32>,
}

impl ShopTypePatch {
    pub fn apply(&self, mut details: ShopTypeDetails) -> Result<ShopTypeDetails> {
        patch(&mut details.name, &self.name);
        patch(&mut details.icon, &self.icon);
        patch(&mut details.position, &self.position);
        details.checked()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shop {
    pub id: ShopId,
    pub details: ShopDetails,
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
    pub fn checked(mut self) -> Result<Self> {
        let mut checks = Checks::default();
        checks.text("input.name", &self.name, input::NAME);
        checks.text("input.address", &self.address, input::PHRASE);
        checks.optional_text("input.area", self.area.as_deref(), input::NAME);
        checks.optional_text("input.openHours", self.open_hours.as_deref(), input::PHRASE);
        if let Some(Location { longitude, latitude }) = &self.location {
            let on_globe = (Location::LONGITUDES.contains(longitude), Location::LATITUDES.contains(latitude));
            checks.require(on_globe.0, "input.location.longitude", Reason::OutOfRange, "Must be from -180 to 180.");
            checks.require(on_globe.1, "input.location.latitude", Reason::OutOfRange, "Must be from -90 to 90.");
        }
        let too_many = format!("Must hold at most {MOST_IMAGES} images.");
        checks.require(self.images.len() <= MOST_IMAGES, "input.images", Reason::TooMany, too_many);
        for (index, image) in self.images.iter().enumerate().take(MOST_IMAGES) {
            checks.text(&format!("input.images.{index}"), image, input::URL);
        }
        if let Some(price) = &mut self.average_price {
            price.check("input.averagePrice", &mut checks);
        }
        let rated_fairly = self.rating.is_none_or(|rating| (0.0..=5.0).contains(&rating));
        checks.require(rated_fairly, "input.rating", Reason::OutOfRange, "Must be from 0 to 5.");
        checks.finish().map(|()| self)
    }
}

/// `None` keeps a field, and `Some(None)` clears it.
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
}

impl ShopPatch {
    pub fn apply(&self, mut shop: ShopDetails) -> Result<ShopDetails> {
        patch(&mut shop.name, &self.name);
        patch(&mut shop.address, &self.address);
        patch(&mut shop.shop_type, &self.shop_type);
        patch(&mut shop.area, &self.area);
        patch(&mut shop.location, &self.location);
        patch(&mut shop.images, &self.images);
        patch(&mut shop.open_hours, &self.open_hours);
        patch(&mut shop.average_price, &self.average_price);
        patch(&mut shop.rating, &self.rating);
        shop.checked()
    }
}

/// With `near`, a shop's rank in the page is its distance in millimeters.
#[derive(Debug, Default)]
pub struct ShopFilter {
    pub shop_type: Option<ShopTypeId>,
    pub name: Option<String>,
    pub near: Option<Circle>,
}
