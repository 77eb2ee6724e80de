// Cargo cannot see the folders that the embedding macros read.
fn main() {
    println!("cargo::rerun-if-changed=migrations");
    // A debug build reads web/dist as it runs. A missing path would rebuild every time, so then we watch its parent.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release")
        && let Some(folder) = ["web/dist", "web"].into_iter().find(|folder| std::path::Path::new(folder).exists())
    {
        println!("cargo::rerun-if-changed={folder}");
    }
}
