//! Reads settings: the defaults, then a TOML file, then `FLASHGATE_` variables.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail};
use config::{File, FileFormat, Source, Value, ValueKind};
use ipnet::IpNet;

use super::Settings;

/// The settings, and a warning for each variable that names none.
pub fn load(file: Option<&Path>) -> anyhow::Result<(Settings, Vec<String>)> {
    let (mut settings, mut warnings) = (Settings::default(), Vec::new());
    // Errors never quote a value, since it may be a secret under the wrong name.
    let mut set = |name: &str, text: &str, origin: &str| {
        settings.set(name, text).map_err(|expected| anyhow!("{name} in {origin} must be {expected}"))
    };
    if let Some(file) = file {
        for (name, value) in read_file(file).with_context(|| format!("cannot read {}", file.display()))? {
            if !Settings::NAMES.contains(&name.as_str()) {
                bail!("{name:?} in {} is no setting. The settings are: {}", file.display(), Settings::NAMES.join(", "));
            }
            let text = as_text(value).with_context(|| format!("{name} in {} must not be a table", file.display()))?;
            set(&name, &text, &file.display().to_string())?;
        }
    }
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        let Some(name) = variable.strip_prefix("FLASHGATE_").map(str::to_lowercase) else { continue };
        match Settings::NAMES.contains(&name.as_str()) {
            true => set(&name, value.to_str().with_context(|| format!("{variable} is not UTF-8"))?, &variable)?,
            false => warnings.push(format!("{variable} names no setting, and is ignored")),
        }
    }
    settings.check()?;
    Ok((settings, warnings))
}

fn read_file(file: &Path) -> anyhow::Result<BTreeMap<String, Value>> {
    match File::from_str(&std::fs::read_to_string(file)?, FileFormat::Toml).collect() {
        Ok(values) => Ok(values.into_iter().collect()),
        Err(error) => {
            // The parser quotes the line at fault, behind a bar. That line may hold a secret.
            let message = error.to_string();
            bail!("{}", message.lines().filter(|line| !line.contains(" |")).collect::<Vec<_>>().join(": "))
        }
    }
}

/// A file's value as a variable would spell it, so that both are read by the same rules.
fn as_text(value: Value) -> Option<String> {
    match value.kind {
        ValueKind::Array(items) => Some(items.into_iter().map(as_text).collect::<Option<Vec<_>>>()?.join(",")),
        _ => value.into_string().ok(),
    }
}

pub trait Setting: Sized {
    /// An error says what was expected.
    fn parse(text: &str) -> Result<Self, String>;
}

macro_rules! parsed_settings {
    ($($type:ty => $expected:literal),*) => {$(
        impl Setting for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.trim().parse().map_err(|_| $expected.into())
            }
        }
    )*};
}

parsed_settings! {
    u32 => "a whole number", u64 => "a whole number", usize => "a whole number", String => "text", PathBuf => "a path",
    SocketAddr => "an IP address and a port, such as 127.0.0.1:8080"
}

impl Setting for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "on" | "true" => Ok(true),
            "off" | "false" => Ok(false),
            _ => Err("one of: on, off, true, false".into()),
        }
    }
}

impl Setting for IpNet {
    fn parse(text: &str) -> Result<Self, String> {
        let address = |_| text.parse::<IpAddr>().map(Self::from);
        text.parse().or_else(address).map_err(|_| "a list of IP addresses or networks, such as 10.0.0.0/8".into())
    }
}

/// Empty text unsets it.
impl<T: Setting> Setting for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }
}

#[derive(Clone)]
pub struct List<T>(pub Vec<T>);

impl<T: Setting> Setting for List<T> {
    fn parse(text: &str) -> Result<Self, String> {
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(T::parse).collect::<Result<_, _>>().map(Self)
    }
}

/// Has neither `Debug` nor `Display`, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Secret(pub String);

impl Setting for Secret {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self(text.into()))
    }
}

/// Declares settings that take one of a few words, in any letter case.
macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        pub enum $name {
            $($choice),*
        }

        impl Setting for $name {
            fn parse(text: &str) -> Result<Self, String> {
                let choices = <Self as strum::VariantNames>::VARIANTS;
                text.trim().parse().map_err(|_| format!("one of: {}", choices.join(", ")))
            }
        }
    )*};
}
pub(super) use choices;
