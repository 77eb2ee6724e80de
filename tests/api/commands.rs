//! The commands, and the settings that they read.

use std::os::unix::fs::PermissionsExt;

use flashgate::local::{Process, free_port};

use crate::support::*;

#[tokio::test]
async fn the_committed_schema_is_current() {
    let printed = stdout(&Site::empty().await.run(&["schema"], &[("database_url", ""), ("redis_url", "")]).await);
    assert!(printed == include_str!("../../schema.graphql"), "run `cargo run -- schema > schema.graphql`");
}

#[tokio::test]
async fn every_setting_is_documented() {
    let (site, file) = (Site::empty().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "colour = 1").unwrap();
    let complaint = complaint(&site.run(&["--config", file.path().to_str().unwrap(), "schema"], &[]).await);
    let (named, settings) = complaint.trim().split_once("The settings are: ").unwrap();
    assert!(named.contains("colour"));
    for setting in settings.split(", ") {
        assert!(include_str!("../../docs/configuration.md").contains(&format!("| `{setting}` |")), "{setting}");
    }
}

#[tokio::test]
async fn a_wrong_setting_stops_start_up_and_says_why() {
    let site = Site::empty().await;
    for (settings, message) in [
        (
            &[("queue", "kafka")][..],
            "queue in FLASHGATE_QUEUE must be one of: stream-group, stream, list, pubsub, memory",
        ),
        (&[("queue", "memory"), ("role", "api")], "queue \"memory\" needs role \"all\""),
        (&[("admit_batch_size", "0")], "must be a whole number from 1 to 1000"),
        (&[("listen", "8080")], "must be an IP address and a port"),
        (&[("cors_origins", "https://shop.example/")], "write an origin like"),
        (&[("jwt_secret", "")], "jwt_secret is not set"),
        (&[("jwt_secret", "hunter2")], "at least 32 bytes"),
    ] {
        let complaint = complaint(&site.run(&["serve"], settings).await);
        assert!(complaint.contains(message) && !complaint.contains("hunter2"), "{complaint}");
    }
    let unknown = site.run(&["schema"], &[("colour", "red")]).await;
    assert!(unknown.status.success() && String::from_utf8_lossy(&unknown.stderr).contains("FLASHGATE_COLOUR"));
}

