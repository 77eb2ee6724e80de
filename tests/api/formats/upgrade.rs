//! The step from a released format to the present one.

use super::{fixture::Fixture, opens_on};
use crate::support::{proxy::Trap, *};

async fn on_format(format: u32) -> (Site, Fixture) {
    let (site, fixture) = (Site::empty().await, Fixture::released(format));
    fixture.load_mysql(&site).await;
    (site, fixture)
}

#[tokio::test]
async fn nothing_is_migrated_beside_an_earlier_release() {
    let (site, _) = on_format(2).await;
    let (lock, before) = (format!("{}:lock:mode", site.prefix), site.count("__diesel_schema_migrations").await);
    // As a process of format 2 holds it. That one starts only if it finds its own mode there, or none.
    site.redis::<()>(&["HSET", &lock, "mode", "queued", "since", "1"]).await;
    let (served, migrated) = tokio::join!(site.refusal(&[]), site.run(&["migrate"], &[]));
    assert!([served, complaint(&migrated)].iter().all(|said| said.contains("another format is running")));
    assert_eq!(site.count("__diesel_schema_migrations").await, before);

    site.redis::<()>(&["DEL", &lock]).await;
    let _server = site.serve(&[]).await;
    assert_eq!(site.redis::<String>(&["HGET", &lock, "mode"]).await, "queued, format 4");
}

#[tokio::test]
async fn a_later_release_s_database_is_refused() {
    let site = Site::empty().await;
    stdout(&site.run(&["migrate"], &[]).await);
    site.execute("INSERT INTO __diesel_schema_migrations (version) VALUES ('20990101000000')").await;
    for said in [site.refusal(&[]).await, complaint(&site.run(&["migrate"], &[]).await)] {
        assert!(said.contains("20990101000000") && said.contains("does not know"), "{said}");
    }
}

/// To MySQL, a cut link is the same as a killed process.
#[tokio::test]
async fn heavy_it_survives_a_crash_in_every_migration() {
    let fresh = Site::empty().await;
    stdout(&fresh.run(&["migrate"], &[]).await);
    let versions = "SELECT version FROM __diesel_schema_migrations ORDER BY version";
    for format in [1, 2, 3] {
        let (site, fixture) = on_format(format).await;
        let ((_, mysql), applied) = (site.proxies().await, site.sql::<String>(versions).await);
        for version in &fresh.sql::<String>(versions).await[applied.len()..] {
            // Its work is done, but not recorded.
            mysql.trap(version, Trap::CutRequest);
            assert!(
                complaint(&site.run(&["migrate"], &[("database_url", &mysql.url)]).await).contains("cannot migrate")
            );
        }
        opens_on(&site, &fixture).await;
    }
}
