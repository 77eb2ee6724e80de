//! Lists of vouchers.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, InputObject, Object, resolver_utils::EnumType};

use super::{
    shop::{NearInput, Shop},
    voucher::Voucher,
};
use crate::{
    domain::{
        catalogue::voucher_list::{self, Listed},
        ids::{ShopId, ShopTypeId, VoucherId},
        page::{Page, PageRequest, Position},
        rights::Shops,
    },
    graphql::{
        budget::lookups::{Cost, once, page_once},
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
        schema::{
            page::{LARGEST_SIZE, Sorting, connection},
            sale::SaleState,
        },
    },
};

/// A voucher must match every field that is given.
#[derive(Default, InputObject)]
pub struct VoucherFilter {
    /// Vouchers that this shop takes.
    pub shop_id: Option<ID>,
    /// Vouchers with a flash sale (true), or without one (false).
    pub has_sale: Option<bool>,
    /// Vouchers whose sale has not ended (true), or has (false).
    pub current: Option<bool>,
    /// Vouchers whose title holds this text, which is matched as `ShopFilter.name` is.
    pub title: Option<String>,
    /// Vouchers that are listed (true), or not (false).
    pub listed: Option<bool>,
    /// Vouchers whose sale is in one of these states, as of at most a second ago.
    pub states: Option<Vec<SaleState>>,
    /// Vouchers that can be spent at a shop of this type.
    pub shop_type_id: Option<ID>,
    /// Vouchers that can be spent near a place.
    pub near: Option<NearInput>,
    /// Vouchers with these ids, up to 100. It serves a page that keeps its own list of vouchers.
    pub ids: Option<Vec<ID>>,
    /// Vouchers whose sale is UPCOMING, or SOLD_OUT with a wave to come (true), or all others (false).
    pub coming_soon: Option<bool>,
}

/// The ways to sort a list of vouchers.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "voucher_list::VoucherOrder")]
pub enum VoucherOrder {
    /// The last that was created comes first.
    Newest,
    /// The earliest beginning comes first. Vouchers without a sale are left out.
    BeginsAt,
    /// The earliest end comes first. Vouchers without a sale are left out.
    EndsAt,
    /// The nearest comes first. It needs the filter's `near`.
    Distance,
    /// By `Sale.nextUnitsAt`, earliest first. Vouchers without one are left out.
    NextUnitsAt,
}

impl VoucherFilter {
    pub async fn list(
        self,
        ctx: &Context<'_>,
        order: VoucherOrder,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<VoucherConnection> {
        let Self { shop_id, has_sale, current, title, listed, states, shop_type_id, near, ids, coming_soon } = self;
        if ids.as_ref().is_some_and(|ids| ids.len() > LARGEST_SIZE as usize) {
            return Err(ApiError::BadRequest(format!("`ids` must hold at most {LARGEST_SIZE} ids.")));
        }
        let sorting = match order {
            VoucherOrder::Newest => Sorting::Vouchers,
            VoucherOrder::BeginsAt => Sorting::VouchersByBeginning,
            VoucherOrder::EndsAt => Sorting::VouchersByEnd,
            VoucherOrder::NextUnitsAt => Sorting::VouchersByNextUnits,
            VoucherOrder::Distance if near.is_some() => Sorting::NearVouchers,
            VoucherOrder::Distance => return Err(ApiError::BadRequest("DISTANCE needs `near` in the filter.".into())),
        };
        let (services, page) = (ctx.services(), sorting.request(first, after)?);
        // Repeated states are dropped, since each state becomes a condition in SQL.
        let distinct = |states: Vec<SaleState>| {
            SaleState::items().iter().filter(|it| states.contains(&it.value)).map(|it| it.value.into()).collect()
        };
        let mut filter = voucher_list::VoucherFilter {
            shop: shop_id.map(|id| ShopId::parse(&id)),
            shop_type: shop_type_id.map(|id| ShopTypeId::parse(&id)),
            near: near.map(NearInput::into_circle).transpose()?,
            ids: ids.map(|ids| ids.iter().map(|id| VoucherId::parse(id)).collect()),
            has_sale,
            current,
            coming_soon,
            states: states.map(distinct),
            title,
            listed,
            order: order.into(),
            // With `listed: true` the page has no drafts, so no token changes it and a CDN may keep it.
            unlisted_of: match (listed, ctx.unnoted_caller()) {
                (Some(true), None) => Default::default(),
                _ => ctx.managed(),
            },
            exhausted: Vec::new(),
        };
        if filter.tells_open_from_sold_out() {
            let read = async { Ok(services.storefront.exhausted_sales().await) };
            filter.exhausted = once(ctx, Cost::QUERY, "exhausted".into(), read).await?.to_vec();
        }
        if let Some(shop) = filter.only_shop()
            && let Some(found) = from_cache(ctx, shop, &filter.unlisted_of, page).await?
        {
            return Ok(VoucherConnection(sorting, found, filter));
        }
        let found =
            page_once(ctx, Cost::QUERY, format!("{:?}", filter.shop), services.storefront.vouchers(&filter, page))
                .await?;
        Ok(VoucherConnection(sorting, found, filter))
    }
}

/// A page of one shop's vouchers, from the cache. `None` if the page reaches beyond what the cache holds of them.
async fn from_cache(
    ctx: &Context<'_>,
    shop: ShopId,
    managed: &Shops,
    page: PageRequest,
) -> Result<Option<Arc<Page<Listed>>>> {
    let storefront = &ctx.services().storefront;
    let read = async move { Ok(storefront.cached_vouchers(shop, managed, page).await?.map(Arc::new)) };
    once(ctx, Cost::cached(page.first), format!("{shop} {page:?}"), read).await.map(Arc::unwrap_or_clone)
}

connection!(VoucherConnection, VoucherEdge, Voucher, Listed, count_vouchers(voucher_list::VoucherFilter));

impl From<Listed> for Voucher {
    fn from(listed: Listed) -> Self {
        Self(listed.voucher)
    }
}

pub struct VoucherEdge {
    cursor: String,
    listed: Listed,
}

impl VoucherEdge {
    fn new(sorting: Sorting, position: Position, listed: Listed) -> Self {
        Self { cursor: sorting.cursor(position), listed }
    }
}

/// A voucher in a page.
#[Object]
impl VoucherEdge {
    /// Pass it as `after` for the vouchers that follow.
    async fn cursor(&self) -> &str {
        &self.cursor
    }

    /// The voucher.
    async fn node(&self) -> Voucher {
        self.listed.clone().into()
    }

    /// The distance from the filter's `near` to the nearest shop that takes the voucher. Null without `near`.
    async fn distance_meters(&self) -> Option<f64> {
        self.listed.nearest.map(|(_, millimeters)| millimeters as f64 / 1000.0)
    }

    /// The shop to which `distanceMeters` is measured.
    async fn nearest_shop(&self, ctx: &Context<'_>) -> Nullable<Shop> {
        nullable(Shop::find(ctx, self.listed.nearest?.0)).await
    }
}
