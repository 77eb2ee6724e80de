//! Reads each kind of setting from its text. An error says what was expected, and never quotes the text, which
//! may be a secret under the wrong name.

use std::net::{IpAddr, SocketAddr};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit};
use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de::Error};
use sha2::Sha256;
use url::Url;

use super::Secret;

const ADDRESS: &str = "an IP address and a port, such as 127.0.0.1:8080";
/// The shortest key for signing webhooks, as the Standard Webhooks specification asks.
const SHORTEST_KEY_BYTES: usize = 24;

/// A setting as it was written. Only a TOML array, or a file of several lines, is `Many`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Given {
    One(String),
    Many(Vec<String>),
}

fn one<'a, D: Deserializer<'a>>(from: D) -> Result<String, D::Error> {
    match Given::deserialize(from)? {
        Given::One(text) => Ok(text),
        Given::Many(_) => Err(D::Error::custom("one value, and not a list")),
    }
}

/// The items as they were written, without the empty ones.
fn items<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<String>, D::Error> {
    let items = match Given::deserialize(from)? {
        Given::One(text) => vec![text],
        Given::Many(items) => items,
    };
    Ok(items.into_iter().filter(|item| !item.is_empty()).collect())
}

fn split(text: &str) -> impl Iterator<Item = String> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into)
}

fn parsed<'a, D: Deserializer<'a>, T>(
    from: D,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<T, D::Error> {
    parse(&trimmed(from)?).ok_or_else(|| D::Error::custom(expected))
}

pub fn trimmed<'a, D: Deserializer<'a>>(from: D) -> Result<String, D::Error> {
    Ok(one(from)?.trim().into())
}

pub fn optional<'a, D: Deserializer<'a>, T: From<String>>(from: D) -> Result<Option<T>, D::Error> {
    Ok(Some(trimmed(from)?).filter(|text| !text.is_empty()).map(T::from))
}

/// Reads an optional secret. It is not trimmed, since spaces may be part of it.
pub fn secret<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Secret>, D::Error> {
    Ok(Some(one(from)?).filter(|text| !text.is_empty()).map(Secret))
}

/// Reads one or more secrets. A single text is always one secret, since commas may be part of it.
pub fn secrets<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Secret>, D::Error> {
    Ok(items(from)?.into_iter().map(Secret).collect())
}

/// Reads a list of audiences. An audience may itself hold a comma, so `a,b` counts as `a`, as `b` and as `a,b`.
pub fn audiences<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<String>, D::Error> {
    let readings = |item: &String| Vec::from_iter(split(item).chain(item.contains(',').then(|| item.trim().into())));
    Ok(items(from)?.iter().flat_map(readings).collect())
}

pub fn secret_url<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Secret<Url>>, D::Error> {
    let url = |text: &str| Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(Secret);
    parsed(from, "a URL that begins with https:// or http://", |text| {
        if text.is_empty() { Some(None) } else { url(text).map(Some) }
    })
}

pub fn signing_keys<'a, D: Deserializer<'a>>(from: D) -> Result<Secret<Vec<Hmac<Sha256>>>, D::Error> {
    let key = |text: &str| {
        let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_start_matches("whsec_").trim_end_matches('=')).ok()?;
        Hmac::new_from_slice(&bytes).ok().filter(|_| bytes.len() >= SHORTEST_KEY_BYTES)
    };
    let expected = format!(
        "one or more of whsec_ and {SHORTEST_KEY_BYTES} or more bytes in base64, such as `openssl rand -base64 32` gives"
    );
    let keys: Option<_> = list(from)?.iter().flat_map(|item| item.split_whitespace()).map(key).collect();
    keys.map(Secret).ok_or_else(|| D::Error::custom(expected))
}

pub fn within<'a, const LEAST: u64, const MOST: u64, D: Deserializer<'a>, T: TryFrom<u64>>(
    from: D,
) -> Result<T, D::Error> {
    let number = |text: &str| text.parse().ok().filter(|number| (LEAST..=MOST).contains(number))?.try_into().ok();
    parsed(from, &format!("a whole number from {LEAST} to {MOST}"), number)
}

pub fn choice<'a, D: Deserializer<'a>, T: std::str::FromStr + strum::VariantNames>(from: D) -> Result<T, D::Error> {
    parsed(from, &format!("one of: {}", T::VARIANTS.join(", ")), |text| text.parse().ok())
}

pub fn choices<'a, D: Deserializer<'a>, T: std::str::FromStr + strum::VariantNames>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let choices: Result<_, _> = list(from)?.iter().map(|text| text.parse()).collect();
    choices.map_err(|_| D::Error::custom(format!("a list of: {}", T::VARIANTS.join(", "))))
}

pub fn switch<'a, D: Deserializer<'a>>(from: D) -> Result<bool, D::Error> {
    parsed(from, "one of: on, off, true, false", |text| match &*text.to_lowercase() {
        "on" | "true" => Some(true),
        "off" | "false" => Some(false),
        _ => None,
    })
}

pub fn address<'a, D: Deserializer<'a>>(from: D) -> Result<SocketAddr, D::Error> {
    parsed(from, ADDRESS, |text| text.parse().ok())
}

pub fn optional_address<'a, D: Deserializer<'a>>(from: D) -> Result<Option<SocketAddr>, D::Error> {
    parsed(from, ADDRESS, |text| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) })
}

pub fn list<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(items(from)?.iter().flat_map(|item| split(item)).collect())
}

pub fn networks<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<IpNet>, D::Error> {
    let read = |text: &String| match text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
        Ok(network) => Some(vec![network]),
        Err(_) => text.eq_ignore_ascii_case("private").then(|| super::PRIVATE_NETWORKS.clone()),
    };
    let networks: Option<Vec<_>> = list(from)?.iter().map(read).collect();
    let expected = "a list of IP addresses or networks, such as 10.0.0.0/8, or the word private";
    Ok(networks.ok_or_else(|| D::Error::custom(expected))?.concat())
}
