//! The custom scalars, `DateTime` and `Decimal`.

use async_graphql::{InputValueError, InputValueResult, Scalar, ScalarType, Value};

use crate::domain::clock::{Time, as_text, from_micros};

#[derive(Clone, Copy)]
pub struct DateTime(pub Time);

impl DateTime {
    /// Parses an input value. An error says what to write instead.
    pub fn read(value: &Value) -> Result<Self, &'static str> {
        let time = match value {
            Value::String(text) => chrono::DateTime::parse_from_rfc3339(text).ok(),
            _ => None,
        };
        let time = time.ok_or("write an RFC 3339 time with an offset, such as 2030-01-31T12:00:00+08:00")?;
        Ok(Self(from_micros(time.timestamp_micros())))
    }
}

/// An RFC 3339 time, kept to the microsecond. Input must name its offset; output is in UTC.
#[Scalar]
impl ScalarType for DateTime {
    fn parse(value: Value) -> InputValueResult<Self> {
        Self::read(&value).map_err(InputValueError::custom)
    }

    fn to_value(&self) -> Value {
        as_text(self.0).into()
    }
}

pub struct Decimal(pub rust_decimal::Decimal);

impl Decimal {
    /// Parses an input value. An error says what to write instead.
    pub fn read(value: &Value) -> Result<Self, &'static str> {
        let text = match value {
            Value::String(text) => text.clone(),
            // Rust prints a float's shortest exact digits, and never an exponent.
            Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
            other => other.to_string(),
        };
        let amount = rust_decimal::Decimal::from_str_exact(&text).ok().filter(|_| !text.contains('_'));
        amount.map(Self).ok_or("write an amount of at most 28 digits, such as \"47.50\"")
    }
}

/// An exact amount, such as "47.50". Input is a string or a number; output is a string.
#[Scalar]
impl ScalarType for Decimal {
    fn parse(value: Value) -> InputValueResult<Self> {
        Self::read(&value).map_err(InputValueError::custom)
    }

    fn to_value(&self) -> Value {
        self.0.to_string().into()
    }
}
