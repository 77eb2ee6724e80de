//! Reading shops.

use std::sync::Arc;

use async_graphql::{Context, ID, InputObject, Object, SimpleObject};

use super::voucher_list::{VoucherConnection, VoucherFilter, VoucherOrder};
use crate::{
    domain::{
        catalogue::{
            place::{self, Circle},
            shop,
        },
        ids::{ShopId, ShopTypeId},
        page::Position,
        rights::Shops,
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once, page_once},
        },
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
        schema::{
            money::Money,
            page::{DEFAULT_SIZE, Sorting, connection},
        },
    },
};

const DEFAULT_RADIUS_METERS: i32 = 5000;

#[derive(Default)]
pub struct ShopQuery;

#[Object]
impl ShopQuery {
    /// A shop by its id. A blocked shop is shown only to callers who have a role in it.
    async fn shop(&self, ctx: &Context<'_>, #[graphql(desc = "The shop.")] id: ID) -> Nullable<Shop> {
        let is_visible = |shop: &Shop| !shop.0.blocked || ctx.served().contains(shop.0.id);
        nullable(async { Ok(Shop::find(ctx, ShopId::parse(&id)).await?.filter(is_visible)) }).await
    }

    /// Shops in the order of their ids, or with `near` by distance. A blocked shop is shown only to callers who have a
    /// role in it.
    async fn shops(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Which shops.")] filter: Option<ShopFilter>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<ShopConnection> {
        let ShopFilter { type_id, name, near } = filter.unwrap_or_default();
        let sorting = if near.is_some() { Sorting::NearShops } else { Sorting::Shops };
        let near = near.map(NearInput::into_circle).transpose()?;
        // While no shop is blocked, no token changes the page, so a CDN may keep it.
        let any_blocked =
            once(ctx, Cost::LOOKUP, "blocked shops".into(), ctx.services().storefront.has_blocked_shops());
        let blocked_of = if *any_blocked.await? { ctx.served() } else { Shops::default() };
        let filter = shop::ShopFilter { shop_type: type_id.map(|id| ShopTypeId::parse(&id)), name, near, blocked_of };
        let read = ctx.services().storefront.shops(&filter, sorting.request(first, after)?);
        let page = page_once(ctx, Cost::QUERY, String::new(), read).await?;
        Ok(ShopConnection(sorting, page, filter))
    }

    /// All shop types, by position.
    async fn shop_types(&self, ctx: &Context<'_>) -> Result<List<ShopType>> {
        let all = ctx.services().storefront.shop_types().await?;
        Ok((0..all.len()).map(|index| ShopType { all: all.clone(), index }).collect())
    }
}

/// A shop must match every field that is given.
#[derive(Default, InputObject)]
struct ShopFilter {
    /// Shops of this type.
    type_id: Option<ID>,
    /// Shops whose name holds this text, whatever its case, accents, width and apostrophes. No character is a wildcard.
    name: Option<String>,
    /// Shops around a place.
    near: Option<NearInput>,
}

/// A circle on the globe.
#[derive(InputObject)]
pub struct NearInput {
    /// The centre's longitude, from -180 to 180.
    longitude: f64,
    /// The centre's latitude, from -90 to 90.
    latitude: f64,
    /// The radius.
    #[graphql(default_with = "Some(DEFAULT_RADIUS_METERS)")]
    within_meters: Option<i32>,
}

impl NearInput {
    pub fn into_circle(self) -> Result<Circle> {
        let Self { longitude, latitude, within_meters } = self;
        let radius_meters = within_meters.unwrap_or(DEFAULT_RADIUS_METERS).into();
        if !(place::Location::LONGITUDES.contains(&longitude)
            && place::Location::LATITUDES.contains(&latitude)
            && radius_meters >= 0.0)
        {
            let rule = "`near` needs a longitude from -180 to 180, a latitude from -90 to 90, and `withinMeters` of 0 or more.";
            return Err(ApiError::BadRequest(rule.into()));
        }
        Ok(Circle { centre: place::Location { longitude, latitude }, radius_meters })
    }
}

connection!(ShopConnection, ShopEdge, Shop, Arc<shop::Shop>, count_shops(shop::ShopFilter));

