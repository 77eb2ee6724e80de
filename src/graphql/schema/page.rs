//! Connections and their cursors.

use async_graphql::SimpleObject;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};

use crate::{
    domain::page::{Page, PageRequest, Position},
    graphql::error::{ApiError, Result},
};

pub const DEFAULT_SIZE: i32 = 20;
pub const LARGEST_SIZE: i32 = 100;

/// A kind of list, with its sort order. Every cursor names one, so that it cannot be used with another.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Sorting {
    Shops,
    NearShops,
    Vouchers,
    VouchersByBeginning,
    VouchersByEnd,
    VouchersByNextUnits,
    NearVouchers,
    Orders,
    ChangedOrders,
    OwnEntries,
    EntriesByArrival,
    EntriesByRank,
    Report,
    ReportByShop,
    History,
}

impl Sorting {
    pub fn cursor(self, position: Position) -> String {
        BASE64.encode(format!("{self}:{}:{}", position.rank, position.id))
    }

    fn position(self, cursor: &str) -> Option<Position> {
        let text = String::from_utf8(BASE64.decode(cursor).ok()?).ok()?;
        let (rank, id) = text.strip_prefix(&format!("{self}:"))?.split_once(':')?;
        Some(Position { rank: rank.parse().ok()?, id: id.parse().ok()? })
    }

    pub fn request(self, first: Option<i32>, after: Option<String>) -> Result<PageRequest> {
        let first = first.unwrap_or(DEFAULT_SIZE);
        if !(0..=LARGEST_SIZE).contains(&first) {
            return Err(ApiError::BadRequest(format!("`first` must be from 0 to {LARGEST_SIZE}.")));
        }
        let foreign = || ApiError::BadRequest("`after` is not a cursor of this list.".into());
        // A form or a URL sends a missing cursor as an empty string.
        let after = after.filter(|cursor| !cursor.is_empty());
        let after = after.map(|cursor| self.position(&cursor).ok_or_else(foreign)).transpose()?;
        Ok(PageRequest { first: first as usize, after })
    }

    pub fn info<T>(self, page: &Page<T>) -> PageInfo {
        let cursor = |item: Option<&(Position, T)>| item.map(|(position, _)| self.cursor(*position));
        PageInfo {
            has_previous_page: page.has_previous,
            has_next_page: page.has_next,
            start_cursor: cursor(page.items.first()),
            end_cursor: cursor(page.items.last()),
        }
    }
}

/// Where a page stands in its list. Cursors stay valid while the list changes.
#[derive(SimpleObject)]
pub struct PageInfo {
    /// Whether the page was asked for with `after`.
    has_previous_page: bool,
    /// Whether more items follow.
    has_next_page: bool,
    /// The first item's cursor.
    start_cursor: Option<String>,
    /// The last item's cursor. Pass it as `after` for the next page.
    end_cursor: Option<String>,
}

/// Declares a connection. `$edge` needs `new(Sorting, Position, $item)`.
macro_rules! connection {
    ($name:ident, $edge:ident, $node:ident, $item:ty $(, $count:ident($filter:ty))?) => {
        pub struct $name(
            pub $crate::graphql::schema::page::Sorting,
            pub std::sync::Arc<$crate::domain::page::Page<$item>>,
            $(pub $filter,)?
        );

        /// One page of a list.
        #[async_graphql::Object]
        impl $name {
            /// The items, each with its cursor.
            async fn edges(&self) -> $crate::graphql::budget::List<$edge> {
                self.1.items.iter().map(|(position, item)| $edge::new(self.0, *position, item.clone())).collect()
            }

            /// The items alone.
            async fn nodes(&self) -> $crate::graphql::budget::List<$node> {
                self.1.items.iter().map(|(_, item)| item.clone().into()).collect()
            }

            /// How to get the next page.
            async fn page_info(&self) -> $crate::graphql::schema::page::PageInfo {
                self.0.info(&self.1)
            }

            $(
                /// The length of the whole list. Counted only if selected, and no further than 10,000.
                async fn total_count(&self, ctx: &async_graphql::Context<'_>) -> $crate::graphql::error::Result<i64> {
                    use $crate::graphql::{budget::lookups::{Cost, once}, context::Access};

                    let (cost, key) = (Cost::scan(ctx, $crate::domain::page::MOST_COUNTED), format!("{:?}", self.2));
                    Ok(*once(ctx, cost, key, ctx.services().storefront.$count(&self.2)).await?)
                }
            )?
        }
    };
}
pub(crate) use connection;

/// Declares an edge that adds nothing to its node.
macro_rules! edge {
    ($name:ident, $node:ident) => {
        /// An item in a page.
        #[derive(async_graphql::SimpleObject)]
        pub struct $name {
            /// Pass it as `after` for the items that follow.
            cursor: String,
            /// The item.
            node: $node,
        }

        impl $name {
            fn new(
                sorting: $crate::graphql::schema::page::Sorting,
                position: $crate::domain::page::Position,
                item: impl Into<$node>,
            ) -> Self {
                Self { cursor: sorting.cursor(position), node: item.into() }
            }
        }
    };
}
pub(crate) use edge;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_cursor_fits_its_own_list_alone(rank: i64, id: i64) {
            let cursor = Sorting::NearShops.cursor(Position { rank, id });
            prop_assert_eq!(Sorting::NearShops.position(&cursor), Some(Position { rank, id }));
            prop_assert_eq!(Sorting::Shops.position(&cursor), None);
        }

        #[test]
        fn other_text_is_no_cursor(text in "(shops:)?[^0-9]*") {
            prop_assert_eq!(Sorting::Shops.position(&text).or(Sorting::Shops.position(&BASE64.encode(&text))), None);
        }
    }
}
