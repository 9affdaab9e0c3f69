//! Runs `gresmap lsp` in headless Neovim, with the settings that the manual prints.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

const MANUAL: &str = include_str!("../../../../docs/editors.md");
const FILES: [(&str, &str); 4] = [
    (
        "slurm.conf",
        "ClusterName=test\nSlurmctldHost=head\nGresTypes=gpu\nSelectType=select/cons_tres\n\
         Include nodes.conf\nPartitionName=main Nodes=gpu01 Default=YES\n",
    ),
    (
        "nodes.conf",
        "NodeName=gpu01 Sockets=2 CoresPerSocket=8 RealMemory=64000 Gres=gpu:a100:4\n",
    ),
    (
        "gres.conf",
        "# Größe 😀\r\nName=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-7\r\n\
         Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=8-11\r\n",
    ),
    (
        "jobs/train.sbatch",
        "#!/bin/bash\n#SBATCH --partition=main\n#SBATCH --gres=gpu:8\nsrun hostname\n",
    ),
];

#[test]
#[ignore = "requires Neovim 0.11, which `cargo xtask test` installs"]
fn manual_settings_work_in_neovim() {
    let home = tempfile::tempdir().unwrap();
    let cluster_directory = home.path().join("my cluster");
    fs::create_dir_all(cluster_directory.join("jobs")).unwrap();
    for (name, text) in FILES {
        fs::write(cluster_directory.join(name), text).unwrap();
    }
    let (_, settings) = MANUAL.split_once("```lua\n").unwrap();
    let (settings, _) = settings.split_once("```").unwrap();
    let settings_path = home.path().join("init.lua");
    fs::write(&settings_path, settings).unwrap();
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_gresmap")).parent().unwrap();
    let mut search_path = vec![binary_directory.to_owned()];
    search_path.extend(env::split_paths(&env::var_os("PATH").unwrap()));

    let output = Command::new("nvim")
        .args(["--clean", "--headless", "-n", "-u"])
        .arg(settings_path)
        .arg("-l")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/neovim/session.lua"))
        .current_dir(&cluster_directory)
        .env("PATH", env::join_paths(search_path).unwrap())
        .env("XDG_STATE_HOME", home.path())
        .stdin(Stdio::null())
        .output()
        .expect("`nvim` is on PATH");

    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert_eq!(
        fs::read_to_string(cluster_directory.join("gres.conf")).unwrap(),
        FILES[2].1.replace("8-11", "8-15")
    );
}
