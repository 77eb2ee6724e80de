//! Reads settings: the defaults, then a TOML file, then `FLASHGATE_` variables.

use std::{collections::BTreeMap, io::Read, path::Path};

use anyhow::{Context, anyhow, bail, ensure};
use config::{ConfigError, File, FileFormat, Map, Source, Value, ValueKind};

use super::Settings;

const DEFAULTS: &str = include_str!("defaults.toml");
/// The settings that can also be read from a file. For example, `jwt_secret_file` names the file that holds
/// `jwt_secret`.
const SECRETS: [&str; 6] = ["database_url", "redis_url", "jwt_secret", "jwks_url", "webhook_url", "webhook_secret"];
const LARGEST_SECRET_FILE: u64 = 1 << 16;

/// Settings by name, before they are parsed. Each value is a text, or a list of texts.
type Texts = BTreeMap<String, Value>;

pub fn defaults() -> anyhow::Result<Settings> {
    deserialize(&read_toml(DEFAULTS)?, "the defaults")
}

/// Reads and checks the settings. Also returns a warning for each `FLASHGATE_` variable that names no setting.
pub fn load(file: Option<&Path>) -> anyhow::Result<(Settings, Vec<String>)> {
    let (mut texts, mut settings, mut warnings) = (read_toml(DEFAULTS)?, defaults()?, Vec::new());
    if let Some(file) = file {
        let given = std::fs::read_to_string(file).map_err(Into::into).and_then(|text| read_toml(&text));
        let (file, names) = (file.display().to_string(), Vec::from_iter(texts.keys().cloned()).join(", "));
        let given = given.with_context(|| format!("cannot read {file}"))?;
        for (name, text) in with_files_read(given)?.into_iter().map(|(name, text, _)| (name, text)) {
            let unknown = || format!("{name:?} in {file} is no setting. The settings are: {names}");
            *texts.get_mut(&name).with_context(unknown)? = text;
        }
        settings = deserialize(&texts, &file)?;
    }
    for (name, text, given_as) in with_files_read(read_variables()?)? {
        let variable = format!("FLASHGATE_{}", given_as.to_uppercase());
        let Some(known) = texts.get_mut(&name) else {
            warnings.push(format!("{variable} names no setting, and is ignored"));
            continue;
        };
        *known = text;
        settings = deserialize(&texts, &variable)?;
    }
    settings.check()?;
    Ok((settings, warnings))
}

fn read_variables() -> anyhow::Result<Texts> {
    let mut texts = Texts::new();
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        let Some(name) = variable.strip_prefix("FLASHGATE_").map(str::to_lowercase) else { continue };
        let text = value.into_string().map_err(|_| anyhow!("{variable} is not UTF-8"))?;
        if !is_from_kubernetes(&name, &text) {
            texts.insert(name, text.into());
        }
    }
    Ok(texts)
}

/// Whether Kubernetes set this variable, so that it is no setting. For a Service called `flashgate` or `flashgate-api`,
/// every pod gets variables such as `FLASHGATE_SERVICE_HOST`, `FLASHGATE_PORT=tcp://…` and
/// `FLASHGATE_API_PORT_80_TCP_ADDR`.
fn is_from_kubernetes(name: &str, text: &str) -> bool {
    ["service_host", "service_port", "_tcp", "_udp"].iter().any(|part| name.contains(part))
        || (name.ends_with("port") && (text.starts_with("tcp://") || text.starts_with("udp://")))
}

/// Reads the files that `_file` settings name. Returns each setting's name, its value, and the name under which it was
/// given, such as `jwt_secret_file`.
fn with_files_read(mut given: Texts) -> anyhow::Result<Vec<(String, Value, String)>> {
    let mut from_files = Vec::new();
    for name in SECRETS {
        let given_as = format!("{name}_file");
        let Some(path) = given.remove(&given_as).map(|it| it.to_string()).filter(|it| !it.is_empty()) else { continue };
        ensure!(given.remove(name).is_none_or(|it| it.to_string().is_empty()), "give {name} or {given_as}, not both");
        // The path is not quoted, since it may be the secret itself under the wrong name.
        let text = read_secret_file(path.trim()).with_context(|| format!("cannot read {given_as}"))?;
        from_files.push((name.into(), text, given_as));
    }
    Ok(given.into_iter().map(|(name, text)| (name.clone(), text, name)).chain(from_files).collect())
}

/// Reads a file with one secret on each line. Several lines make a list.
fn read_secret_file(path: &str) -> anyhow::Result<Value> {
    let mut text = String::new();
    let bytes = std::fs::File::open(path)?.take(LARGEST_SECRET_FILE).read_to_string(&mut text)?;
    ensure!((bytes as u64) < LARGEST_SECRET_FILE, "it is too large for a secret");
    match Vec::from_iter(text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty()))[..] {
        [] => bail!("it is empty"),
        [line] => Ok(line.into()),
        ref lines => Ok(lines.to_vec().into()),
    }
}

/// Parses the settings. It is called after each source has been applied, so an error can blame `origin`, the latest
/// source.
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

/// Turns a TOML number or boolean into the text that a variable would hold, so that the file and the variables are read
/// by the same rules. `None` for a table.
fn as_text(value: Value) -> Option<Value> {
    let text = |value: Value| value.into_string().ok().map(Value::from);
    match value.kind {
        ValueKind::Array(items) => items.into_iter().map(text).collect::<Option<Vec<_>>>().map(Value::from),
        _ => text(value),
    }
}
