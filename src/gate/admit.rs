//! Admission: lua/gate/admit.lua, joined to a queue's way of enqueueing.

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{BuyerId, random_token},
        queue::{Admission, Door},
        sale::Closed,
    },
    redis::script::{Script, args},
};

/// The admission script for the backend whose fragment is at this path in lua/.
macro_rules! admit_script {
    ($fragment:literal) => {{
        use $crate::redis::script::script;
        script!(grows, "lib/sale.lua", "lib/ids.lua", $fragment, "gate/admit.lua")
    }};
}
pub(crate) use admit_script;

impl Gate {
    /// Decides each buyer in turn. `script` comes from `admit_script!`, and puts the winners into `queue`.
    pub async fn admit(
        &self,
        script: &Script,
        queue: String,
        backlog_limit: usize,
        Door { sale, role }: &Door,
        buyers: &[BuyerId],
    ) -> Result<Vec<Admission>> {
        let (keys, partition) = (self.redis.keys(), sale.partition());
        let keys = [keys.sale(*sale), keys.unsettled(partition), keys.id_counter(partition), queue];
        // Twelve digits keep a buyer's value within one 32-byte allocation in Redis.
        let mut args =
            args![sale, partition.index(), random_token()[..12], backlog_limit, role.as_deref().unwrap_or_default()];
        args.extend(buyers.iter().map(|buyer| wire::buyer_field(buyer).into()));

        let reply: String = self.redis.eval(script, &keys, args).await?;
        let (mut rest, needed_role) = reply.split_once(' ').unwrap_or((&reply, ""));
        let answers: Option<_> = buyers.iter().map(|_| read_answer(&mut rest, needed_role)).collect();
        answers.ok_or_else(|| Error::internal("admit.lua gave an unreadable answer"))
    }
}

fn read_answer(rest: &mut &str, needed_role: &str) -> Option<Admission> {
    let mut take = |length| {
        let taken;
        (taken, *rest) = rest.split_at_checked(length)?;
        Some(taken)
    };
    Some(match take(1)? {
        "A" => Admission::Accepted(wire::id_from_hex(take(wire::ID_DIGITS)?)?),
        "O" => Admission::AlreadyOrdered(wire::id_from_hex(take(wire::ID_DIGITS)?)?),
        "F" => Admission::Closed(Closed::NotFound),
        "R" => Admission::NeedsRole(needed_role.into()),
        "N" => Admission::Closed(Closed::NotStarted),
        "E" => Admission::Closed(Closed::Ended),
        "P" => Admission::Closed(Closed::Paused),
        "S" => Admission::Closed(Closed::SoldOut),
        "B" => Admission::BacklogFull,
        "L" => Admission::NotLoaded,
        _ => return None,
    })
}
