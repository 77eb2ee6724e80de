use proptest::{collection::vec, prelude::*};

use super::*;
use crate::domain::{
    order::amendment::{Refund, Wish},
    sale::Sale,
    samples::{admitted, deal, noon, sale},
};

const GRACE: TimeDelta = TimeDelta::seconds(10);

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        3 => "[ab]".prop_map(pay),
        2 => "[ab]".prop_map(redeem),
        1 => Just(Action::Cancel),
        1 => Just(refund(Refund::default())),
        1 => Just(Action::Wait),
    ]
}

fn pay(reference: String) -> Action {
    Action::Pay { reference, is_by_manager: false, amount: None, by: BuyerId::new("bank").unwrap() }
}

fn refund(refund: Refund) -> Action {
    Action::Amend(Amendment { wish: Wish::Refund(refund), by: BuyerId::new("bank").unwrap(), reason: None })
}

fn redeem(key: String) -> Action {
    Action::Redeem { code: None, key, by: BuyerId::new("till").unwrap(), shop: ShopId(1) }
}

fn step(order: Order, action: &Action, now: Time) -> Step {
    transition(order, action, Circumstances { now, overdue_through: Some(now - GRACE), ..Circumstances::default() })
}

fn confirmed(free: bool) -> Order {
    admitted(1, 1, "ann").confirmed(&Sale { deal: deal(if free { 0 } else { 10 }), ..sale(1, 1) }, noon())
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// The clock may also stand still, or go back.
    #[test]
    fn an_order_moves_only_along_the_documented_arrows(free: bool, actions in vec((action(), -5..90_i64), 1..8)) {
        use Status::{Cancelled, Confirmed, Expired, Paid, Redeemed, Refunded};

        let arrows = match free {
            true => &[(Confirmed, Redeemed), (Confirmed, Cancelled)][..],
            false => &[(Confirmed, Paid), (Confirmed, Cancelled), (Confirmed, Expired), (Paid, Redeemed), (Paid, Refunded)],
        };
        let mut before = confirmed(free);
        for (action, seconds) in actions {
            let Step { order, happened, user_error, .. } = step(before.clone(), &action, noon() + TimeDelta::seconds(seconds));
            let expected = (order != before).then(|| format!("order.{}", <&str>::from(order.status).to_lowercase()));
            prop_assert_eq!(happened.map(<&str>::from), expected.as_deref());
            if order != before {
                prop_assert!(arrows.contains(&(before.status, order.status)) && order.updated_at > before.updated_at);
                prop_assert!(user_error.is_none() || order.status == Expired);
            }
            prop_assert!(before.code.is_none() || order.code == before.code);
            prop_assert_eq!(order.code.is_some(), free || order.payment.is_some());
            before = order;
        }
    }

    #[test]
    fn a_success_can_be_repeated_at_any_later_time(free: bool, actions in vec(action(), 1..8)) {
        let (mut order, mut successes) = (confirmed(free), Vec::new());
        for action in actions.into_iter().filter(|action| !matches!(action, Action::Wait)) {
            let step = step(order, &action, noon());
            order = step.order;
            successes.extend(step.user_error.is_none().then_some(action));
        }
        for action in &successes {
            let repeat = step(order.clone(), action, noon() + TimeDelta::days(9));
            prop_assert_eq!((&repeat.order, repeat.user_error), (&order, None));
        }
    }

    #[test]
    fn a_code_works_from_the_start_of_its_validity_until_its_earlier_end(
        from in proptest::option::of(-3..3_i64), until in proptest::option::of(3..6_i64),
        days in proptest::option::of(1..4_i32), day in 1..8_i64,
    ) {
        let at = |day| noon() + TimeDelta::days(day);
        let validity = Validity { from: from.map(at), until: until.map(at), days };
        let start = from.unwrap_or(0).max(0);
        let is_usable = day >= start && day < until.unwrap_or(99) && day < start + i64::from(days.unwrap_or(99));
        let circumstances = Circumstances { now: at(day), validity, ..Circumstances::default() };
        let Step { order, user_error, .. } = transition(confirmed(true), &redeem("a".into()), circumstances);
        prop_assert_eq!((order.status == Status::Redeemed, user_error.is_none()), (is_usable, is_usable));
        let has_ended = validity.ended_if_paid_by(at(day)) >= Some(noon());
        prop_assert_eq!(has_ended, !is_usable && day >= start);
    }

    #[test]
    fn refunds_never_exceed_the_price_and_each_can_be_repeated(
        wishes in vec((proptest::option::of(1..8_i64), proptest::option::of("[a-e]"), any::<bool>()), 1..12),
        is_used: bool,
    ) {
        let mut order = step(confirmed(false), &pay("a".into()), noon()).order;
        if is_used {
            order = step(order, &redeem("a".into()), noon()).order;
        }
        let (mut journal, mut successes) = (Vec::new(), Vec::new());
        for (amount, reference, even_if_used) in wishes {
            let amount = amount.filter(|_| reference.is_some()).map(Into::into);
            let action = refund(Refund { amount, reference, even_if_used });
            let step = transition(order, &action, Circumstances { journal: &journal, ..Circumstances::default() });
            order = step.order;
            journal.extend(step.fact);
            successes.extend(step.user_error.is_none().then_some(action));
            prop_assert_eq!(order.refunded, journal.iter().filter_map(Fact::refunded).map(|it| it.amount).sum());
            prop_assert!(order.refunded <= 10.into());
            prop_assert_eq!(order.status == Status::Refunded, !is_used && order.refunded == 10.into());
        }
        for action in &successes {
            let repeat = transition(order.clone(), action, Circumstances { journal: &journal, ..Circumstances::default() });
            prop_assert_eq!((&repeat.order, repeat.user_error), (&order, None));
        }
    }

    #[test]
    fn a_payment_counts_until_the_grace_has_passed(micros_late in -3..3_i64) {
        let now = noon() + TimeDelta::seconds(60) + GRACE + TimeDelta::microseconds(micros_late);
        let step = step(confirmed(false), &pay("a".into()), now);
        let expected = if micros_late < 0 { (Status::Paid, None) } else { (Status::Expired, Some(UserErrorCode::TooLate)) };
        prop_assert_eq!((step.order.status, step.user_error.map(|it| it.code)), expected);
    }
}

#[test]
fn a_scan_is_refused_if_its_code_was_replaced_after_the_lookup() {
    let (order, by) = (confirmed(true), BuyerId::new("ann").unwrap());
    let scan = Action::Redeem { code: order.code.clone(), key: "a".into(), by: by.clone(), shop: ShopId(1) };
    let replace = Action::Amend(Amendment { wish: Wish::ReplaceCode { key: "a".into() }, by, reason: None });
    let refusal = step(step(order, &replace, noon()).order, &scan, noon()).user_error;
    assert_eq!(refusal.map(|it| it.reason), Some(Reason::NoSuchCode));
}
