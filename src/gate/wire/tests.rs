use proptest::{collection::vec, prelude::*};

use super::*;
use crate::domain::samples::admitted;

/// As `order_key` in lua/lib/sale.lua writes it.
fn order_key(order: &Admitted) -> String {
    format!("{}:{}{}", id_to_hex(order.id), order.voucher, order_field(&order.buyer, order.number))
}

fn order() -> impl Strategy<Value = Admitted> {
    (0..=i64::MAX, 1..=i64::MAX, "(?s)[:\"0 ]{1,9}|.{1,60}", 0..30_u8)
        .prop_map(|(id, voucher, buyer, number)| Admitted { number, ..admitted(id, voucher, buyer) })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_message_reads_back_around_its_junk(orders in vec(order(), 0..5), place in 0..5_usize) {
        let (mut keys, mut batch) = (Vec::from_iter(orders.iter().map(order_key)), Batch::default());
        keys.insert(place.min(orders.len()), "junk".into());
        add_message(&mut batch, serde_json::json!({ "version": 1, "orders": keys }).to_string().as_bytes());
        prop_assert_eq!(batch.orders, orders);
        prop_assert_eq!(Vec::from_iter(batch.unreadable.into_iter().map(|it| it.message)), [b"junk"]);
    }

    /// Settling removes an order from the unsettled set by writing its key anew.
    #[test]
    fn an_order_has_one_spelling(text in "[+0-9a-fA][0-9a-f]{14,16}:[+0 ]?[0-9]{0,3}(#[+0]?[0-9]{0,3})?:?.{0,2}") {
        prop_assert!(read_order_key(text.as_bytes()).is_none_or(|order| order_key(&order) == text));
    }

    #[test]
    fn other_bytes_are_set_aside_whole(bytes in vec(any::<u8>(), 0..40)) {
        let mut batch = Batch::default();
        add_message(&mut batch, &bytes);
        add_order_key(&mut batch, &bytes);
        prop_assert!(batch.orders.is_empty());
        prop_assert_eq!(Vec::from_iter(batch.unreadable.into_iter().map(|it| it.message)), [bytes.clone(), bytes]);
    }
}
