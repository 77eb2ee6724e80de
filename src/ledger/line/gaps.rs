//! The `line_gaps` table, with a row for each place in a line that a buyer has left. Nobody is renumbered when a buyer
//! leaves. The gaps ahead of an entry are subtracted from its place instead.

use std::collections::{BTreeMap, BTreeSet};

use diesel::sql_types::BigInt;

use crate::{
    domain::{
        ids::VoucherId,
        line::{
            Stretch,
            entry::{Ahead, Rank},
        },
    },
    ledger::Ledger,
    mysql::{literals::bytes, prelude::*},
};

impl Ledger {
    /// How many buyers wait ahead of an entry: the places ahead of it, less the gaps among them.
    pub async fn count_ahead(&self, sale: VoucherId, ahead: Ahead) -> Result<i64> {
        let Some(stretch) = ahead.gaps_in else { return Ok(ahead.less(0)) };
        Ok(ahead.less(self.gaps.ask((sale, stretch)).await?))
    }
}

pub async fn insert(session: &mut Session, sale: VoucherId, gaps: &[(Rank, i64)]) -> Result<()> {
    use line_gaps::{entry_id, line_rank, table, voucher_id};

    let row = |(rank, entry): &(Rank, i64)| (voucher_id.eq(sale.0), line_rank.eq(rank.to_bytes()), entry_id.eq(*entry));
    let rows = Vec::from_iter(gaps.iter().map(row));
    if !rows.is_empty() {
        session.run(|db| diesel::insert_into(table).values(rows).execute(db)).await?;
    }
    Ok(())
}

/// Counts the gaps in each stretch, in one query. Each line is cut at the ends of all its stretches, so that no gap is
/// read twice. For the stretches 1–10 and 1–25, it counts 1–10 and 11–25, and adds them up for the second.
pub async fn count_all(mysql: Mysql, asked: Vec<(VoucherId, Stretch)>) -> Result<Vec<i64>> {
    #[derive(QueryableByName)]
    struct Piece {
        #[diesel(sql_type = BigInt)]
        gaps: i64,
    }

    let ends = asked.iter().flat_map(|(sale, stretch)| [(*sale, stretch.after), (*sale, stretch.through)]);
    let cuts = Vec::from_iter(BTreeSet::from_iter(ends));
    let hex = |rank: Rank| bytes(rank.to_bytes());
    let pieces = cuts.iter().zip(&cuts[1..]).enumerate().map(|(place, ((sale, after), (next_sale, through)))| {
        let (after, through) = (hex(*after), hex(if sale == next_sale { *through } else { *after }));
        format!(
            "SELECT {place} AS place, COUNT(*) AS gaps FROM line_gaps
             WHERE voucher_id = {sale} AND line_rank > {after} AND line_rank <= {through}"
        )
    });
    let query = diesel::sql_query(Vec::from_iter(pieces).join(" UNION ALL ") + " ORDER BY place");
    let pieces: Vec<Piece> = mysql.read().await?.run(|db| query.load(db)).await?;

    let (mut before, mut total) = (BTreeMap::new(), 0);
    for (cut, gaps) in cuts.iter().zip([0].into_iter().chain(pieces.iter().map(|piece| piece.gaps))) {
        total += gaps;
        before.insert(*cut, total);
    }
    Ok(asked.iter().map(|(sale, it)| before[&(*sale, it.through)] - before[&(*sale, it.after)]).collect())
}
