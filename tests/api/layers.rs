//! The parts of src import only what docs/architecture.md allows.

use std::{collections::BTreeSet, fs, path::Path};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const STORES: [&str; 7] = ["redis", "mysql", "gate", "ledger", "catalogue", "cache", "queue"];
const DRIVERS: [&str; 7] = ["async_graphql", "diesel", "diesel_async", "fred", "mysql_async", "poem", "reqwest"];

/// The text of every file at or below `path`.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap_or_default(),
    }
}

/// The first word of each path that follows `crate::`, also within braces.
fn imports(source: &str) -> BTreeSet<&str> {
    fn word(text: &str) -> &str {
        text.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
    }
    let mut found = BTreeSet::new();
    for rest in source.split("crate::").skip(1) {
        found.insert(word(rest));
        let mut depth = 0;
        for (at, letter) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => drop(found.insert(word(&rest[at + 1..]))),
                _ => {}
            }
        }
    }
    found
}

#[test]
fn each_part_imports_only_from_the_rows_above_it() {
    let manual = fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let table = manual.split("## The parts").nth(1).unwrap().split("\n## ").next().unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split("`, `"))));

    let src = Path::new(ROOT).join("src");
    let stem = |entry: fs::DirEntry| entry.path().file_stem().unwrap().to_str().unwrap().to_owned();
    let mut parts = BTreeSet::from_iter(fs::read_dir(&src).unwrap().map(|entry| stem(entry.unwrap())));
    parts.retain(|part| part != "lib" && part != "main");
    assert_eq!(parts, rows.concat().into_iter().map(str::to_owned).collect(), "the table must name every part");

    for (row, part) in rows.iter().enumerate().flat_map(|(row, parts)| parts.iter().map(move |part| (row, *part))) {
        let text = source(&src.join(part)) + &source(&src.join(format!("{part}.rs")));
        let used = Vec::from_iter(imports(&text).into_iter().filter(|it| parts.contains(*it) && *it != part));
        for other in &used {
            assert!(rows[..row].concat().contains(other), "{part} imports {other}, which is not above it");
            assert!(
                !(["graphql", "http"].contains(&part) && STORES.contains(other)),
                "{part} imports the store {other}"
            );
        }
        assert!(part != "services" || used.contains(&"ledger"), "the imports were not read");
    }
}

#[test]
fn the_domain_imports_no_driver() {
    let text = source(&Path::new(ROOT).join("src/domain"));
    assert!(text.contains("pub struct Order"));
    assert_eq!(DRIVERS.into_iter().find(|driver| text.contains(&format!("{driver}::"))), None);
}
