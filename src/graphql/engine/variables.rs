//! Checks a request's variables, which a validated document says nothing about.

use async_graphql::{
    Name, OutputType, SubscriptionType, Value, Variables,
    parser::types::{BaseType, OperationDefinition, Type},
    registry::{MetaType, Registry},
};

use super::nesting::values_too_deep;
use crate::graphql::{ApiError, Mutation, Query, Subscription};

pub struct InputTypes(Registry);

enum Problem {
    TooDeep,
    /// The path below the variable, and what is wrong there.
    At(String, String),
}

impl Problem {
    fn here(what: impl Into<String>) -> Self {
        Self::At(String::new(), what.into())
    }

    fn below(self, step: impl std::fmt::Display) -> Self {
        match self {
            Self::At(path, what) => Self::At(format!(".{step}{path}"), what),
            other => other,
        }
    }
}

impl InputTypes {
    pub fn new() -> Self {
        let mut registry = Registry::default();
        Query::create_type_info(&mut registry);
        Mutation::create_type_info(&mut registry);
        Subscription::create_type_info(&mut registry);
        Self(registry)
    }

    /// Also fills in the operation's defaults, which async-graphql overlooks in `@skip` and `@include`.
    pub fn check(
        &self,
        operation: &OperationDefinition,
        variables: &mut Variables,
        max_depth: usize,
    ) -> Result<(), ApiError> {
        for definition in &operation.variable_definitions {
            let name = &definition.node.name.node;
            if let Some(default) = &definition.node.default_value {
                variables.entry(name.clone()).or_insert_with(|| default.node.clone());
            }
            let value = variables.get(name).unwrap_or(&Value::Null);
            self.value(&definition.node.var_type.node, value, max_depth).map_err(|problem| match problem {
                Problem::TooDeep => values_too_deep(max_depth),
                Problem::At(path, what) => ApiError::BadRequest(format!("Variable ${name}{path} {what}.")),
            })?;
        }
        Ok(())
    }

    fn value(&self, expected: &Type, value: &Value, depth_left: usize) -> Result<(), Problem> {
        let deeper = || depth_left.checked_sub(1).ok_or(Problem::TooDeep);
        match (&expected.base, value) {
            (_, Value::Null) if expected.nullable => Ok(()),
            (_, Value::Null) => Err(Problem::here(format!("of type {expected} is required"))),
            (BaseType::List(item), Value::List(items)) => {
                let depth_left = deeper()?;
                items.iter().enumerate().try_for_each(|(index, it)| {
                    self.value(item, it, depth_left).map_err(|problem| problem.below(index))
                })
            }
            (BaseType::List(item), single) => self.value(item, single, depth_left),
            (BaseType::Named(name), Value::Object(fields)) if self.is_input_object(name) => {
                self.object(name, fields, deeper()?)
            }
            (BaseType::Named(name), _) if self.is_leaf_of(name, value) => Ok(()),
            (BaseType::Named(name), _) => Err(Problem::here(format!("is not a valid {name}"))),
        }
    }

    fn is_input_object(&self, name: &str) -> bool {
        matches!(self.0.types.get(name), Some(MetaType::InputObject { .. }))
    }

    fn is_leaf_of(&self, name: &str, value: &Value) -> bool {
        match (self.0.types.get(name), value) {
            (_, Value::List(_) | Value::Object(_)) => false,
            (_, Value::Number(number)) if name == "Int" => number.as_i64().is_some_and(|it| i32::try_from(it).is_ok()),
            (Some(MetaType::Scalar { is_valid, .. }), _) => is_valid.as_ref().is_none_or(|is_valid| is_valid(value)),
            (Some(MetaType::Enum { enum_values, .. }), Value::String(choice)) => enum_values.contains_key(choice),
            (Some(MetaType::Enum { enum_values, .. }), Value::Enum(choice)) => {
                enum_values.contains_key(choice.as_str())
            }
            _ => false,
        }
    }

    fn object(
        &self,
        name: &str,
        given: &async_graphql::indexmap::IndexMap<Name, Value>,
        depth_left: usize,
    ) -> Result<(), Problem> {
        let Some(MetaType::InputObject { input_fields, .. }) = self.0.types.get(name) else { return Ok(()) };
        if let Some(unknown) = given.keys().find(|field| !input_fields.contains_key(field.as_str())) {
            return Err(Problem::here(format!("is not a field of {name}")).below(format!("{:.100}", unknown.as_str())));
        }
        for (field, declared) in input_fields {
            let value = given.get(field.as_str());
            if let Some(expected) =
                Type::new(&declared.ty).filter(|_| value.is_some() || declared.default_value.is_none())
            {
                self.value(&expected, value.unwrap_or(&Value::Null), depth_left)
                    .map_err(|problem| problem.below(field))?;
            }
        }
        Ok(())
    }
}
