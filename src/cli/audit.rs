//! `flashgate audit`: checks the promises against live data, and prints the result as tables or as JSON.

use std::{process::ExitCode, time::Duration};

use comfy_table::{Table, presets::NOTHING};
use serde_json::{Value, json};

use crate::{app, config::Settings, domain::clock::as_text as time, ledger::Newest, services::audit::Audit};

/// How much of an unreadable message is printed. The table `unreadable_messages` has the rest.
const MESSAGE_CHARS: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
    /// How old a pending order may grow while its backlog stands still
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    stuck_after: u32,
}

pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<ExitCode> {
    let audit = app::auditor(&app::connect(settings).await?, settings)
        .audit(Duration::from_secs(options.stuck_after.into()))
        .await?;
    super::print(&if options.json { format!("{:#}", as_json(&audit)) } else { as_text(&audit) })?;
    Ok(ExitCode::from(u8::from(!audit.is_ok())))
}

fn excerpt(message: &[u8]) -> String {
    String::from_utf8_lossy(message).chars().take(MESSAGE_CHARS).collect()
}

fn as_json(audit: &Audit) -> Value {
    let sales = audit.sales.iter().map(|it| {
        json!({
            "voucher_id": it.voucher.to_string(), "stock": it.stock, "sold": it.sold, "pending": it.pending,
            "withheld": it.withheld, "remaining": it.remaining(), "in_gate": it.in_gate,
        })
    });
    let violations = audit.violations.iter();
    let violations = violations
        .map(|it| json!({ "promise": it.promise, "voucher_id": it.voucher.to_string(), "message": it.message }));
    let rejected = audit.rejected.items.iter().map(|it| {
        json!({
            "id": it.id.to_string(), "voucher_id": it.voucher.to_string(), "buyer_id": it.buyer.as_str(),
            "reason": it.rejection.map(<&str>::from),
        })
    });
    let set_aside =
        audit.set_aside.items.iter().map(|it| json!({ "message": excerpt(&it.message), "reason": it.reason }));
    let setbacks = audit.setbacks.items.iter().map(|(it, awaits_staff)| {
        json!({
            "voucher_id": it.voucher.map(|id| id.to_string()), "noticed_at": time(it.noticed_at),
            "missing_from": time(it.missing_from), "restored": it.restored, "lost": it.lost, "awaits_staff": awaits_staff,
        })
    });
    json!({
        "ok": audit.is_ok(),
        "violations": Value::from_iter(violations),
        "sales": Value::from_iter(sales),
        "rejected": { "total": audit.rejected.total, "newest": Value::from_iter(rejected) },
        "setbacks": { "total": audit.setbacks.total, "newest": Value::from_iter(setbacks) },
        "set_aside": { "total": audit.set_aside.total, "newest": Value::from_iter(set_aside) },
    })
}

/// The audit as tables. Buyer ids and messages come from outside, so they are quoted and escaped for the terminal.
fn as_text(audit: &Audit) -> String {
    let sales = audit.sales.iter().map(|it| {
        let sum = format!("{} − {} − {} − {} = {}", it.stock, it.sold, it.pending, it.withheld, it.remaining());
        [it.voucher.to_string(), sum, if it.in_gate { "yes" } else { "no" }.into()]
    });
    let rejected = list("Rejected orders", &audit.rejected, ["order", "voucher", "buyer", "reason"], |it| {
        let reason = it.rejection.map_or("", <&str>::from);
        [it.id.to_string(), it.voucher.to_string(), format!("{:?}", it.buyer.as_str()), reason.into()]
    });
    let set_aside = list("Messages set aside", &audit.set_aside, ["message", "reason"], |it| {
        [format!("{:?}", excerpt(&it.message)), format!("{:?}", it.reason)]
    });
    let header = ["voucher", "noticed at", "payments and scans may be missing from", "wins restored", "wins lost"];
    let setbacks = list("Times that MySQL went back", &audit.setbacks, header, |(it, _)| {
        let voucher = it.voucher.map_or("all".into(), |id| id.to_string());
        [voucher, time(it.noticed_at), time(it.missing_from), it.restored.to_string(), it.lost.to_string()]
    });
    let paused = audit.awaiting_staff().map(|voucher| {
        format!(
            "Voucher {voucher} is paused, since MySQL went back in time. Replay what is missing, and resume its sale."
        )
    });
    let broken = audit.violations.iter();
    let broken =
        broken.map(|it| format!("Promise {} is broken for voucher {}. {}", it.promise, it.voucher, it.message));
    let verdict =
        broken.chain(paused).reduce(|all, next| all + "\n" + &next).unwrap_or_else(|| "All promises hold.".into());
    let sales = table(["voucher", "stock − sold − pending − withheld = remaining", "in the gate"], sales);
    [sales, rejected, set_aside, setbacks, verdict].join("\n\n")
}

fn list<T, const N: usize>(title: &str, list: &Newest<T>, header: [&str; N], row: fn(&T) -> [String; N]) -> String {
    let (total, rows) = (list.total, table(header, list.items.iter().map(row)));
    match list.items.len() {
        0 => format!("{title}: none"),
        shown if shown as i64 == total => format!("{title}: {total}\n{rows}"),
        shown => format!("{title}: {total}, of which the newest {shown}\n{rows}"),
    }
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    Table::new().load_style(NOTHING).set_header(header).add_rows(rows).trim_fmt()
}
