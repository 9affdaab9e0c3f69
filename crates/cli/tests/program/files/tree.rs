//! A temporary directory tree to run the program in, and the files that the tests share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::common::{BINARY_PATH, Output, build_command};

pub const SLURM_CONF: &str = "ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:2
PartitionName=main Nodes=ALL
";
pub const GRES_CONF: &str = "Name=gpu File=/dev/nvidia0 Cores=0-3
Name=gpu File=/dev/nvidia1 Cores=4-7
";
/// Its fix gives [`GRES_CONF`].
pub const FAULTY_GRES_CONF: &str = "Name=gpu File=/dev/nvidia0 Cores=0-3
Name=gpu File=/dev/nvidia1 Cores=4-5
";
pub const SLURMDBD_CONF: &str = "AuthType=auth/munge\nDbdHost=db\nStoragePass=swordfish\n";
/// One GPU fewer than [`SLURM_CONF`] has.
pub const ONE_GPU_OUTPUT: &str = "GPU 0: NVIDIA A40 (UUID: GPU-0)\n";
pub const FIX_COMMAND: &str = "check --slurm 26.05 --fix --unsafe-fixes";

pub struct Tree {
    directory: TempDir,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self {
            directory: tempfile::tempdir().unwrap(),
        };
        for (path, text) in files {
            tree.write_file(path, text);
        }
        tree
    }

    pub fn resolve_path(&self, path: &str) -> PathBuf {
        self.directory.path().join(path)
    }

    fn create_parent(&self, path: &str) -> PathBuf {
        let path = self.resolve_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write_file(&self, path: &str, text: &str) {
        fs::write(self.create_parent(path), text).unwrap();
    }

    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.resolve_path(path)).unwrap()
    }

    /// `target` is relative to the link.
    pub fn create_symlink(&self, path: &str, target: &str) {
        symlink(target, self.create_parent(path)).unwrap();
    }

    /// `target` is relative to the tree.
    pub fn create_hard_link(&self, path: &str, target: &str) {
        fs::hard_link(self.resolve_path(target), self.create_parent(path)).unwrap();
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.resolve_path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// The text of every regular file, by its path in the tree.
    pub fn read_all_files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(&self.directory)
            .into_iter()
            .map(Result::unwrap)
        {
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&self.directory).unwrap();
                let text = fs::read_to_string(entry.path()).unwrap();
                files.insert(path.to_str().unwrap().to_owned(), text);
            }
        }
        files
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = build_command(BINARY_PATH, &self.directory);
        command.args(arguments.split(' '));
        command
    }

    pub fn run_gresmap(&self, arguments: &str) -> Output {
        self.run_shell(&format!("gresmap {arguments}"))
    }

    /// Runs `script`, in which `gresmap` is the program under test.
    pub fn run_shell(&self, script: &str) -> Output {
        let script = format!("gresmap() {{ \"$PROGRAM\" \"$@\"; }}; {script}");
        let mut command = build_command("bash", &self.directory);
        command.args(["-c", &script]).env("PROGRAM", BINARY_PATH);
        command.output().unwrap().into()
    }

    /// Returns the report of `check --json`, which must be for one cluster.
    pub fn run_check(&self, arguments: &str) -> Value {
        let output = self.run_gresmap(&format!("check --json {arguments}"));
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{arguments}: {output:?}"))
    }
}

/// The rule of each error and warning in `report`.
pub fn list_problem_rules(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["severity"] != "advice")
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}
