//! Checks input, and collects all that is wrong with it.

use super::{
    clock::{self, Time},
    error::{Error, Result, UserError, UserErrorCode},
    reason::Reason,
};

/// The most characters in each kind of text. The columns in migrations/ match.
pub const NAME: usize = 128;
pub const PHRASE: usize = 255;
pub const URL: usize = 1024;
pub const PARAGRAPHS: usize = 4096;

#[derive(Default)]
pub struct Checks(Vec<UserError>);

impl Checks {
    pub fn require(&mut self, holds: bool, field: &str, reason: Reason, message: impl Into<String>) {
        if !holds {
            self.0.push(UserErrorCode::Invalid.at(field, reason, message));
        }
    }

    pub fn text(&mut self, field: &str, text: &str, most_characters: usize) {
        self.require(!text.trim().is_empty(), field, Reason::Blank, "Must not be blank.");
        let fits = text.chars().count() <= most_characters;
        self.require(fits, field, Reason::TooLong, format!("Must be at most {most_characters} characters long."));
    }

    pub fn optional_text(&mut self, field: &str, text: Option<&str>, most_characters: usize) {
        if let Some(text) = text {
            self.text(field, text, most_characters);
        }
    }

    pub fn time(&mut self, field: &str, time: Time) {
        self.require(clock::storable(time) == time, field, Reason::OutOfRange, "Must lie in the years 1970 to 9999.");
    }

    pub fn optional_time(&mut self, field: &str, time: Option<Time>) {
        if let Some(time) = time {
            self.time(field, time);
        }
    }

    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::User(self.0)) }
    }
}

pub fn check_idempotency_key(key: Option<&str>) -> Result<()> {
    let mut checks = Checks::default();
    checks.optional_text("input.idempotencyKey", key, PHRASE);
    checks.finish()
}

/// Overwrites `value` if the caller sent a new one.
pub fn patch<T: Clone>(value: &mut T, new: &Option<T>) {
    if let Some(new) = new {
        value.clone_from(new);
    }
}