/// A shop in a page.
#[derive(SimpleObject)]
pub struct ShopEdge {
    /// Pass it as `after` for the shops that follow.
    cursor: String,
    /// The shop.
    node: Shop,
    /// How far it is from the filter's `near`. Null without one.
    distance_meters: Option<f64>,
}

impl ShopEdge {
    fn new(sorting: Sorting, position: Position, shop: Arc<shop::Shop>) -> Self {
        let distance_meters = (sorting == Sorting::NearShops).then_some(position.rank as f64 / 1000.0);
        Self { cursor: sorting.cursor(position), node: shop.into(), distance_meters }
    }
}

pub struct Shop(Arc<shop::Shop>);

impl From<Arc<shop::Shop>> for Shop {
    fn from(shop: Arc<shop::Shop>) -> Self {
        Self(shop)
    }
}

impl Shop {
    pub async fn find(ctx: &Context<'_>, id: ShopId) -> Result<Option<Self>> {
        Ok(ctx.services().storefront.shop(id).await?.map(Self))
    }
}

/// A place where vouchers are spent.
#[Object]
impl Shop {
    /// A decimal integer, as a string.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// Its name.
    async fn name(&self) -> &str {
        &self.0.details.name
    }

    /// What kind of shop it is.
    #[graphql(name = "type")]
    async fn shop_type(&self, ctx: &Context<'_>) -> Nullable<ShopType> {
        nullable(async {
            let Some(id) = self.0.details.shop_type else { return Ok(None) };
            let all = ctx.services().storefront.shop_types().await?;
            Ok(all.iter().position(|it| it.id == id).map(|index| ShopType { all: all.clone(), index }))
        })
        .await
    }

    /// Its street address.
    async fn address(&self) -> &str {
        &self.0.details.address
    }

    /// Its district.
    async fn area(&self) -> Option<&str> {
        self.0.details.area.as_deref()
    }

    /// Where it is on the map.
    async fn location(&self) -> Option<Location> {
        self.0.details.location.map(|place::Location { longitude, latitude }| Location { longitude, latitude })
    }

    /// The addresses of its pictures.
    async fn images(&self) -> List<&String> {
        self.0.details.images.iter().collect()
    }

    /// When it is open, as free text.
    async fn open_hours(&self) -> Option<&str> {
        self.0.details.open_hours.as_deref()
    }

    /// What a visit usually costs.
    async fn average_price(&self) -> Option<Money> {
        self.0.details.average_price.as_ref().map(Into::into)
    }

    /// From 0 to 5.
    async fn rating(&self) -> Option<f64> {
        self.0.details.rating
    }

    /// Whether an admin has suspended it.
    async fn blocked(&self) -> bool {
        self.0.blocked
    }

    /// The vouchers that this shop takes, newest first. An unlisted voucher is shown only to staff of the shop that
    /// owns it.
    async fn vouchers(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<VoucherConnection> {
        let filter = VoucherFilter { shop_id: Some(self.0.id.into()), ..VoucherFilter::default() };
        Box::pin(filter.list(ctx, VoucherOrder::Newest, first, after)).await
    }
}

/// A shop type, as an index into the cached list of all types, so that it is not copied for each shop that has it.
pub struct ShopType {
    all: Arc<Vec<shop::ShopType>>,
    index: usize,
}

impl From<shop::ShopType> for ShopType {
    fn from(only: shop::ShopType) -> Self {
        Self { all: Arc::new(vec![only]), index: 0 }
    }
}

/// A kind of shop.
#[Object]
impl ShopType {
    /// A decimal integer, as a string.
    async fn id(&self) -> ID {
        self.all[self.index].id.into()
    }

    /// Its name.
    async fn name(&self) -> &str {
        &self.all[self.index].details.name
    }

    /// The address of its icon.
    async fn icon(&self) -> Option<&str> {
        self.all[self.index].details.icon.as_deref()
    }

    /// Its place in `shopTypes`, lowest first.
    async fn position(&self) -> i32 {
        self.all[self.index].details.position
    }
}

/// A point on the globe, in degrees.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "LocationInput")]
pub struct Location {
    /// From -180 to 180.
    longitude: f64,
    /// From -90 to 90.
    latitude: f64,
}

impl From<Location> for place::Location {
    fn from(Location { longitude, latitude }: Location) -> Self {
        Self { longitude, latitude }
    }
}
