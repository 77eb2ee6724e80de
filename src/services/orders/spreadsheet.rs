//! Writes orders as CSV, escaped so that a spreadsheet runs no formula (CSV injection) and changes no value.

use std::borrow::Cow;

use chrono::SecondsFormat;

use crate::domain::{
    catalogue::{offer::Offers, shop::Shop},
    clock::Time,
    error::{Error, Result},
    order::{Order, Scan, books::Share},
    zone::Zone,
};

/// The first line. It begins with a byte order mark, without which Excel reads UTF-8 in the system's code page.
pub const HEADER: &str = "\u{feff}order_id,status,buyer_id,shop_id,shop,voucher_id,voucher,amount,currency,payment_reference,\
    created_at,confirmed_at,pay_by,paid_at,redeemed_at,refunded_at,updated_at,usable_from,usable_until,redeemed_shop_id,redeemed_shop,\
    undone_redeemed_at,undone_at,undone_shop_id,value,refunded_amount,paid_in_period,refunded_in_period,redeemed_in_period\r\n";
/// The characters after which a new cell may begin. A spreadsheet that splits at semicolons or tabs ignores our quotes.
const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];
/// The characters that begin a formula. The apostrophe that escapes them is escaped too, so that a program can undo the
/// escaping.
const SIGNS: [char; 9] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\''];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

pub struct Row<'a> {
    pub order: &'a Order,
    /// The voucher's shop and offers. `None` for an order that was rejected because its sale had been deleted.
    pub sold: Option<(&'a Shop, &'a Offers)>,
    pub redeemed_in: Option<&'a Shop>,
    /// The order's undone scans, each with the time of the undo. Oldest first.
    pub undone: Vec<(&'a Scan, Time)>,
    /// What the order adds to the period's paid, refunded and redeemed sums. `None` for a rejected order.
    pub share: Option<Share>,
}

pub fn rows<'a>(rows: impl Iterator<Item = Row<'a>>, zone: &Zone) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let in_zone = |time: Time| zone.local(time).to_rfc3339_opts(SecondsFormat::Micros, true);
    for Row { order, sold, redeemed_in, undone, share } in rows {
        let (shop, offers) = sold.unzip();
        let offer = offers.map(|offers| offers.of(order));
        let (payment, validity) =
            (order.payment.as_ref(), offers.map(|offers| offers.validity_of(order)).unwrap_or_default());
        let price = order.deal.as_ref().map(|deal| &deal.price).or(offer.map(|offer| &offer.price));
        let cells = [
            Some(format!("'{}", order.id).into()),
            Some(<&str>::from(order.status).into()),
            Some(text(order.buyer.as_str())),
            shop.map(|shop| id(shop.id).into()),
            shop.map(|shop| text(&shop.details.name)),
            Some(id(order.voucher).into()),
            offer.map(|offer| text(&offer.title)),
            price.map(|price| price.amount.to_string().into()),
            price.map(|price| price.currency.as_str().into()),
            payment.map(|payment| text(&payment.reference)),
        ];
        let times = [
            Some(order.created_at),
            order.confirmed_at,
            order.pay_by,
            payment.map(|payment| payment.at),
            order.scan.as_ref().map(|scan| scan.at),
            order.refunded_at(),
            Some(order.updated_at),
            validity.from,
            validity.end_for(order),
        ];
        let times = times.map(|time| time.map(|time| in_zone(time).into()));
        let scan = [redeemed_in.map(|shop| id(shop.id).into()), redeemed_in.map(|shop| text(&shop.details.name))];
        let of_each = |cell: &dyn Fn(&Scan, Time) -> String| {
            Some(Vec::from_iter(undone.iter().map(|(scan, at)| cell(scan, *at))).join(" ").into())
        };
        let undone =
            [of_each(&|scan, _| in_zone(scan.at)), of_each(&|_, at| in_zone(at)), of_each(&|scan, _| id(scan.shop))];
        let sums = [
            offer.map(|offer| offer.value.amount),
            price.map(|price| price.with_amount(order.refunded).amount),
            share.as_ref().map(|share| share.paid.amount),
            share.as_ref().map(|share| share.refunded.amount),
            share.as_ref().map(|share| share.redeemed.amount),
        ];
        let sums = sums.map(|sum| sum.map(|sum| sum.to_string().into()));
        for cell in cells.into_iter().chain(times).chain(scan).chain(undone).chain(sums) {
            writer.write_field(cell.unwrap_or_default().as_bytes()).map_err(Error::internal)?;
        }
        writer.write_record(None::<&[u8]>).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// A spreadsheet keeps 15 digits of a number, so a longer id is marked as text.
fn id(id: impl ToString) -> String {
    let digits = id.to_string();
    if digits.len() > 15 { format!("'{digits}") } else { digits }
}

/// Puts an apostrophe before what a spreadsheet could take for a formula, a number, a date or a truth value.
fn text(text: &str) -> Cow<'_, str> {
    let begins_with = |word: &&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let is_date = MONTHS.iter().any(begins_with) && text.contains(|c: char| c.is_ascii_digit());
    let is_plain = text.starts_with(char::is_alphabetic) && !is_date && !["true", "false"].iter().any(begins_with);
    if is_plain && !text.contains(BREAKS) {
        return text.into();
    }
    let is_formula = |part: &str| part.trim_start_matches(|c: char| c == '"' || c.is_whitespace()).starts_with(SIGNS);
    let parts = text.split_inclusive(BREAKS).enumerate();
    parts
        .flat_map(|(index, part)| [if (index == 0 && !is_plain) || is_formula(part) { "'" } else { "" }, part])
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_could_be_misread_is_marked() {
        for plain in ["Lunch for 2", "灯笼面馆", "Mario's", "auth0|123"] {
            assert_eq!(super::text(plain), plain);
        }
        for risky in ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", "007", "1e5", "May 5", "TRUE", "'quoted"] {
            assert_eq!(super::text(risky), format!("'{risky}"));
        }
        for (risky, marked) in [
            ("Soup;=2+3;bread", "Soup;'=2+3;bread"),
            ("\t=1", "'\t'=1"),
            ("a\r\n@b; \"+1\";'c", "a\r\n'@b;' \"+1\";''c"),
        ] {
            assert_eq!(super::text(risky), marked);
        }
    }
}
