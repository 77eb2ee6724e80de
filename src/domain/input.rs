//! Validates input, and collects every error in it, so that a form can show them all at once.

use std::ops::RangeInclusive;

use url::Url;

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
/// The most pictures of one shop or voucher.
pub const MOST_IMAGES: usize = 20;

/// The errors found so far in one input. `finish` fails with all of them, if there are any.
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
        if text.chars().count() > most_characters {
            let message = format!("Must be at most {most_characters} characters long.");
            self.exceeds(field, Reason::TooLong, message, (None, Some(most_characters as i64)));
        }
    }

    /// Checks the length of a list. `items` names what it holds, such as "waves".
    pub fn list(&mut self, field: &str, length: usize, most: usize, items: &str) {
        if length > most {
            self.exceeds(
                field,
                Reason::TooMany,
                format!("Must hold at most {most} {items}."),
                (None, Some(most as i64)),
            );
        }
    }

    pub fn within(&mut self, field: &str, value: impl Into<f64>, range: RangeInclusive<impl Into<f64>>) {
        let (least, most) = range.into_inner();
        let (least, most) = (least.into(), most.into());
        if !(least..=most).contains(&value.into()) {
            let bounds = (Some(least as i64), Some(most as i64));
            self.exceeds(field, Reason::OutOfRange, format!("Must be from {least} to {most}."), bounds);
        }
    }

    pub fn at_least(&mut self, field: &str, value: i32, least: i32) {
        if value < least {
            self.exceeds(field, Reason::OutOfRange, format!("Must be at least {least}."), (Some(least.into()), None));
        }
    }

    /// Adds the error for a value outside its bounds. The error carries the bounds as numbers, so that a page can name
    /// them in its own language.
    pub fn exceeds(&mut self, field: &str, reason: Reason, message: String, (least, most): (Option<i64>, Option<i64>)) {
        self.0.push(UserError { least, most, ..UserErrorCode::Invalid.at(field, reason, message) });
    }

    /// Checks the addresses of pictures. Addresses in `stored` are not checked again, since earlier releases accepted
    /// any text.
    pub fn images(&mut self, images: &[String], stored: &[String]) {
        self.list("input.images", images.len(), MOST_IMAGES, "images");
        for (index, image) in images.iter().enumerate().take(MOST_IMAGES).filter(|(_, it)| !stored.contains(it)) {
            self.image(&format!("input.images.{index}"), image);
        }
    }

    /// Checks that a picture's address is an http or https URL, or a path. A page puts the address into its markup, so
    /// a scheme such as `javascript:` must never be stored.
    pub fn image(&mut self, field: &str, address: &str) {
        self.text(field, address, URL);
        let on_a_page = Url::parse("https://shop.example/").and_then(|page| page.join(address));
        let is_address = on_a_page.is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
            && !address.contains(|it: char| it.is_whitespace() || it.is_control());
        let advice = "Must be an http or https address, or a path, without spaces.";
        self.require(is_address || address.trim().is_empty(), field, Reason::NotAnAddress, advice);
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
