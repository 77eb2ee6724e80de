//! Reads settings: the defaults, then a TOML file, then `FLASHGATE_` variables.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, anyhow, bail};
use config::{ConfigError, File, FileFormat, Map, Source, Value, ValueKind};

use super::Settings;

const DEFAULTS: &str = include_str!("defaults.toml");

type Texts = BTreeMap<String, String>;

pub fn defaults() -> anyhow::Result<Settings> {
    deserialize(&read_toml(DEFAULTS)?, "the defaults")
}

/// The settings, and a warning for each variable that names none.
pub fn load(file: Option<&Path>) -> anyhow::Result<(Settings, Vec<String>)> {
    let (mut texts, mut settings, mut warnings) = (read_toml(DEFAULTS)?, defaults()?, Vec::new());
    if let Some(file) = file {
        let given = std::fs::read_to_string(file).map_err(Into::into).and_then(|text| read_toml(&text));
        let (file, names) = (file.display().to_string(), Vec::from_iter(texts.keys().cloned()).join(", "));
        for (name, text) in given.with_context(|| format!("cannot read {file}"))? {
            let unknown = || format!("{name:?} in {file} is no setting. The settings are: {names}");
            *texts.get_mut(&name).with_context(unknown)? = text;
        }
        settings = deserialize(&texts, &file)?;
    }
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        let Some(name) = variable.strip_prefix("FLASHGATE_").map(str::to_lowercase) else { continue };
        let Some(text) = texts.get_mut(&name) else {
            warnings.push(format!("{variable} names no setting, and is ignored"));
            continue;
        };
        *text = value.into_string().map_err(|_| anyhow!("{variable} is not UTF-8"))?;
        settings = deserialize(&texts, &variable)?;
    }
    settings.check()?;
    Ok((settings, warnings))
}

/// It runs after each source, so an error is that of `origin`.
fn deserialize(texts: &Texts, origin: &str) -> anyhow::Result<Settings> {
    Value::from(Map::from_iter(texts.clone())).try_deserialize().map_err(|error| match error {
        ConfigError::At { error, key: Some(name), .. } => anyhow!("{name} in {origin} must be {error}"),
        other => other.into(),
    })
}

fn read_toml(toml: &str) -> anyhow::Result<Texts> {
    let text = |(name, value)| Ok((as_text(value).with_context(|| format!("{name} must not be a table"))?, name));
    match File::from_str(toml, FileFormat::Toml).collect() {
        Ok(values) => values.into_iter().map(|it| text(it).map(|(text, name)| (name, text))).collect(),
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