#[tokio::test]
async fn a_settings_file_reads_the_same_as_editors_save_it() {
    let (site, file) = (Site::empty().await, tempfile::NamedTempFile::new().unwrap());
    let with_file = async |content: &[u8], settings: &[(&str, &str)]| {
        std::fs::write(&file, content).unwrap();
        site.run(&["schema", "--config", file.path().to_str().unwrap()], settings).await
    };
    // The file is read right exactly when this pair is refused, and a variable can mend it.
    let plain = "queue = \"memory\"\nrole = \"api\"\nplayground = false\ntrusted_proxies = [\"10.0.0.0/8\", \"::1\"]\n";
    for content in [
        plain.into(),
        format!("\u{feff}{plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace("memory", "Memory").replace("api", "API"),
    ] {
        assert!(complaint(&with_file(content.as_bytes(), &[]).await).contains("needs role"), "{content:?}");
        stdout(&with_file(content.as_bytes(), &[("role", "all")]).await);
    }
    for (content, cause) in [
        (&b"\n\njwt_secret = hunter2"[..], "line 3"),
        (b"\xff\xfeq\0", "UTF-8"),
        (b"[queue]\nkind = 1", "must not be a table"),
    ] {
        let complaint = complaint(&with_file(content, &[]).await);
        assert!(complaint.contains(cause) && !complaint.contains("hunter2"), "{complaint}");
    }
}

#[tokio::test]
async fn an_unreachable_server_is_named_without_its_password() {
    let site = Site::empty().await.with("listen", "127.0.0.1:0");
    let port = free_port().unwrap();
    for (setting, url, message) in [
        ("redis_url", format!("redis://:hunter2@127.0.0.1:{port}"), format!("cannot reach Redis at 127.0.0.1:{port}")),
        (
            "database_url",
            format!("mysql://me:hunter2@127.0.0.1:{port}/db"),
            format!("cannot reach MySQL at 127.0.0.1:{port}"),
        ),
        ("database_url", site.database_url.replace("root@", "root:hunter2@"), "Access denied".into()),
        ("redis_url", "redis://:hunter2@[".into(), "redis_url is not".into()),
        ("database_url", "postgres://me:hunter2@127.0.0.1/db".into(), "database_url is not".into()),
        ("database_url", "mysql://me:hunter2@127.0.0.1/db?ssl-mode=REQUIRED".into(), "write ?require_ssl=true".into()),
    ] {
        let complaint = complaint(&site.run(&["serve"], &[(setting, &url)]).await);
        assert!(complaint.contains(&message) && !complaint.contains("hunter2"), "{complaint}");
    }
}

#[tokio::test]
async fn a_password_that_needs_escaping_gets_the_remedy_and_stays_secret() {
    let site = Site::empty().await;
    for password in
        ["hunter2/4711", "4711/hunter2", "/hunter2", "4711?hunter2", "4711#hunter2", "x@127.0.0.1:4711/hunter2"]
    {
        for (setting, scheme) in [("database_url", "mysql"), ("redis_url", "redis")] {
            let refusal = site.refusal(&[(setting, &format!("{scheme}://localhost:{password}@127.0.0.1:1/0"))]).await;
            assert!(refusal.contains(setting) && refusal.contains("write / as %2F"), "{refusal}");
            assert!(!refusal.contains("hunter2") && !refusal.contains("4711"), "{refusal}");
        }
    }
}

#[tokio::test]
async fn migrations_run_once_among_many() {
    let site = Site::empty().await.with("auto_migrate", "false");
    assert!(complaint(&site.run(&["serve"], &[("listen", "127.0.0.1:0")]).await).contains("run `flashgate migrate`"));

    let runs = futures_util::future::join_all((0..4).map(|_| site.run(&["migrate"], &[]))).await;
    assert_eq!(runs.iter().filter(|run| !stdout(run).contains("applied: 0")).count(), 1);
    let (server, token) = (site.serve(&[]).await, stdout(&site.run(&["token", "ann", "--role", "admin"], &[]).await));
    assert_eq!(server.with_token(Some(token.trim().into())).shop(json!({})).await, "1");
}

#[tokio::test]
async fn no_table_of_another_program_is_adopted() {
    let (ours, site) = (Site::empty().await, Site::empty().await);
    stdout(&ours.run(&["migrate"], &[]).await);
    for table in ours.sql::<String>("SHOW TABLES").await.iter().filter(|table| !table.starts_with("__")) {
        site.execute(&format!("CREATE TABLE {table} (id BIGINT PRIMARY KEY, name TEXT, status TEXT)")).await;
        let output = site.run(&["migrate"], &[]).await;
        assert_eq!(output.status.code(), Some(2), "{table}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("`{table}`")));
        assert_eq!(site.sql::<String>("SHOW TABLES").await, [table.as_str()]);
        site.execute(&format!("INSERT INTO {table} VALUES (1, '', ''); DROP TABLE {table}")).await;
    }
    site.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY)").await;
    assert!(site.refusal(&[]).await.contains("a database of its own"));
}

#[tokio::test]
async fn dev_keeps_its_data_and_stops_what_it_started() {
    let (folder, site) = (tempfile::tempdir().unwrap(), Site::empty().await);
    let (data, log) = (folder.path().join("my data"), folder.path().join("log"));
    let http = site.serve(&[]).await.http.clone();
    let mut first_token = None;
    for outcome in ["ACCEPTED", "ALREADY_ORDERED"] {
        let address = format!("127.0.0.1:{}", free_port().unwrap());
        let command = ["env", &format!("FLASHGATE_LISTEN={address}"), BINARY, "dev", "--data", data.to_str().unwrap()];
        let dev = Process::start(command.map(Into::into).into(), &log, "--buyers").await.unwrap();
        let session = async |host: &str| {
            http.get(format!("http://{address}/session.json"))
                .header("host", host)
                .send()
                .await
                .unwrap()
                .json::<Value>()
                .await
                .unwrap()
        };
        assert_eq!(session("elsewhere.example").await, json!({}));
        let session = session("localhost").await;
        let token = Some(first_token.get_or_insert(text(&session["buyerToken"])).clone());
        let buyer = Client { http: http.clone(), url: format!("http://{address}/graphql"), token };
        assert_eq!(buyer.outcome(&text(&session["voucherId"])).await, outcome);
        assert!(
            complaint(&site.run(&["dev", "--data", data.to_str().unwrap()], &[]).await)
                .contains("another `flashgate dev`")
        );

        let settings = std::fs::read_to_string(data.join("flashgate.toml")).unwrap();
        dev.signal(rustix::process::Signal::INT);
        let ports = Vec::from_iter(settings.split("127.0.0.1:").skip(1).flat_map(|rest| rest.split(['"', '/']).next()));
        assert_eq!(ports.len(), 3);
        for port in ports {
            until("its servers stop", async || {
                tokio::net::TcpStream::connect(format!("127.0.0.1:{port}")).await.is_err()
            })
            .await;
        }
    }
}

#[tokio::test]
async fn dev_passes_on_all_that_a_broken_installer_says() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["mariadbd", "mariadb-install-db"] {
        let program = folder.path().join(name);
        std::fs::write(&program, "#!/bin/sh\necho a file is missing; echo giving up >&2; exit 1").unwrap();
        std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut dev = tokio::process::Command::new(BINARY);
    dev.args(["dev", "--data"]).arg(folder.path().join("data")).env("FLASHGATE_LISTEN", "127.0.0.1:0");
    dev.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()));
    let complaint = complaint(&dev.output().await.unwrap());
    assert!(complaint.contains("mariadb-install-db failed:\na file is missing\ngiving up"), "{complaint}");
}

