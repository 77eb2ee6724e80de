//! Converts hmdp's rows to our shop types, shops and vouchers, and notes each value that it has had to change.

use std::{collections::HashSet, str::FromStr};

use rust_decimal::Decimal;

use super::{Choices, source::Row};
use crate::domain::{
    catalogue::{
        offer::{Offer, Validity},
        place::Location,
        shop::{Shop, ShopDetails, ShopType, ShopTypeDetails},
        voucher::{NewVoucher, Voucher, VoucherDetails},
    },
    clock::{Time, storable},
    ids::{ShopId, ShopTypeId, VoucherId},
    input::{self, Checks, MOST_IMAGES},
    money::Money,
    sale::input::NewSale,
};

/// The highest id that is imported. It leaves room for the ids that are given out afterwards.
const HIGHEST_ID: i64 = 1 << 62;

/// A converted value, or the reason why its row is left out.
type Converted<T> = Result<T, String>;

/// The conversion of one row.
pub struct Conversion<'a> {
    pub row: Row,
    pub choices: &'a Choices,
    pub now: Time,
    /// The ids in the parent table (shop types for a shop, shops for a voucher) that were imported earlier, and have
    /// been deleted here since.
    pub missing: &'a HashSet<i64>,
    /// A remark for the operator about each value that had to be changed.
    pub changes: Vec<String>,
}

