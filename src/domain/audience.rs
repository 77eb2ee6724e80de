//! Who may buy from a sale.

use std::sync::Arc;

use chrono::serde::ts_microseconds_option;
use serde::{Deserialize, Serialize};

use super::{
    caller::Caller,
    clock::Time,
    input::{self, Checks},
};

/// lua/gate/admit.lua reads its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    pub role: Arc<str>,
    /// From then on everybody may.
    #[serde(default, with = "ts_microseconds_option", skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl Audience {
    pub fn new(role: &str, until: Option<Time>) -> Self {
        Self { role: role.trim().into(), until }
    }

    pub fn admits(&self, caller: &Caller, now: Time) -> bool {
        caller.has_role(&self.role) || self.until.is_some_and(|until| until <= now)
    }

    pub fn check(&self, path: &str, checks: &mut Checks) {
        checks.text(&format!("{path}.audience.role"), &self.role, input::PHRASE);
        checks.optional_time(&format!("{path}.audience.until"), self.until);
    }
}
