//! The sample data of `flashgate dev`.

use std::sync::Arc;

use chrono::TimeDelta;
use rust_decimal::Decimal;

use crate::{
    domain::{
        catalogue::{
            offer::{Offer, Validity},
            place::Location,
            shop::{ShopDetails, ShopFilter, ShopTypeDetails},
            voucher::{NewVoucher, Voucher, VoucherDetails},
            voucher_list::VoucherFilter,
        },
        error::Result,
        ids::ShopId,
        line::draw::Seed,
        money::Money,
        page::PageRequest,
        sale::{
            Sale,
            input::{NewDraw, NewSale},
        },
    },
    graphql::Services,
};

/// Type, name, address, longitude and latitude.
const SHOPS: [(&str, &str, &str, f64, f64); 3] = [
    ("Food", "Lantern Noodles 灯笼面馆", "12 Canal Road", 120.155, 30.274),
    ("Tea", "West Lake Tea House", "3 Willow Lane", 120.148, 30.259),
    ("Books", "Second Chapter Books", "88 Bridge Street", 120.171, 30.263),
];
const PAGE: PageRequest = PageRequest { first: 20, after: None };
/// Long enough to open the playground and enter.
const DRAW_CLOSES_IN: TimeDelta = TimeDelta::minutes(3);

/// A sale that can be won now.
pub async fn open_sale(services: &Services) -> Result<Arc<Voucher>> {
    let now = services.clock.now();
    let is_open = |sale: &Sale| {
        sale.line.is_none() && sale.terms.audience.is_none() && sale.terms.closed(now, sale.recorded.count).is_none()
    };
    find_or_add(
        services,
        is_open,
        "¥100 to spend, for ¥49",
        NewSale { stock: 1000, begins_at: now, ..NewSale::default() },
    )
    .await
}

/// A draw that can be entered now, with a waiting list.
pub async fn open_draw(services: &Services) -> Result<Arc<Voucher>> {
    let now = services.clock.now();
    let is_open = |sale: &Sale| sale.line.as_ref().is_some_and(|line| line.is_drawing()) && !sale.awaits_draw(now);
    let draw = Some(NewDraw { entries_open_at: None, seed: Seed::random() });
    let sale = NewSale { stock: 10, begins_at: now + DRAW_CLOSES_IN, draw, waiting_list: true, ..NewSale::default() };
    find_or_add(services, is_open, "A table for the new menu, by draw", sale).await
}

/// Also adds shops to an empty catalogue.
async fn find_or_add(
    services: &Services,
    fits: impl Fn(&Sale) -> bool,
    title: &str,
    sale: NewSale,
) -> Result<Arc<Voucher>> {
    let current =
        services.catalogue.vouchers(&VoucherFilter { current: Some(true), ..VoucherFilter::default() }, PAGE).await?;
    let mut current = current.items.into_iter().map(|(_, listed)| listed.voucher);
    if let Some(voucher) = current.find(|voucher| voucher.sale.as_ref().is_some_and(&fits)) {
        return Ok(voucher);
    }

    let yuan = |amount: i64| Money { amount: Decimal::from(amount), currency: "CNY".into() };
    let offer = Offer {
        title: title.into(),
        subtitle: Some("Any day of the week".into()),
        rules: Some("One for each person. No change is given.".into()),
        price: yuan(49),
        value: yuan(100),
        validity: Validity::default(),
    };
    let details = VoucherDetails { also_at: Vec::new(), shop: first_shop(services).await?, offer, listed: true };
    let sale = NewSale { ends_at: sale.begins_at + TimeDelta::days(30), payment_window_seconds: Some(900), ..sale };
    Ok(Arc::new(
        services
            .merchant
            .create_voucher(NewVoucher { details, sale: Some(sale), idempotency_key: None }, "samples")
            .await?,
    ))
}

async fn first_shop(services: &Services) -> Result<ShopId> {
    let mut shops: Vec<_> =
        services.catalogue.shops(&ShopFilter::default(), PAGE).await?.items.iter().map(|(_, shop)| shop.id).collect();
    if shops.is_empty() {
        for (position, (kind, name, address, longitude, latitude)) in (0..).zip(SHOPS) {
            let kind = services
                .merchant
                .create_shop_type(ShopTypeDetails { name: kind.into(), icon: None, position }, None)
                .await?;
            let details = ShopDetails {
                name: name.into(),
                address: address.into(),
                shop_type: Some(kind.id),
                location: Some(Location { longitude, latitude }),
                open_hours: Some("10:00-22:00".into()),
                ..ShopDetails::default()
            };
            shops.push(services.merchant.create_shop(details, None).await?.id);
        }
    }
    Ok(shops[0])
}