#[tokio::test]
async fn after_a_restart_dev_uses_only_its_own_samples() {
    let (folder, site) = (tempfile::tempdir().unwrap(), Site::empty().await);
    let (data, log, http) = (folder.path().join("data"), folder.path().join("log"), site.serve(&[]).await.http.clone());
    let start = async || {
        let address = format!("127.0.0.1:{}", free_port().unwrap());
        let command = ["env", &format!("FLASHGATE_LISTEN={address}"), BINARY, "dev", "--data", data.to_str().unwrap()];
        let dev = Process::start(command.map(Into::into).into(), &log, "--line").await.unwrap();
        let session: Value =
            http.get(format!("http://{address}/session.json")).send().await.unwrap().json().await.unwrap();
        let token = Some(text(&session["adminToken"]));
        let ids = ["voucherId", "drawId"].map(|name| text(&session[name]));
        (dev, Client { http: http.clone(), url: format!("http://{address}/graphql"), token }, ids)
    };
    let stop = async |dev: Process| {
        dev.signal(rustix::process::Signal::INT);
        let is_free = || std::fs::File::open(data.join("lock")).unwrap().try_lock().is_ok();
        until("it has stopped", async || is_free()).await;
        std::fs::write(&log, "").unwrap();
    };

    let (dev, admin, [sale, draw]) = start().await;
    let samples = "{ vouchers { nodes { alsoAt { id } sale { perBuyer withheld } } } }";
    let samples = admin.ask(samples, json!({})).await["nodes"].take();
    assert_eq!(samples[0]["sale"]["withheld"], 120);
    assert_eq!(samples[1], json!({ "alsoAt": [{ "id": "3" }], "sale": { "perBuyer": 2, "withheld": 0 } }));
    let own = [admin.open_sale(5).await, admin.open_draw(5, json!({})).await];
    admin.change("Sale", &sale, json!({ "paused": true })).await;
    admin.change("Sale", &draw, json!({ "beginsAt": in_seconds(7210) })).await;
    stop(dev).await;

    let (dev, admin, [new_sale, same_draw]) = start().await;
    assert!(new_sale != sale && !own.contains(&new_sale) && same_draw == draw);
    assert!(
        std::fs::read_to_string(&log).unwrap().contains(&format!("Voucher {draw} is a draw that closes in 2 hours"))
    );
    let counts = admin.raw("{ shops { totalCount } vouchers { totalCount } }", json!({})).await["data"].take();
    assert_eq!(counts, json!({ "shops": { "totalCount": 5 }, "vouchers": { "totalCount": 7 } }));
    stop(dev).await;
}

#[tokio::test]
async fn every_secret_can_come_from_a_file_and_no_list_is_joined() {
    let (site, folder) = (Site::new().await, tempfile::tempdir().unwrap());
    let file = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let (mysql, redis) = (file("mysql", &format!("{}\n", site.database_url)), file("redis", &site.redis_url));
    let by_file = [("database_url", ""), ("database_url_file", &*mysql), ("redis_url", ""), ("redis_url_file", &redis)];
    assert!(stdout(&site.run(&["audit"], &by_file).await).contains("All promises hold"));

    for (setting, path, message) in [
        (
            "jwks_url_file",
            file("two", "http://127.0.0.1/hunter2\nhttp://127.0.0.1/b"),
            "must be one value, and not a list",
        ),
        ("webhook_url_file", file("empty", "\n"), "cannot read webhook_url_file: it is empty"),
        ("webhook_secret_file", "whsec_hunter2".into(), "cannot read webhook_secret_file: No such file"),
        ("jwt_secret_file", file("secret", SECRET), "give jwt_secret or jwt_secret_file, not both"),
    ] {
        let complaint = complaint(&site.run(&["schema"], &[(setting, &path)]).await);
        assert!(complaint.contains(message) && !complaint.contains("hunter2"), "{complaint}");
    }
    for setting in ["jwt_issuer", "redis_url", "redis_prefix", "jwt_roles_claim", "queue"] {
        let toml = file("toml", &format!(r#"{setting} = ["a", "b"]"#));
        assert!(complaint(&site.run(&["--config", &toml, "schema"], &[]).await).contains("not a list"), "{setting}");
    }
}

#[tokio::test]
async fn the_variables_of_a_kubernetes_service_raise_no_warning() {
    let injected = [
        ("service_host", "10.0.0.7"),
        ("service_port_http", "80"),
        ("port", "tcp://10.0.0.7:80"),
        ("port_80_tcp_addr", "10.0.0.7"),
        ("redis_port", "tcp://10.0.0.8:6379"),
    ];
    let site = Site::empty().await;
    assert_eq!(site.run(&["schema"], &injected).await.stderr, b"");
    assert!(
        String::from_utf8_lossy(&site.run(&["schema"], &[("port", "8080")]).await.stderr).contains("FLASHGATE_PORT")
    );
}
