//! The common shapes of `seckill`, compiled once for each document, since executing one costs more than deciding it.

use apollo_compiler::{Schema, ast::OperationType};
use async_graphql::{InputType, Name, Value, Variables};

use super::{
    operation::{Argument, Field, Operation},
    values,
};
use crate::{
    domain::{
        ids::VoucherId,
        order::{Attempt, Order},
    },
    graphql::{order::OrderStatus, scalars::DateTime, seckill::SeckillOutcome},
};

/// One `seckill` under any names, with no directive, and with only the fields that the attempt itself holds.
pub struct Purchase {
    root: Selection,
    /// The place of `seckill` among the operation's fields.
    place: usize,
    pub cost: u64,
}

type Selection = Vec<(Name, Part)>;

enum Part {
    TypeName(Value),
    Payload(Selection),
    Outcome,
    Order(Selection),
    OfOrder(fn(&Order) -> Value),
}

impl Purchase {
    pub fn compile(operation: &Operation) -> Option<Self> {
        let mut purchases = operation.fields.iter().enumerate().filter(|(_, field)| field.name == "seckill");
        let ((place, _), None) = (purchases.next()?, purchases.next()) else { return None };
        (operation.kind == OperationType::Mutation && operation.conditions.is_empty()).then_some(())?;
        Some(Self { root: select("Mutation", &operation.fields)?, place, cost: count(&operation.fields) })
    }

    /// `None` if an argument is wrong, or asks to wait. The variables must have been coerced.
    pub fn voucher(&self, operation: &Operation, schema: &Schema, variables: &Variables) -> Option<VoucherId> {
        let mut voucher = None;
        for Argument { name, ty, value, .. } in &operation.fields[self.place].arguments {
            let Some(mut value) = values::resolve(value, &|name| variables.get(name).cloned()) else { continue };
            values::coerce(schema, ty, &mut value, usize::MAX).ok()?;
            match (name.as_str(), value) {
                ("voucherId", id) => voucher = Some(VoucherId::parse(&async_graphql::ID::parse(Some(id)).ok()?)),
                (_, Value::Boolean(true)) => return None,
                _ => {}
            }
        }
        voucher
    }

    /// `None` if it needs an order that must be read first.
    pub fn answer(&self, attempt: &Attempt) -> Option<Value> {
        fill(&self.root, attempt)
    }
}

fn select(parent: &str, fields: &[Field]) -> Option<Selection> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| field.occurrences.first().map(|first| first.rank));
    let part = |field: &Field| {
        Some(match (parent, field.name.as_str()) {
            (_, "__typename") => Part::TypeName(parent.into()),
            ("Mutation", "seckill") => Part::Payload(select("SeckillPayload", &field.fields)?),
            ("SeckillPayload", "outcome") => Part::Outcome,
            ("SeckillPayload", "order") => Part::Order(select("Order", &field.fields)?),
            ("Order", "id") => Part::OfOrder(|order| order.id.to_string().into()),
            ("Order", "status") => Part::OfOrder(|order| OrderStatus::from(order.status).into()),
            ("Order", "buyerId") => Part::OfOrder(|order| order.buyer.as_str().into()),
            ("Order", "createdAt") => Part::OfOrder(|order| DateTime(order.id.time()).to_value()),
            ("Order", "payBy") => Part::OfOrder(|order| order.pay_by.map(DateTime).to_value()),
            ("Order", "code") => Part::OfOrder(|order| order.code.as_ref().map(ToString::to_string).to_value()),
            _ => return None,
        })
    };
    fields.into_iter().map(|field| Some((field.key.clone(), part(field)?))).collect()
}

fn count(fields: &[Field]) -> u64 {
    fields.iter().map(|field| 1 + count(&field.fields)).sum()
}

fn fill(selection: &Selection, attempt: &Attempt) -> Option<Value> {
    let value = |part: &Part| match (part, attempt) {
        (Part::TypeName(name), _) => Some(name.clone()),
        (Part::Outcome, _) => Some(SeckillOutcome::of(attempt).into()),
        (Part::Payload(inner), _) | (Part::Order(inner), Attempt::Accepted(_)) => fill(inner, attempt),
        (Part::OfOrder(read), Attempt::Accepted(order)) => Some(read(order)),
        (_, Attempt::Closed(_)) => Some(Value::Null),
        (_, Attempt::AlreadyOrdered(_)) => None,
    };
    selection.iter().map(|(key, part)| Some((key.clone(), value(part)?))).collect::<Option<_>>().map(Value::Object)
}
