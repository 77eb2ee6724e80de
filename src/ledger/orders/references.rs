//! Keeps a payment reference from being used for two payments.
//!
//! A reference can be used once in each shop, so the managers of two shops may both enter "receipt-1". The `payments`
//! role and admins can also use a reference only once among them, across all shops.

use diesel::sql_types::{BigInt, Binary, Bool};
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{
        ids::{OrderId, ShopId},
        order::transition::{Action, Command},
    },
    mysql::{
        literals::{bytes, list},
        prelude::*,
    },
};

/// An earlier use of a payment reference.
#[derive(QueryableByName)]
struct Use {
    #[diesel(sql_type = Binary)]
    reference: Vec<u8>,
    #[diesel(sql_type = BigInt)]
    shop: i64,
    #[diesel(sql_type = Bool)]
    is_by_manager: bool,
}

/// The earlier uses of the references that a batch of actions names. A concurrent use is caught by a unique key
/// instead.
pub struct References(Vec<Use>);

impl References {
    pub async fn read(session: &mut Session, actions: &[Command]) -> Result<Self> {
        let named = Vec::from_iter(actions.iter().filter_map(|(_, action)| match action {
            Action::Pay { reference, .. } => Some(bytes(reference)),
            _ => None,
        }));
        if named.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let query = diesel::sql_query(format!(
            "SELECT payment_reference AS reference, shop_id AS shop, reference_shop_id <> 0 AS is_by_manager
             FROM orders FORCE INDEX (one_payment_per_reference)
             WHERE payment_reference IN ({})",
            list(&named)
        ));
        session.run(|db| query.load(db)).await.map(Self)
    }

    /// Takes the reference for one payment of these orders. Returns false if it has already paid other orders.
    ///
    /// The unique key is the reference, `reference_shop_id` (0 unless a manager paid) and `reference_part`, which
    /// numbers the orders of one payment from 0.
    pub async fn claim(
        &mut self,
        session: &mut Session,
        (orders, shop): (&[OrderId], ShopId),
        reference: &str,
        is_by_manager: bool,
    ) -> Result<bool> {
        let mut uses = self.0.iter().filter(|it| it.reference == reference.as_bytes());
        if uses.any(|it| it.shop == shop.0 || !(it.is_by_manager || is_by_manager)) {
            return Ok(false);
        }
        if is_by_manager || orders.len() > 1 {
            let (scope, ids) = (if is_by_manager { shop.0 } else { 0 }, list(orders));
            let update = format!(
                "UPDATE orders SET reference_shop_id = {scope}, reference_part = FIELD(id, {ids}) - 1 WHERE id IN ({ids})"
            );
            session.run(|db| db.batch_execute(&update)).await?;
        }
        self.0.push(Use { reference: reference.into(), shop: shop.0, is_by_manager });
        Ok(true)
    }
}
