//! Who may buy from a sale.

use std::sync::Arc;

use chrono::serde::ts_microseconds_option;
use serde::{Deserialize, Serialize};

use crate::domain::{
    caller::Caller,
    clock::Time,
    input::{self, Checks},
    reason::Reason,
};

/// Restricts a sale to buyers whose token has a role. lua/lib/terms.lua reads its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    pub role: Arc<str>,
    /// When the restriction ends, and everybody may buy. `None` is never.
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

    /// Checks that the restriction outlasts `opens_at`, the first moment at which anybody can buy or enter the draw.
    /// The error is reported at `field`.
    pub fn check_against(&self, opens_at: Time, field: &str, checks: &mut Checks) {
        let advice = "The audience would restrict nobody. Let its `until` come after the sale opens, or clear it.";
        checks.require(self.until.is_none_or(|until| until > opens_at), field, Reason::AudienceRestrictsNobody, advice);
    }

    pub fn check(&self, path: &str, checks: &mut Checks) {
        checks.text(&format!("{path}.audience.role"), &self.role, input::PHRASE);
        checks.optional_time(&format!("{path}.audience.until"), self.until);
    }
}
