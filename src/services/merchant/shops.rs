//! Changes to shops and their types.

use super::Merchant;
use crate::domain::{
    catalogue::{
        shop::{Shop, ShopDetails, ShopPatch, ShopType, ShopTypeDetails, ShopTypePatch},
        subject::Subject,
    },
    error::Result,
    ids::{ShopId, ShopTypeId},
    input::check_idempotency_key,
};

impl Merchant {
    pub async fn create_shop_type(&self, details: ShopTypeDetails, key: Option<&str>) -> Result<ShopType> {
        check_idempotency_key(key)?;
        self.changed(self.catalogue.create_shop_type(details.checked(None)?, key).await?, Subject::ShopTypes).await
    }

    pub async fn update_shop_type(&self, id: ShopTypeId, patch: &ShopTypePatch) -> Result<ShopType> {
        self.changed(self.catalogue.update_shop_type(id, patch).await?, Subject::ShopTypes).await
    }

    pub async fn delete_shop_type(&self, id: ShopTypeId) -> Result<()> {
        self.changed(self.catalogue.delete_shop_type(id).await?, Subject::ShopTypes).await
    }

    pub async fn create_shop(&self, details: ShopDetails, key: Option<&str>) -> Result<Shop> {
        check_idempotency_key(key)?;
        let shop = self.catalogue.create_shop(details.checked(&[])?, key).await?;
        let subject = Subject::Shop(shop.id);
        self.changed(shop, subject).await
    }

    pub async fn update_shop(&self, id: ShopId, patch: &ShopPatch, by: &str, is_admin: bool) -> Result<Shop> {
        let shop = self.changed(self.catalogue.update_shop(id, patch, by, is_admin).await?, Subject::Shop(id)).await?;
        if patch.blocked == Some(true) {
            self.block_vouchers(id, by).await?;
        }
        Ok(shop)
    }

    pub async fn delete_shop(&self, id: ShopId) -> Result<()> {
        self.changed(self.catalogue.delete_shop(id).await?, Subject::Shop(id)).await
    }

    /// Evicts `subject` from the cache, and passes `result` on.
    async fn changed<T>(&self, result: T, subject: Subject) -> Result<T> {
        self.cache.changed(&[subject]).await;
        Ok(result)
    }
}
