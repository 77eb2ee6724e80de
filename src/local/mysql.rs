//! A private MariaDB or MySQL.

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Context, ensure};
use mysql_async::{Conn, prelude::Queryable};
use tokio::process::Command;

use super::process::{Process, find_program, free_port};

const DATABASE: &str = "flashgate";
const NOT_INSTALLED: &str =
    "MariaDB is not installed: `apt-get install mariadb-server-core mariadb-client-core`, or `brew install mariadb`";

pub struct LocalMysql {
    pub process: Process,
    pub port: u16,
}

impl LocalMysql {
    /// Starts a server that keeps its data in `folder`, and whose root has no password. `options` are further arguments
    /// for its command line.
    pub async fn start(folder: &Path, options: &[&str]) -> anyhow::Result<Self> {
        let program = find_program(&["mariadbd", "mysqld"]).context(NOT_INSTALLED)?;
        fs::create_dir_all(folder.join("tmp"))?;
        let folder = &folder.canonicalize()?;
        let data = folder.join("data");
        if !data.exists() {
            // The data is set up under another name first, so that an interrupted set-up is never taken for a whole
            // one.
            let fresh = folder.join("fresh");
            fs::remove_dir_all(&fresh).ok();
            initialize(&program, &fresh, &folder.join("tmp")).await?;
            fs::rename(fresh, &data)?;
        }

        let port = free_port()?;
        let mut command = vec![program.into()];
        command.extend(["--no-defaults".into(), option("--datadir=", &data), option("--tmpdir=", &folder.join("tmp"))]);
        command.extend(rustix::process::geteuid().is_root().then(|| "--user=root".into()));
        // The socket's path is relative to the data folder, since an absolute one can be too long for a Unix socket.
        let defaults =
            ["--bind-address=127.0.0.1", "--socket=server.sock", "--pid-file=server.pid", "--loose-mysqlx=OFF"];
        let sizes = ["--max-connections=2000", "--innodb-buffer-pool-size=512M"];
        command
            .extend([&*format!("--port={port}")].iter().chain(&defaults).chain(&sizes).chain(options).map(Into::into));
        let process = Process::start(command, &folder.join("server.log"), "ready for connections").await?;

        let mut connection = Conn::from_url(format!("mysql://root@127.0.0.1:{port}?prefer_socket=false")).await?;
        connection.query_drop(format!("CREATE DATABASE IF NOT EXISTS {DATABASE}")).await?;
        connection.disconnect().await?;
        Ok(Self { process, port })
    }

    pub fn url(&self) -> String {
        format!("mysql://root@127.0.0.1:{}/{DATABASE}", self.port)
    }
}

fn option(name: &str, path: &Path) -> OsString {
    OsString::from_iter([name.as_ref(), path.as_os_str()])
}

/// Creates a new data folder. MariaDB's installer is a shell script that splits `--tmpdir` at spaces, and the data's
/// path too if given `--user`. So it gets `TMPDIR` instead, and no `--user`.
async fn initialize(program: &Path, data: &Path, tmp: &Path) -> anyhow::Result<()> {
    let (program, own_options) = match program.ends_with("mariadbd") {
        true => {
            let installer = find_program(&["mariadb-install-db"]).context(NOT_INSTALLED)?;
            (installer, &["--skip-test-db", "--auth-root-authentication-method=normal"][..])
        }
        false => (program.into(), &["--initialize-insecure"][..]),
    };
    let mut installer = Command::new(&program);
    installer.arg("--no-defaults").arg(option("--datadir=", data)).args(own_options).env("TMPDIR", tmp);
    let output = installer.kill_on_drop(true).output().await?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{} failed:\n{}", program.display(), String::from_utf8_lossy(&printed).trim());
    Ok(())
}
