use chrono::TimeDelta;

use super::*;
use crate::{
    domain::{
        caller::Caller,
        sale::{
            Terms,
            audience::Audience,
            waves::{Wave, Waves},
        },
        samples::noon,
    },
    redis::Redis,
};

const ASK: &str = concat!(
    include_str!("../../../lua/lib/terms.lua"),
    "return why_closed(read_terms(ARGV[1], false), ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])) or ''"
);

/// Each bit of `case` switches one of the terms or inputs, and each case is asked before and at every time in the
/// terms.
#[tokio::test]
async fn lua_and_rust_agree_on_why_a_sale_is_closed() {
    let url = std::env::var("TEST_REDIS_URL").expect("use `scripts/with-servers cargo test`");
    let (redis, script) = (Redis::connect(&url, None, &random_token()).await.unwrap(), Script::new(ASK));
    let at = |micros| noon() + TimeDelta::microseconds(micros);
    for case in 0..512 {
        let has = |bit: u32| case >> bit & 1 == 1;
        let terms = Terms {
            stock: 2,
            released: 1,
            waves: Waves::after(noon(), &[Wave { at: at(2), units: 1 }][..has(8).into()]),
            begins_at: at(1),
            ends_at: at(3),
            paused: has(0),
            listed: has(1),
            lined: has(2),
            called_off_at: has(3).then(noon),
            audience: has(4).then(|| Audience::new("gold", has(5).then(|| at(2)))),
            ..Terms::default()
        };
        let (role, orders) = (if has(6) { "gold" } else { "" }, if has(7) { 3 } else { 2 });
        let caller = Caller::new(BuyerId::new("ann").unwrap(), [role].into_iter(), noon());
        for now in (0..4).map(at) {
            let args = args![serde_json::json!(terms), role, now.timestamp_micros(), orders];
            let letter: String = redis.eval(&script, &[redis.keys().lock("none")], args).await.unwrap();
            let by_lua = match read_answer(&mut &*letter, VoucherId(1), &caller.buyer, "") {
                Some(Admission::Decided(Attempt { outcome: Outcome::Closed(closed), .. })) => Some(closed),
                Some(Admission::NeedsRole(..)) => Some(Closed::NotEligible),
                _ => None,
            };
            assert_eq!(by_lua, terms.closed_to(&caller, now, orders), "{terms:?} at {now} to {role:?}");
        }
    }
}
