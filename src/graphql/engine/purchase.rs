//! The common shapes of `seckill`, compiled once for each document, since executing one costs more than deciding it.

use apollo_compiler::{Schema, ast::OperationType};
use async_graphql::{InputType, Name, Value, Variables};
use serde::{Serialize, Serializer, ser::Error};

use super::{
    names,
    operation::{Argument, Field, Operation},
    values,
};
use crate::{
    domain::{
        ids::VoucherId,
        order::{
            Order,
            purchase::{Attempt, Own},
        },
    },
    graphql::schema::{order::OrderStatus, scalars::DateTime},
    services::checkout::Wanted,
};

/// A compiled answer has no budget, so only an operation of about a hundred fields is compiled.
const LARGEST_BYTES: usize = 64 << 10;

/// One `seckill` under any names, with no directive, and with nothing but its outcome and its orders.
pub struct Purchase {
    root: Part,
    /// The place of `seckill` among the operation's fields.
    place: usize,
}

type Selection = Vec<(Name, Part)>;

enum Part {
    TypeName(&'static str),
    Object(Selection),
    Outcome,
    Order(Box<Part>),
    Orders(Box<Part>),
    OfOrder(fn(&Order) -> Value),
    /// It needs the executor, though only for a winner.
    Other,
}

impl Purchase {
    pub fn compile(operation: &Operation) -> Option<Self> {
        let mut purchases = operation.fields.iter().enumerate().filter(|(_, field)| field.name == names::SECKILL);
        let ((place, _), None) = (purchases.next()?, purchases.next()) else { return None };
        let is_plain = operation.conditions.is_empty() && operation.bytes() <= LARGEST_BYTES;
        (operation.kind == OperationType::Mutation && is_plain).then_some(())?;
        Some(Self { root: Part::Object(select("Mutation", &operation.fields)?), place })
    }

    /// `None` leaves an argument that is wrong, or unknown here, to the executor.
    /// The variables must have been coerced.
    pub fn arguments(&self, operation: &Operation, schema: &Schema, variables: &Variables) -> Option<Wanted> {
        let (mut voucher, mut quantity, mut waits) = (None, 1, true);
        for Argument { name, ty, value, .. } in &operation.fields[self.place].arguments {
            let Some(mut value) = values::resolve(value, &|name| variables.get(name).cloned()) else { continue };
            values::coerce(schema, ty, &mut value, usize::MAX).ok()?;
            match (name.as_str(), value) {
                (names::VOUCHER_ID, id) => voucher = Some(VoucherId::parse(&async_graphql::ID::parse(Some(id)).ok()?)),
                (names::AWAIT_CONFIRMATION, value) => waits = value != Value::Boolean(false),
                (names::QUANTITY, value) => quantity = Option::<i32>::parse(Some(value)).ok()?.unwrap_or(1),
                (names::AFTER, Value::Null) => {}
                _ => return None,
            }
        }
        Some(Wanted { voucher: voucher?, quantity, after: None, waits })
    }

    /// The whole response, as JSON. `None` if it needs something that must be read first.
    pub fn answer(&self, attempt: &Attempt) -> Option<Vec<u8>> {
        let mut json = Vec::with_capacity(128);
        json.extend(br#"{"data":"#);
        serde_json::to_writer(&mut json, &Filled(&self.root, attempt, None)).ok()?;
        json.push(b'}');
        Some(json)
    }
}

fn select(parent: &'static str, fields: &[Field]) -> Option<Selection> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| field.occurrences.first().map(|first| first.rank));
    let part = |field: &Field| {
        Some(match (parent, field.name.as_str()) {
            (_, "__typename") => Part::TypeName(parent),
            ("Mutation", names::SECKILL) => Part::Object(select("SeckillPayload", &field.fields)?),
            ("SeckillPayload", names::OUTCOME) => Part::Outcome,
            ("SeckillPayload", names::ORDER) => Part::Order(Part::Object(select("Order", &field.fields)?).into()),
            ("SeckillPayload", names::ORDERS) => Part::Orders(Part::Object(select("Order", &field.fields)?).into()),
            ("Order", names::ID) => Part::OfOrder(|order| order.id.to_string().into()),
            ("Order", names::STATUS) => Part::OfOrder(|order| OrderStatus::from(order.status).into()),
            ("Order", names::BUYER_ID) => Part::OfOrder(|order| order.buyer.as_str().into()),
            ("Order", names::CREATED_AT) => Part::OfOrder(|order| DateTime(order.created_at).to_value()),
            ("Order", names::PAY_BY) => Part::OfOrder(|order| order.pay_by.map(DateTime).to_value()),
            ("Order", names::CODE) => Part::OfOrder(|order| order.code.as_ref().map(ToString::to_string).to_value()),
            ("Order", _) => Part::Other,
            _ => return None,
        })
    };
    fields.into_iter().map(|field| Some((field.key.clone(), part(field)?))).collect()
}

/// The last is the order that the part is in.
struct Filled<'a>(&'a Part, &'a Attempt, Option<&'a Own>);

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let &Self(part, attempt, own) = self;
        match (part, own.and_then(Own::at_hand)) {
            (Part::TypeName(name), _) => to.serialize_str(name),
            (Part::Outcome, _) => to.serialize_str(attempt.outcome.into()),
            (Part::Object(inner), _) => {
                to.collect_map(inner.iter().map(|(key, part)| (key.as_str(), Filled(part, attempt, own))))
            }
            // An order that is unread may turn out to be gone, whatever is selected of it.
            (Part::Order(_) | Part::Orders(_), _) if attempt.orders.iter().any(|own| own.at_hand().is_none()) => {
                Err(Error::custom("it is not at hand"))
            }
            (Part::Order(order), _) => attempt.orders.last().map(|own| Filled(order, attempt, Some(own))).serialize(to),
            (Part::Orders(order), _) => {
                to.collect_seq(attempt.orders.iter().map(|own| Filled(order, attempt, Some(own))))
            }
            (Part::OfOrder(read), Some(order)) => read(order).serialize(to),
            (Part::OfOrder(_) | Part::Other, _) => Err(Error::custom("it needs the executor")),
        }
    }
}
