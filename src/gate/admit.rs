//! Admission: lua/gate/admit.lua, joined to a queue's way of enqueueing.

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::random_token,
        queue::{Admission, Applicants},
        sale::Closed,
    },
    redis::script::{Script, args},
};

/// The admission script for the backend whose fragment is at this path in lua/.
macro_rules! admit_script {
    ($fragment:literal) => {{
        use $crate::redis::script::script;
        script!(grows, "lib/sale.lua", "lib/terms.lua", "lib/ids.lua", $fragment, "gate/admit.lua")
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
        Applicants { partition, role, sales }: &Applicants,
    ) -> Result<Vec<Admission>> {
        let names = self.redis.keys();
        let mut keys = vec![
            names.unsettled(*partition),
            names.id_counter(*partition),
            queue,
            names.leases(*partition),
            names.exhausted(*partition),
        ];
        // Twelve digits keep a buyer's value within one 32-byte allocation in Redis.
        let mut args =
            args![partition.index(), random_token()[..12], backlog_limit, role.as_deref().unwrap_or_default()];
        for (sale, buyers) in sales {
            keys.push(names.sale(*sale));
            args.extend(args![sale, buyers.len()]);
            args.extend(buyers.iter().map(|buyer| wire::buyer_field(buyer).into()));
        }

        let replies: Vec<String> = self.redis.eval(script, &keys, args).await?;
        let answers = sales.iter().zip(&replies).flat_map(|((_, buyers), reply)| {
            let (mut rest, needed_role) = reply.split_once(' ').unwrap_or((reply, ""));
            buyers.iter().map(move |_| read_answer(&mut rest, needed_role))
        });
        answers.collect::<Option<_>>().ok_or_else(|| Error::internal("admit.lua gave an unreadable answer"))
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
        "W" => Admission::Leased,
        "L" => Admission::NotLoaded,
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
