//! Input values, coerced as graphql-js coerces them. apollo-compiler's own coercion differs on numbers.

use apollo_compiler::{
    Schema,
    ast::{self, Type},
    schema::{ExtendedType, InputObjectType},
};
use async_graphql::{Name, Value, Variables, indexmap::IndexMap};

use crate::graphql::{ApiError, schema::scalars};

/// What a value counts for in `bytes`, apart from any text in it.
const BYTES_PER_VALUE: usize = 6;

/// Why a value does not fit its type.
pub enum Problem {
    TooDeep,
    /// The path inside the value, and what is wrong there.
    At(String, String),
}

impl Problem {
    fn here(what: String) -> Self {
        Self::At(String::new(), what)
    }

    fn below(self, step: impl std::fmt::Display) -> Self {
        match self {
            Self::At(path, what) => Self::At(format!(".{step}{path}"), what),
            other => other,
        }
    }

    /// The error message. `subject` names the value, as in `Variable $input`.
    pub fn about(self, subject: &str) -> String {
        match self {
            Self::At(path, what) => format!("{subject}{path} {what}."),
            Self::TooDeep => format!("{subject} is nested too deeply."),
        }
    }
}

pub fn too_deep(max_value_depth: usize) -> ApiError {
    ApiError::BadRequest(format!("A value is nested more than {max_value_depth} deep (max_value_depth)."))
}

/// Converts a value from the query's text, and fills in its variables. `None` for a variable that was not given. That
/// differs from null: an input field with such a variable is left out, and so changes nothing.
pub fn resolve(value: &ast::Value, variable: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    // A number too large for a float is passed on as a string of its digits, which is meant for an ID.
    let number = |digits: &str| digits.parse().map_or_else(|_| digits.into(), Value::Number);
    Some(match value {
        ast::Value::Variable(name) => variable(name)?,
        ast::Value::Null => Value::Null,
        ast::Value::Boolean(value) => Value::Boolean(*value),
        ast::Value::Int(digits) => number(digits.as_str()),
        ast::Value::Float(digits) => number(digits.as_str()),
        ast::Value::String(text) => text.as_str().into(),
        ast::Value::Enum(name) => Value::Enum(Name::new(name)),
        ast::Value::List(items) => items.iter().map(|item| resolve(item, variable).unwrap_or_default()).collect(),
        ast::Value::Object(fields) => Value::Object(
            fields.iter().filter_map(|(name, value)| Some((Name::new(name), resolve(value, variable)?))).collect(),
        ),
    })
}

/// Checks that the value fits the type, and gives its numbers the form that async-graphql reads.
pub fn coerce(schema: &Schema, ty: &Type, value: &mut Value, depth_left: usize) -> Result<(), Problem> {
    let deeper = || depth_left.checked_sub(1).ok_or(Problem::TooDeep);
    let name = ty.inner_named_type();
    match value {
        Value::Null if ty.is_non_null() => Err(Problem::here(format!("of type {ty} is required"))),
        Value::Null => Ok(()),
        Value::List(items) if ty.is_list() => {
            let depth_left = deeper()?;
            let mut items = items.iter_mut().enumerate();
            items.try_for_each(|(index, item)| {
                coerce(schema, ty.item_type(), item, depth_left).map_err(|it| it.below(index))
            })
        }
        single if ty.is_list() => coerce(schema, ty.item_type(), single, depth_left),
        value => match (schema.types.get(name), value) {
            (Some(ExtendedType::InputObject(object)), Value::Object(given)) => {
                coerce_object(schema, object, given, deeper()?)
            }
            (Some(ExtendedType::Enum(choices)), Value::String(it)) if choices.values.contains_key(it.as_str()) => {
                Ok(())
            }
            (Some(ExtendedType::Enum(choices)), Value::Enum(it)) if choices.values.contains_key(it.as_str()) => Ok(()),
            (_, value) => {
                coerce_scalar(name, value).map_err(|hint| Problem::here(format!("is not a valid {name}{hint}")))
            }
        },
    }
}

fn coerce_object(
    schema: &Schema,
    object: &InputObjectType,
    given: &mut IndexMap<Name, Value>,
    depth_left: usize,
) -> Result<(), Problem> {
    if let Some(unknown) = given.keys().find(|name| !object.fields.contains_key(name.as_str())) {
        let problem = Problem::here(format!("is not a field of {}", object.name));
        return Err(problem.below(format!("{:.100}", unknown.as_str())));
    }
    for (name, field) in &object.fields {
        let outcome = match given.get_mut(name.as_str()) {
            Some(value) => coerce(schema, &field.ty, value, depth_left),
            None if field.is_required() => coerce(schema, &field.ty, &mut Value::Null, depth_left),
            None => Ok(()),
        };
        outcome.map_err(|problem| problem.below(name))?;
    }
    Ok(())
}

/// Coerces a scalar of the type `name`. An error is a hint to append to the message, and may be empty.
fn coerce_scalar(name: &str, value: &mut Value) -> Result<(), String> {
    // JSON has one kind of number, so 3.0 and 3e0 are whole.
    if let ("Int" | "ID", Value::Number(number)) = (name, &*value)
        && let Some(whole) = number.as_f64().filter(|float| !number.is_i64() && float.fract() == 0.0)
    {
        *value = match whole.abs() < i64::MAX as f64 {
            true => (whole as i64).into(),
            false if name == "ID" => number.to_string().into(),
            false => return Err(String::new()),
        };
    }
    match (name, &*value) {
        ("String" | "ID", Value::String(_)) | ("Boolean", Value::Boolean(_)) | ("Float", Value::Number(_)) => Ok(()),
        ("ID", Value::Number(number)) if number.is_i64() => Ok(()),
        ("Int", Value::Number(number)) if number.as_i64().is_some_and(|it| i32::try_from(it).is_ok()) => Ok(()),
        ("DateTime", value) => scalars::DateTime::read(value).map(drop).map_err(|advice| format!(": {advice}")),
        ("Decimal", value) => scalars::Decimal::read(value).map(drop).map_err(|advice| format!(": {advice}")),
        _ => Err(String::new()),
    }
}

/// About the length of a value with its variables filled in.
pub fn bytes(value: &ast::Value, variables: &Variables) -> usize {
    match value {
        ast::Value::Variable(name) => variables.get(name.as_str()).map_or(0, bytes_of_variable),
        ast::Value::List(items) => items.iter().map(|item| bytes(item, variables)).sum(),
        ast::Value::Object(members) => members.iter().map(|(_, member)| bytes(member, variables)).sum(),
        ast::Value::String(text) => text.len(),
        _ => BYTES_PER_VALUE,
    }
}

fn bytes_of_variable(value: &Value) -> usize {
    BYTES_PER_VALUE
        + match value {
            Value::List(items) => items.iter().map(bytes_of_variable).sum(),
            Value::Object(members) => members.values().map(bytes_of_variable).sum(),
            Value::String(text) => text.len(),
            _ => 0,
        }
}
