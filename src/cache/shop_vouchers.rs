//! A shop's pages of vouchers, from the cached list of their ids.

use futures_util::future::try_join_all;

use super::Cache;
use crate::domain::{
    catalogue::{voucher::ShopVouchers, voucher_list::Listed},
    error::Result,
    ids::ShopId,
    page::{Page, PageRequest, Position},
    rights::Shops,
};

impl Cache {
    /// `None` if the page reaches beyond the cached ids.
    pub async fn page_of_shop(&self, shop: ShopId, managed: &Shops, page: PageRequest) -> Result<Option<Page<Listed>>> {
        let cached = self.shop_vouchers(shop).await?.unwrap_or_default();
        let wanted = cached.0.iter().filter(|(id, draft_of)| {
            draft_of.is_none_or(|shop| managed.contains(shop)) && page.after.is_none_or(|after| id.0 < after.id)
        });
        let ids = page.fill(wanted.take(page.first + 1).map(|(id, _)| (Position::by_id(id.0), *id)).collect());
        if !ids.has_next && cached.0.len() >= ShopVouchers::SIZE {
            return Ok(None);
        }
        let vouchers = try_join_all(ids.items.iter().map(|(_, id)| self.voucher(*id))).await?;
        // A voucher and its shop's list are cached apart, so one can be a moment ahead of the other.
        let vouchers = vouchers.into_iter().flatten().filter(|voucher| voucher.details.is_visible(|| managed.clone()));
        let items =
            vouchers.map(|voucher| (Position::by_id(voucher.id.0), Listed { voucher, nearest: None })).collect();
        Ok(Some(Page { items, has_next: ids.has_next, has_previous: ids.has_previous }))
    }
}
