//! Looks up and uses codes, in a voucher's own shop or in a branch, and undoes scans.

use super::{Orders, amendments::amendment};
use crate::domain::{
    caller::Caller,
    clock::Time,
    error::{Result, UserError, UserErrorCode},
    ids::{OrderId, ShopId, random_token},
    input::{self, Checks},
    order::{
        Order, Scan,
        amendment::Wish,
        code::Code,
        transition::{Action, Circumstances, Step, transition},
    },
    reason::Reason,
    rights::Right,
};

impl Orders {
    /// The shops in which the caller could scan the order. Empty for a caller who works for none of the voucher's
    /// shops.
    ///
    /// The branches are read from MySQL and not from the cache, so that a removed branch is refused at once. That read
    /// is skipped unless the caller works for, or has `named`, a shop other than the voucher's own.
    pub async fn scans_in(&self, caller: &Caller, order: &Order, named: Option<ShopId>) -> Result<Vec<ShopId>> {
        let own = match &order.deal {
            Some(deal) => deal.shop,
            None => self.cache.voucher(order.voucher).await?.map_or(ShopId(0), |voucher| voucher.details.shop),
        };
        let may_be_elsewhere = caller.workplaces().chain(named).any(|shop| shop != own);
        let voucher = if may_be_elsewhere { self.catalogue.voucher(order.voucher).await? } else { None };
        Ok(caller.scans_in(own, voucher.as_ref().map_or(&[], |voucher| &voucher.details.also_at), named))
    }

    /// The order that has this code, if the caller could scan it or may look up any code, as `support` may. Anybody
    /// else gets `None`, as if the code did not exist.
    pub async fn find_by_code(&self, caller: &Caller, code: &str) -> Result<Option<Order>> {
        let Some(order) = self.order_behind(code).await? else { return Ok(None) };
        let may_find = caller.may_everywhere(Right::LookUp) || !self.scans_in(caller, &order, None).await?.is_empty();
        Ok(may_find.then_some(order))
    }

    async fn order_behind(&self, code: &str) -> Result<Option<Order>> {
        let Some(code) = Code::parse(code) else { return Ok(None) };
        self.ledger.order_by_code(&code).await
    }

    /// The one shop that a scan is booked to, or why there is none.
    async fn place_scan(&self, caller: &Caller, order: &Order, named: Option<ShopId>, key: &str) -> Result<ShopId> {
        match self.scans_in(caller, order, named).await?[..] {
            [shop] => return Ok(shop),
            [_, _, ..] => {
                let advice = "You work for several of the voucher's shops. Say in which this scan is made.";
                return Err(UserErrorCode::Invalid.at("shopId", Reason::ShopNeeded, advice).into());
            }
            [] => {}
        }
        let mut former = self.catalogue.former_branches(order.voucher).await?;
        former.retain(|shop| caller.may(Right::Scan, *shop) && named.is_none_or(|named| named == *shop));
        let advice = "The code is of a voucher that this shop no longer takes.";
        match &order.scan {
            // A till that lost the answer may repeat a scan that it made while its shop still took the voucher.
            Some(scan) if scan.key == key && former.contains(&scan.shop) => Ok(scan.shop),
            _ if former.is_empty() => Err(UserError::missing(Reason::NoSuchCode, "code").into()),
            _ => Err(UserErrorCode::NotFound.at("code", Reason::NoLongerABranch, advice).into()),
        }
    }

    /// The order's scans in the shops that the caller manages, undone ones too.
    pub(super) async fn managed_scans(&self, caller: &Caller, order: &Order) -> Result<Vec<Scan>> {
        let managed = caller.scope(Right::Manage);
        if managed.is_empty() {
            return Ok(Vec::new());
        }
        let journals = self.ledger.journals(&[order.id]).await?;
        let mut scans = Vec::from_iter(journals.of(order.id).iter().filter_map(|fact| fact.undone.clone()));
        scans.extend(order.scan.clone());
        scans.retain(|scan| managed.contains(scan.shop));
        Ok(scans)
    }

    /// Whether the order's code could be used at `now`. It tries a scan on a copy of the order, so the answer cannot
    /// disagree with a real scan.
    pub async fn is_usable(&self, order: &Order, now: Time) -> Result<bool> {
        let Some(deal) = order.deal.as_ref().filter(|_| order.code.is_some()) else { return Ok(false) };
        let (offers, sale) = tokio::try_join!(self.offers_for(order), self.ledger.sale(order.voucher))?;
        let circumstances = Circumstances {
            now,
            validity: offers.map(|offers| offers.validity_of(order)).unwrap_or_default(),
            is_called_off: sale.is_some_and(|sale| sale.terms.called_off_at.is_some()),
            ..Circumstances::default()
        };
        let scan = Action::Redeem { code: None, key: random_token(), by: order.buyer.clone(), shop: deal.shop };
        Ok(transition(order.clone(), &scan, circumstances).user_error.is_none())
    }

    pub async fn redeem(
        &self,
        caller: &Caller,
        code: &str,
        named: Option<ShopId>,
        key: Option<String>,
    ) -> Result<Step> {
        let mut checks = Checks::default();
        checks.optional_text("idempotencyKey", key.as_deref(), input::PHRASE);
        checks.finish()?;
        let order = self.order_behind(code).await?.ok_or_else(|| UserError::missing(Reason::NoSuchCode, "code"))?;
        // Without the caller's idempotency key, a random one still lets the ledger repeat a commit whose answer was
        // lost.
        let key = key.unwrap_or_else(random_token);
        let shop = self.place_scan(caller, &order, named, &key).await?;
        match self.apply(order.id, Action::Redeem { code: order.code, key, by: caller.buyer.clone(), shop }).await? {
            // The code was replaced a moment ago. Return only the error, since the order would reveal the new code.
            Step { user_error: Some(refusal), .. } if refusal.reason == Reason::NoSuchCode => Err(refusal.into()),
            step => Ok(step),
        }
    }

    /// Undoes the scan that was made at `redeemed_at`. A manager of the voucher's shop may, and so may one of the shop
    /// that made the scan.
    pub async fn undo(&self, caller: &Caller, id: OrderId, redeemed_at: Time, reason: String) -> Result<Step> {
        let action = amendment(caller, Wish::Undo { redeemed_at }, Some(reason), Checks::default())?;
        let order = self.watch.finder().find(id).await?.ok_or_else(|| UserError::missing(Reason::NoSuchOrder, "id"))?;
        let may_undo = self.allows(caller, Right::Manage, &order).await?
            || self.managed_scans(caller, &order).await?.iter().any(|scan| scan.was_at(redeemed_at));
        self.change(may_undo.then_some(order), action).await
    }
}