impl Conversion<'_> {
    pub fn id(&self) -> Converted<i64> {
        self.number("id")
            .filter(|id| (1..=HIGHEST_ID).contains(id))
            .ok_or(format!("its id is not from 1 to {HIGHEST_ID}"))
    }

    fn number<T: FromStr>(&self, column: &str) -> Option<T> {
        self.row.text(column)?.parse().ok()
    }

    fn shown(&self, column: &str) -> String {
        format!("{column} is {}", self.row.text(column).unwrap_or("NULL".into()))
    }

    /// Notes that the column's value cannot be used and what follows from that, and returns `value` in its place.
    fn instead<T>(&mut self, column: &str, consequence: &str, value: T) -> T {
        self.changes.push(format!("{}, so {consequence}", self.shown(column)));
        value
    }

    /// Returns `taken`, the converted value of an optional column. If that is `None` though the column is not NULL, it
    /// notes the change.
    fn optional<T>(&mut self, column: &str, taken: Option<T>, consequence: &str) -> Option<T> {
        if taken.is_none() && self.row.text(column).is_some() { self.instead(column, consequence, None) } else { taken }
    }

    fn text(&mut self, column: &str, most_characters: usize) -> Option<String> {
        let text = self.row.text(column).filter(|text| !text.trim().is_empty())?;
        if text.chars().count() <= most_characters {
            return Some(text);
        }
        self.changes.push(format!("{column} is cut to {most_characters} characters"));
        Some(text.trim().chars().take(most_characters).collect())
    }

    fn required_text(&mut self, column: &str, most_characters: usize, otherwise: String) -> String {
        self.text(column, most_characters).unwrap_or_else(|| {
            self.changes.push(format!("{column} is empty, and becomes {otherwise:?}"));
            otherwise
        })
    }

    /// Reads an amount that is stored with `scale` implied decimals. With a scale of 2, 4750 is 47.50.
    fn money(&self, column: &str, scale: u32) -> Option<Money> {
        let amount = self.number::<Decimal>(column)?.checked_mul(Decimal::new(1, scale))?;
        let (mut money, mut checks) = (Money { amount, currency: self.choices.currency.clone() }, Checks::default());
        money.check(column, &mut checks);
        checks.finish().ok().map(|()| money)
    }

    fn parent(&self, column: &str) -> Option<i64> {
        self.number(column).filter(|id| (1..=HIGHEST_ID).contains(id) && !self.missing.contains(id))
    }

    pub fn shop_type(&mut self, id: i64) -> Converted<ShopType> {
        let details = ShopTypeDetails {
            name: self.required_text("name", input::NAME, format!("Type {id}")),
            icon: self.text("icon", input::URL),
            position: self.number("sort").unwrap_or_else(|| self.instead("sort", "it becomes 0", 0)),
        };
        Ok(ShopType { id: ShopTypeId(id), details })
    }

    pub fn shop(&mut self, id: i64) -> Converted<Shop> {
        let rating = self.number::<f64>("score").filter(|score| (0.0..=50.0).contains(score)).map(|score| score / 10.0);
        let details = ShopDetails {
            name: self.required_text("name", input::NAME, format!("Shop {id}")),
            address: self.required_text("address", input::PHRASE, "-".into()),
            shop_type: self
                .optional("type_id", self.parent("found_type"), "it has no type: there is no such one")
                .map(ShopTypeId),
            area: self.text("area", input::NAME),
            location: self.location(),
            images: self.images(),
            open_hours: self.text("open_hours", input::PHRASE),
            average_price: self.optional("avg_price", self.money("avg_price", 0), "it has no average price"),
            rating: self.optional("score", rating, "it has no rating"),
        };
        Ok(Shop { id: ShopId(id), details, blocked: false })
    }

    fn location(&mut self) -> Option<Location> {
        match (self.number("x"), self.number("y")) {
            (None, None) => None,
            // 0, 0 is a placeholder for "no location", since nobody has a shop there.
            (Some(longitude), Some(latitude))
                if Location::LONGITUDES.contains(&longitude)
                    && Location::LATITUDES.contains(&latitude)
                    && (longitude, latitude) != (0.0, 0.0) =>
            {
                Some(Location { longitude, latitude })
            }
            _ => {
                self.changes.push(format!("{} and {}, so it has no location", self.shown("x"), self.shown("y")));
                None
            }
        }
    }

    fn images(&mut self) -> Vec<String> {
        let joined = self.row.text("images").unwrap_or_default();
        let all = || joined.split(',').map(str::trim).filter(|address| !address.is_empty());
        let kept =
            Vec::from_iter(all().filter(|it| it.chars().count() <= input::URL).take(MOST_IMAGES).map(Into::into));
        if kept.len() < all().count() {
            let limit = format!("a shop has up to {MOST_IMAGES}, of up to {} characters", input::URL);
            self.changes.push(format!("it keeps {} of its {} images: {limit}", kept.len(), all().count()));
        }
        kept
    }

    pub fn voucher(&mut self, id: i64) -> Converted<Voucher> {
        let shop = self.parent("found_shop").ok_or(format!("{}, and there is no such shop", self.shown("shop_id")))?;
        // A voucher without a valid price is left out, since a default would make it free.
        let price = self.money("pay_value", 2).ok_or(format!("{}, which is no price", self.shown("pay_value")))?;
        let offer = Offer {
            title: self.required_text("title", input::PHRASE, format!("Voucher {id}")),
            subtitle: self.text("sub_title", input::PHRASE),
            // The course's own rows write a line break as a backslash and an n.
            rules: self.text("rules", input::PARAGRAPHS).map(|rules| rules.replace("\\n", "\n")),
            value: self
                .money("actual_value", 2)
                .unwrap_or_else(|| self.instead("actual_value", "it is worth its price", price.clone())),
            price,
            validity: Validity::default(),
        };
        let listed =
            self.number::<i64>("status").map_or_else(|| self.instead("status", "it is unlisted", false), |it| it == 1);
        let details = VoucherDetails { shop: ShopId(shop), offer, listed, ..VoucherDetails::default() };
        let new = NewVoucher { details, sale: self.sale(), idempotency_key: None };
        let mut voucher = new.to_voucher(VoucherId(id), self.now).map_err(|error| error.to_string())?;
        // A sale that is long over comes in retired. Otherwise it would be loaded into Redis only to be unloaded.
        voucher.sale.iter_mut().for_each(|sale| sale.retired = sale.is_due_to_retire(self.now));
        Ok(voucher)
    }

    /// Converts the voucher's sale, if it has one. A sale with invalid times is left out, since a guess could open it.
    fn sale(&mut self) -> Option<NewSale> {
        match (self.number::<i64>("type") == Some(1), self.row.text("found_sale").is_some()) {
            (false, false) => return None,
            (false, true) => return self.instead("type", "its row in tb_seckill_voucher is left out", None),
            (true, false) => {
                return self.instead("type", "it needs a row in tb_seckill_voucher, and comes without a sale", None);
            }
            (true, true) => {}
        }
        let window =
            self.time("begin_time").zip(self.time("end_time")).filter(|(begins_at, ends_at)| begins_at < ends_at);
        let Some((begins_at, ends_at)) = window else {
            let [begins, ends, stock] = ["begin_time", "end_time", "stock"].map(|column| self.shown(column));
            self.changes.push(format!("{begins} and {ends}, so it comes without its sale, whose {stock}"));
            return None;
        };
        let left = self.number::<i128>("stock");
        let stock = left.unwrap_or(0).clamp(0, i32::MAX.into()) as i32;
        if left != Some(stock.into()) {
            self.instead("stock", &format!("it becomes {stock}"), ());
        }
        Some(NewSale {
            stock,
            begins_at,
            ends_at,
            payment_window_seconds: self.choices.payment_window,
            ..NewSale::default()
        })
    }

    fn time(&mut self, column: &str) -> Option<Time> {
        let (time, is_skipped) = self.choices.time(&self.row, column)?;
        if is_skipped {
            self.instead(column, "it is an hour later: the clocks skipped it", ());
        }
        Some(if storable(time) == time {
            time
        } else {
            self.instead(column, "it is moved into the years 1970 to 9999", storable(time))
        })
    }
}
