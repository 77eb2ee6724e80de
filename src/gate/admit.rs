//! Admission: calls lua/gate/admit.lua, which decides a batch of buyers and enqueues the winners, and reads its
//! answers.

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{BuyerId, OrderId, VoucherId, random_token},
        order::{
            Admitted,
            purchase::{Ask, Attempt, Outcome, Own},
        },
        queue::{Admission, Applicants},
        sale::Closed,
    },
    redis::script::{Script, args},
};

/// Builds the admission script for one queue backend. `$fragment` is the path in lua/ of that backend's enqueue.lua.
macro_rules! admit_script {
    ($fragment:literal) => {{
        use $crate::redis::script::script;
        script!(grows, "lib/sale.lua", "lib/terms.lua", "lib/ids.lua", $fragment, "gate/admit.lua")
    }};
}
pub(crate) use admit_script;

impl Gate {
    /// Decides each buyer in turn. `script` comes from `admit_script!`, and puts the winners into `queue`. The buyers
    /// together may ask for at most `MOST_ITEMS` orders.
    pub async fn admit(
        &self,
        script: &Script,
        queue: String,
        backlog_limit: usize,
        applicants: &Applicants,
    ) -> Result<Vec<Admission>> {
        let (names, Applicants { partition, role, sales }) = (self.redis.keys(), applicants);
        let mut keys = vec![
            names.unsettled(*partition),
            names.id_counter(*partition),
            queue,
            names.leases(*partition),
            names.exhausted(*partition),
            names.fences(*partition),
        ];
        // The nonce lets the script recognise a batch that is sent twice. It is stored with each order, and twelve
        // digits keep that value within one 32-byte allocation in Redis.
        let (nonce, role) = (&random_token()[..12], role.as_deref().unwrap_or_default());
        let mut args = args![partition.index(), nonce, backlog_limit, role, u8::from(applicants.await_commit())];
        for (sale, buyers) in sales {
            keys.push(names.sale(*sale));
            let are_plain = buyers.iter().all(|(_, ask)| *ask == Ask { waits: ask.waits, ..Ask::ONE });
            let asks = buyers.iter().filter(|_| !are_plain).map(|(_, ask)| write_ask(*ask));
            args.extend(args![sale, buyers.len(), String::from_iter(asks)]);
            args.extend(buyers.iter().map(|(buyer, _)| wire::order_field(buyer, 0).into()));
        }

        let replies: Vec<String> = self.redis.eval(script, &keys, args).await?;
        let answers = sales.iter().zip(&replies).flat_map(|((sale, buyers), reply)| {
            let (mut rest, needed_role) = reply.split_once(' ').unwrap_or((reply, ""));
            buyers.iter().map(move |(buyer, _)| read_answer(&mut rest, *sale, buyer, needed_role))
        });
        answers.collect::<Option<_>>().ok_or_else(|| Error::internal("admit.lua gave an unreadable answer"))
    }
}

/// Encodes an ask in the 18 bytes that admit.lua expects.
fn write_ask(ask: Ask) -> String {
    let latest = wire::id_to_hex(ask.after.unwrap_or(OrderId(i64::MAX)));
    format!("{}{}{latest}", char::from(ask.quantity), char::from(ask.total() as u8))
}

fn take<'a>(rest: &mut &'a str, length: usize) -> Option<&'a str> {
    let taken;
    (taken, *rest) = rest.split_at_checked(length)?;
    Some(taken)
}

/// Takes one buyer's answer off the front of `rest`. The header of admit.lua describes the format.
fn read_answer(rest: &mut &str, voucher: VoucherId, buyer: &BuyerId, needed_role: &str) -> Option<Admission> {
    let (letter, mut orders) = (take(rest, 1)?, Vec::new());
    while rest.starts_with(['+', '=']) {
        let (&[mark, number], id) =
            (take(rest, 2)?.as_bytes().first_chunk()?, wire::id_from_hex(take(rest, wire::ID_DIGITS)?)?);
        orders.push(match mark {
            b'+' => Own::AtHand(
                Admitted { id, voucher, buyer: buyer.clone(), number: number.checked_sub(b'0')? }.pending().into(),
            ),
            _ => Own::Unread(id),
        });
    }
    orders.sort_by_key(Own::id);
    let outcome = match letter {
        "A" => Outcome::Accepted,
        "O" => Outcome::AlreadyOrdered,
        "F" => Outcome::Closed(Closed::NotFound),
        "N" => Outcome::Closed(Closed::NotStarted),
        "E" => Outcome::Closed(Closed::Ended),
        "P" => Outcome::Closed(Closed::Paused),
        "S" => Outcome::Closed(Closed::SoldOut),
        "V" => Outcome::OverLimit,
        "U" => Outcome::NotEnough,
        "R" => return Some(Admission::NeedsRole(needed_role.into(), orders)),
        "B" => return Some(Admission::BacklogFull),
        "W" => return Some(Admission::Leased),
        "X" => return Some(Admission::Overtaken),
        "M" => return Some(Admission::BehindLine),
        "L" => return Some(Admission::NotLoaded),
        _ => return None,
    };
    Some(Admission::Decided(Attempt { outcome, orders }))
}

#[cfg(test)]
mod tests;
