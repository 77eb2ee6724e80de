use std::{env, fs, path::Path, process::Command};

const WEB_SOURCES: [&str; 10] = [
    "web/.npmrc",
    "web/codegen.ts",
    "web/console.html",
    "web/package.json",
    "web/package-lock.json",
    "web/playground.html",
    "web/public",
    "web/src",
    "web/tsconfig.json",
    "web/vite.config.ts",
];

// Cargo cannot see the folders that the embedding macros read.
fn main() {
    println!("cargo::rerun-if-changed=migrations");
    // Cargo names a profile of our own nowhere else.
    let is_quick = env::var("OUT_DIR").is_ok_and(|folder| folder.contains("/quick/build/"));
    println!("cargo::rustc-env=BUILD_PROFILE={}", if is_quick { "quick" } else { "release" });
    if cfg!(feature = "console") {
        WEB_SOURCES.iter().chain(&["schema.graphql"]).for_each(|path| println!("cargo::rerun-if-changed={path}"));
        if let Err(error) = build_pages() {
            println!("cargo::error=cannot build the console, which needs Node.js 20.19 or later: {error}");
        }
    // A debug build reads web/dist as it runs. A missing path would rebuild every time, so then we watch its parent.
    } else if env::var("PROFILE").is_ok_and(|profile| profile == "release")
        && let Some(folder) = ["web/dist", "web"].into_iter().find(|folder| Path::new(folder).exists())
    {
        println!("cargo::rerun-if-changed={folder}");
    }
}

/// In a copy, since a build must not write to its sources.
fn build_pages() -> Result<(), Box<dyn std::error::Error>> {
    let web = Path::new(&env::var("OUT_DIR")?).join("web");
    fs::remove_dir_all(&web).ok();
    fs::create_dir(&web)?;
    fs::copy("schema.graphql", web.with_file_name("schema.graphql"))?;
    for command in [
        Command::new("cp").arg("-R").args(WEB_SOURCES).arg(&web),
        Command::new("npm").args(["ci", "--include=dev", "--no-audit", "--no-fund"]).current_dir(&web),
        Command::new("npm").args(["run", "build"]).current_dir(&web),
    ] {
        if !command.status()?.success() {
            return Err(format!("{command:?} failed").into());
        }
    }
    Ok(())
}
