//! A shop's pages of vouchers, from its cached shelf.

use futures_util::future::try_join_all;

use super::Cache;
use crate::domain::{
    catalogue::{voucher::Shelf, voucher_list::Listed},
    error::Result,
    ids::ShopId,
    page::{Page, PageRequest, Position},
    rights::Shops,
};

impl Cache {
    /// `None` if the page reaches beyond the shelf.
    pub async fn page_of_shelf(
        &self,
        shop: ShopId,
        managed: &Shops,
        page: PageRequest,
    ) -> Result<Option<Page<Listed>>> {
        let shelf = self.shelf(shop).await?.unwrap_or_default();
        let wanted = shelf.0.iter().filter(|(id, draft_of)| {
            draft_of.is_none_or(|shop| managed.contains(shop)) && page.after.is_none_or(|after| id.0 < after.id)
        });
        let ids = page.fill(wanted.take(page.first + 1).map(|(id, _)| (Position::by_id(id.0), *id)).collect());
        if !ids.has_next && shelf.0.len() >= Shelf::SIZE {
            return Ok(None);
        }
        let vouchers = try_join_all(ids.items.iter().map(|(_, id)| self.voucher(*id))).await?;
        // A voucher and its shelf are cached apart, so one can be a moment ahead of the other.
        let vouchers = vouchers.into_iter().flatten().filter(|voucher| voucher.details.is_visible(|| managed.clone()));
        let items =
            vouchers.map(|voucher| (Position::by_id(voucher.id.0), Listed { voucher, millimeters: None })).collect();
        Ok(Some(Page { items, has_next: ids.has_next, has_previous: ids.has_previous }))
    }
}
