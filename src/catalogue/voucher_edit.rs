//! Changes a voucher and its sale, under the locks on both.

use super::{Catalogue, blocks, branches, keys, outdated};
use crate::{
    domain::{
        catalogue::{history::Author, subject::Subject, voucher::Voucher},
        clock::Time,
        ids::VoucherId,
        line::draw::Seed,
    },
    ledger::{
        line::line_rows,
        sales::{history, offers, sale_rows, voucher_rows::VoucherRow, wave_rows},
    },
    mysql::prelude::*,
};

impl Catalogue {
    /// Locks the voucher and its sale until the edit is saved or dropped. An edit that `may_stop` the sale uses the
    /// connections that are reserved for stops.
    pub async fn edit_voucher(&self, id: VoucherId, may_stop: bool) -> Result<Option<VoucherEdit>> {
        let mut session =
            self.mysql.reserved_for(if may_stop { Purpose::Stop } else { Purpose::Write }).begin().await?;
        let Some(row) = session.run(|db| vouchers::table.find(id.0).for_update().load::<VoucherRow>(db)).await?.pop()
        else {
            return session.rollback().await.map(|()| None);
        };
        let (sale, now) = line_rows::lock(&mut session, id, &self.clock).await?.map(|it| (it.sale, it.now)).unzip();
        Ok(Some(VoucherEdit { old: row.read(sale)?, now: now.unwrap_or(self.clock.now()), session }))
    }
}

/// An open transaction that holds the locks on a voucher and its sale. Dropping it changes nothing.
pub struct VoucherEdit {
    pub old: Voucher,
    /// The time, read after the locks were taken.
    pub now: Time,
    session: Session,
}

impl VoucherEdit {
    /// Whether the voucher's shop is blocked. The answer holds until the edit has ended.
    pub async fn is_shop_blocked(&mut self) -> Result<bool> {
        blocks::is_blocked(&mut self.session, self.old.details.shop).await
    }

    /// Commits the new voucher, and returns what that has outdated in the cache. `seed` is for a new sale with a draw.
    pub async fn save(self, new: &Voucher, seed: Option<Seed>, author: Author<'_>) -> Result<Vec<Subject>> {
        let Self { old, now, mut session } = self;
        history::keep(&mut session, author.change_of(Some(&old), new, now)).await?;
        if let Some((before, sale)) = old.sale.as_ref().zip(new.sale.as_ref())
            && before.deal.offer_version != sale.deal.offer_version
        {
            offers::retire(&mut session, &old.details.offer, sale).await?;
        }
        branches::save(&mut session, &old.details.also_at, new).await?;
        let row = VoucherRow::from(new);
        session.run(|db| diesel::update(vouchers::table.find(new.id.0)).set(row).execute(db)).await?;
        match &new.sale {
            Some(sale) if old.sale.is_none() => sale_rows::insert(&mut session, sale, seed).await?,
            Some(sale) => sale_rows::save(&mut session, sale).await?,
            None => {}
        }
        if let Some(sale) = &new.sale {
            wave_rows::save(&mut session, old.sale.as_ref(), sale).await?;
        }
        let subjects = Subject::of_edit(&old, new);
        outdated::commit(session, &subjects).await.map(|()| subjects)
    }

    pub async fn delete(self) -> Result<()> {
        let Self { old, mut session, .. } = self;
        keys::forget(&mut session, "vouchers", old.id.0).await?;
        branches::forget_voucher(&mut session, old.id).await?;
        history::forget(&mut session, old.id).await?;
        wave_rows::delete(&mut session, old.id).await?;
        sale_rows::delete(&mut session, old.id).await?;
        session.run(|db| diesel::delete(vouchers::table.find(old.id.0)).execute(db)).await?;
        outdated::commit(session, &Subject::of_voucher(&old)).await
    }
}
