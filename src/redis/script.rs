//! Lua scripts, embedded from lua/.

use fred::types::Value;

/// A script's text, and the SHA-1 by which EVALSHA calls it.
pub struct Script {
    pub source: &'static str,
    pub sha: String,
}

impl Script {
    pub fn new(source: &'static str) -> Self {
        Self { source, sha: fred::util::sha1_hash(source) }
    }
}

/// Concatenates files from lua/ into one script, so a later file can use the locals of an earlier one. The first word
/// says what the script does when Redis is out of memory:
///
/// - `grows`: it is refused before it starts.
/// - `drains`: it still runs, and may write.
/// - `reads`: it still runs, and may not write.
/// - `asks`: it declares no flags, so it starts on any server, and can catch the refusal of a write.
macro_rules! script {
    (grows, $($file:literal),+) => { script!(@"#!lua\n", $($file),+) };
    (drains, $($file:literal),+) => { script!(@"#!lua flags=allow-oom\n", $($file),+) };
    (reads, $($file:literal),+) => { script!(@"#!lua flags=no-writes\n", $($file),+) };
    (asks, $($file:literal),+) => { script!(@"", $($file),+) };
    (@$header:literal, $($file:literal),+) => {{
        use $crate::redis::script::Script;
        static SCRIPT: std::sync::LazyLock<Script> = std::sync::LazyLock::new(|| {
            Script::new(concat!($header, $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/lua/", $file))),+))
        });
        &*SCRIPT
    }};
}
pub(crate) use script;

/// A script's or command's arguments, of mixed types.
macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$(fred::types::Value::from($value.to_string())),*] };
}
pub(crate) use args;

pub type Args = Vec<Value>;

/// The most items given to one script: Lua's `unpack` fails near 8,000 values, and Redis serves
/// nobody else meanwhile.
pub const MOST_ITEMS: usize = 1000;
