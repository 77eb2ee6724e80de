//! Locations on the globe, and the geometry of a search for nearby shops.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub const EARTH_RADIUS_METERS: f64 = 6_371_008.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub longitude: f64,
    pub latitude: f64,
}

impl Location {
    pub const LONGITUDES: RangeInclusive<f64> = -180.0..=180.0;
    pub const LATITUDES: RangeInclusive<f64> = -90.0..=90.0;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Circle {
    pub centre: Location,
    pub radius_meters: f64,
}

/// A box around a circle, for an index to narrow the search.
pub struct Bounds {
    pub latitudes: RangeInclusive<f64>,
    /// The box's longitudes, and the same range shifted by 360°, which covers a box that crosses the 180° meridian.
    pub longitudes: [RangeInclusive<f64>; 2],
}

impl Circle {
    pub fn bounds(&self) -> Bounds {
        let Location { longitude, latitude } = self.centre;
        // A meter of slack, so that rounding cuts off no shop on the rim.
        let angle = (self.radius_meters + 1.0) / EARTH_RADIUS_METERS;
        let height = angle.to_degrees();
        let holds_a_pole = latitude.abs() + height >= 90.0;
        let width = match holds_a_pole {
            true => 360.0,
            false => (angle.sin() / latitude.to_radians().cos()).min(1.0).asin().to_degrees(),
        };
        let wrapped = longitude - 360.0_f64.copysign(longitude);
        Bounds {
            latitudes: latitude - height..=latitude + height,
            longitudes: [longitude, wrapped].map(|middle| middle - width..=middle + width),
        }
    }
}
