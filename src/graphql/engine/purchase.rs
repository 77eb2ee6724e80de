//! The fast path of `seckill`. Executing GraphQL costs more than deciding a purchase, so the common shapes of the
//! mutation are compiled once for each document, into a template of the answer.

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

/// The largest operation that is compiled, which is about a hundred fields. No budget bounds a compiled answer.
const LARGEST_BYTES: usize = 64 << 10;

/// A compiled mutation. It has one `seckill`, no directive, and selects nothing but the outcome, the orders and
/// `__typename`. Aliases are allowed.
pub struct Purchase {
    root: Part,
    /// The index of `seckill` among the operation's fields.
    place: usize,
}

type Selection = Vec<(Name, Part)>;

/// A node in the template of the answer.
enum Part {
    TypeName(&'static str),
    Object(Selection),
    Outcome,
    Order(Box<Part>),
    Orders(Box<Part>),
    /// A field that can be read straight from the order.
    OfOrder(fn(&Order) -> Value),
    /// Any other field of an order. It needs async-graphql's executor, but only if the answer has an order.
    Other,
}

impl Purchase {
    /// Returns `None` if the operation is not such a plain purchase.
    pub fn compile(operation: &Operation) -> Option<Self> {
        let mut purchases = operation.fields.iter().enumerate().filter(|(_, field)| field.name == names::SECKILL);
        let ((place, _), None) = (purchases.next()?, purchases.next()) else { return None };
        let is_plain = operation.conditions.is_empty() && operation.bytes() <= LARGEST_BYTES;
        (operation.kind == OperationType::Mutation && is_plain).then_some(())?;
        Some(Self { root: Part::Object(select("Mutation", &operation.fields)?), place })
    }

    /// Reads the arguments of `seckill`, from variables that have been coerced. `None` if an argument is wrong or is
    /// not handled here, such as an `after`. The request then goes to the executor.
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

    /// The whole response, as JSON. `None` if it needs the executor, or an order that must be read first.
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

/// A part of the template, with the attempt that fills it in, and the order that the part is inside of, if any.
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
            // An unread order may turn out to be gone, so it must be read even if only its id is selected.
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
