//! The sample data of `flashgate dev`. It remembers the ids of its own vouchers, and leaves all others alone.

use std::{collections::BTreeMap, fs, path::Path};

use chrono::TimeDelta;
use rust_decimal::Decimal;

use crate::{
    domain::{
        catalogue::{
            offer::{Offer, Validity},
            place::Location,
            shop::{ShopDetails, ShopPatch, ShopTypeDetails},
            voucher::{NewVoucher, Voucher, VoucherDetails},
        },
        clock::Time,
        error::Result,
        ids::{ShopId, VoucherId},
        line::draw::Seed,
        money::Money,
        sale::{
            Sale,
            input::{NewDraw, NewSale},
            limit::Limit,
            waves::Wave,
        },
    },
    graphql::Services,
};

/// The sample shops: type, name, address, picture, longitude and latitude. The last two shops are a chain.
const SHOPS: [(&str, &str, &str, &str, f64, f64); 3] = [
    ("Food", "Lantern Noodles 灯笼面馆", "12 Canal Road", "noodle-house", 120.155, 30.274),
    ("Tea", "West Lake Tea House", "3 Willow Lane", "tea-house", 120.148, 30.259),
    ("Tea", "West Lake Tea House, Bridge Street", "88 Bridge Street", "tea-house", 120.171, 30.263),
];
const AUTHOR: &str = "samples";
const DRAW_CLOSES_IN: TimeDelta = TimeDelta::minutes(5);

pub struct Samples {
    /// A voucher that is on sale now.
    pub sale: Voucher,
    /// A voucher whose draw takes entries now.
    pub draw: Voucher,
}

struct Sampler<'a> {
    services: &'a Services,
    now: Time,
    /// The latest voucher of each title.
    made: BTreeMap<String, VoucherId>,
}

/// Creates the samples that are missing or used up. `file` keeps the vouchers' ids between runs.
pub async fn provide(services: &Services, file: &Path) -> anyhow::Result<Samples> {
    let made = fs::read(file).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let mut sampler = Sampler { services, now: services.clock.now(), made };
    let samples = sampler.provide().await?;
    fs::write(file, serde_json::to_vec(&sampler.made)?)?;
    Ok(samples)
}

/// The pictures are in web/public/samples.
fn images(picture: &str) -> Vec<String> {
    vec![format!("/samples/{picture}.svg")]
}

impl Sampler<'_> {
    async fn provide(&mut self) -> Result<Samples> {
        let (now, shops) = (self.now, self.shops().await?);
        let ends_at = now + TimeDelta::days(30);
        let plain =
            NewSale { stock: 1000, begins_at: now, ends_at, payment_window_seconds: Some(900), ..NewSale::default() };
        let is_running = |sale: &Sale| !sale.terms.has_ended(now);

        let is_open =
            |sale: &Sale| sale.terms.audience.is_none() && sale.terms.closed(now, sale.recorded.count).is_none();
        let texts = ["¥100 to spend, for ¥49", "One for each person.", "noodles"];
        let sale = self.voucher(texts, &shops[..1], plain.clone(), is_open).await?;

        let draw = Some(NewDraw { entries_open_at: None, seed: Seed::random() });
        let draw = NewSale { stock: 10, begins_at: now + DRAW_CLOSES_IN, draw, waiting_list: true, ..plain.clone() };
        let is_drawing =
            |sale: &Sale| sale.line.as_ref().is_some_and(|line| line.is_drawing()) && now < sale.terms.begins_at;
        let texts = ["A table for the new menu, by draw", "Ten win.", "table"];
        let draw = self.voucher(texts, &shops[..1], draw, is_drawing).await?;

        let two_each = NewSale { stock: 500, limit: Limit { per_buyer: 2, retries: 1 }, ..plain.clone() };
        let texts = ["Tea for two", "Two for each person, at either tea house.", "tea"];
        self.voucher(texts, &shops[1..], two_each, is_running).await?;

        let waves = (1..7).map(|day| Wave { at: now + TimeDelta::days(day), units: 20 }).collect();
        let daily = NewSale { stock: 140, waves, ends_at: now + TimeDelta::days(7), ..plain };
        self.voucher(["Lunch of the day", "Twenty each day, for a week.", "lunch"], &shops[..1], daily, is_running)
            .await?;
        Ok(Samples { sale, draw })
    }

    /// Creates the sample shops. On a later run, their idempotency keys find the same shops again.
    async fn shops(&self) -> Result<Vec<ShopId>> {
        let (merchant, mut shops) = (&self.services.merchant, Vec::new());
        for (kind, name, address, picture, longitude, latitude) in SHOPS {
            let details = ShopTypeDetails { name: kind.into(), icon: None, position: 0 };
            let kind = merchant.create_shop_type(details, Some(&format!("sample {kind}"))).await?;
            let details = ShopDetails {
                name: name.into(),
                address: address.into(),
                shop_type: Some(kind.id),
                location: Some(Location { longitude, latitude }),
                open_hours: Some("10:00-22:00".into()),
                ..ShopDetails::default()
            };
            let shop = merchant.create_shop(details, Some(&format!("sample {name}, of type {}", kind.id))).await?;
            // The images are set in a second step, since an idempotency key finds a shop only with the input that first
            // made it.
            if shop.details.images.is_empty() {
                let patch = ShopPatch { images: Some(images(picture)), ..ShopPatch::default() };
                merchant.update_shop(shop.id, &patch, AUTHOR, true).await?;
            }
            shops.push(shop.id);
        }
        Ok(shops)
    }

    /// Returns the voucher of this title from an earlier run, if it is still listed and `serves` accepts its sale.
    /// Otherwise it creates a new one.
    async fn voucher(
        &mut self,
        [title, rules, picture]: [&str; 3],
        shops: &[ShopId],
        sale: NewSale,
        serves: impl Fn(&Sale) -> bool,
    ) -> Result<Voucher> {
        if let Some(id) = self.made.get(title)
            && let Some(earlier) = self.services.merchant.voucher(*id).await?
            && earlier.details.listed
            && earlier.sale.as_ref().is_some_and(serves)
        {
            return Ok(Voucher::clone(&earlier));
        }
        let yuan = |amount: i64| Money { amount: Decimal::from(amount), currency: "CNY".into() };
        let offer = Offer {
            title: title.into(),
            subtitle: Some("Any day of the week".into()),
            rules: Some(format!("{rules} No change is given.")),
            price: yuan(49),
            value: yuan(100),
            validity: Validity::default(),
        };
        let details =
            VoucherDetails { shop: shops[0], also_at: shops[1..].into(), images: images(picture), offer, listed: true };
        let new = NewVoucher { details, sale: Some(sale), idempotency_key: None };
        let voucher = self.services.merchant.create_voucher(new, AUTHOR).await?;
        self.made.insert(title.into(), voucher.id);
        Ok(voucher)
    }
}
