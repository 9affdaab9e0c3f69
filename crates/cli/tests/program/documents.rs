//! The command line reads bundles, saved workspaces and share links as it reads files.

use std::fs;
use std::sync::Arc;

use gresmap::document::Document;
use gresmap::{Source, link};
use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Output, run_gresmap};

const SLURM_CONF: &str = "\
ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
AccountingStoreJobComment=YES
NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES
";
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia[0-1]\n";
const HARDWARE: &str = "GPU 0: NVIDIA L40S\n";

struct Workspace {
    directory: TempDir,
}

impl Workspace {
    /// Writes `document` to saved.json.
    fn new(document: &Document) -> Self {
        let workspace = Self {
            directory: tempfile::tempdir().unwrap(),
        };
        workspace.write_file("saved.json", &document.to_json());
        workspace
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.directory.path().join(name), text).unwrap();
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap()
    }

    /// `arguments` is split at spaces.
    fn run_gresmap(&self, arguments: &str) -> Output {
        run_gresmap(&self.directory, arguments)
    }

    fn run_json(&self, arguments: &str) -> Value {
        let output = self.run_gresmap(&format!("{arguments} --json"));
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }
}

fn build_document(slurm_conf: &str) -> Document {
    Document {
        release: "20.11".to_owned(),
        ..Document::new(vec![
            Source::file("slurm.conf", slurm_conf),
            Source::file("gres.conf", GRES_CONF),
        ])
    }
}

#[test]
fn bundle_has_the_report_of_its_files() {
    let workspace = Workspace::new(&Document::new(Vec::new()));
    workspace.write_file("slurm.conf", SLURM_CONF);
    workspace.write_file("gres.conf", GRES_CONF);
    workspace.write_file("hardware.txt", HARDWARE);
    let input = "slurm.conf gres.conf hardware.txt --slurm 20.11 --match vega2";
    workspace.run_gresmap(&format!("bundle {input} -o bundle.json"));
    let expected = workspace.run_json(&format!("check {input}"));
    assert_eq!(workspace.run_json("check bundle.json"), expected);
    assert_eq!(
        workspace.run_json("check bundle.json --slurm 23.11")["release"],
        "23.11"
    );

    // A shell pattern names the bundle beside the files that it was made from.
    let report = workspace.run_json(&format!("check bundle.json {input}"));
    assert_eq!(report["findings"], expected["findings"]);
    assert_eq!(report["set_aside"][0]["file"], "bundle.json");
}

#[test]
fn link_is_read_from_an_argument_or_a_file() {
    let document = build_document(SLURM_CONF);
    let workspace = Workspace::new(&document);
    let url = format!("https://example.org/gresmap/#{}", link::encode(&document));
    workspace.write_file("link.txt", &format!("{url}\r\n"));
    let expected = workspace.run_json("check saved.json");
    assert_eq!(expected["release"], "20.11");
    assert_eq!(workspace.run_json(&format!("check {url}")), expected);
    assert_eq!(workspace.run_json("check link.txt"), expected);
}

#[test]
fn requests_run_after_the_timeline_unless_jobs_are_given() {
    let workspace = Workspace::new(&Document {
        timeline: "# comment\nbusy vega1 gpus=0-1\nbusy vega9 gpus=0".to_owned(),
        requests: vec!["--gres=gpu:2".to_owned(), "--gpus=2".to_owned()],
        ..build_document(SLURM_CONF)
    });
    let text = workspace.run_gresmap("allocate saved.json");
    assert!(text.stderr.contains("skipped `busy vega9"), "{text:?}");
    let report = workspace.run_json("allocate saved.json");
    for index in 0..2 {
        assert_eq!(
            report["jobs"][index]["nodes"][0]["name"], "vega2",
            "{report}"
        );
    }
    let report = workspace.run_json("allocate saved.json --job=--gres=gpu:2");
    assert_eq!(report["jobs"][0]["nodes"][0]["name"], "vega1");

    let output = Workspace::new(&build_document(SLURM_CONF)).run_gresmap("allocate saved.json");
    assert_eq!(output.exit_status, 2);
    assert!(output.stderr.contains("give --job"), "{output:?}");
}

#[test]
fn proposed_change_and_upgrade_are_those_of_the_document() {
    let document = Document {
        before: build_document(SLURM_CONF).sources,
        upgrade_to: "23.11".to_owned(),
        ..build_document(&SLURM_CONF.replace("Gres=gpu:2", "Gres=gpu:4"))
    };
    let workspace = Workspace::new(&document);
    assert_eq!(workspace.run_json("diff saved.json")["is_safe"], false);
    assert_eq!(
        workspace.run_json("upgrade saved.json"),
        workspace.run_json("upgrade saved.json --to 23.11")
    );
    workspace.run_gresmap("bundle saved.json --rename-hosts -o bundle.json");
    assert_eq!(workspace.run_json("diff bundle.json")["is_safe"], false);

    workspace.write_file("old.json", &build_document(SLURM_CONF).to_json());
    let report = workspace.run_json("diff --before old.json --after saved.json");
    assert_eq!(report["is_safe"], false);
    assert_eq!(workspace.run_gresmap("diff old.json").exit_status, 2);
}

#[test]
fn fix_never_edits_a_document_or_a_file_that_it_names() {
    let faulty_slurm_conf = SLURM_CONF.replace("Sockets", "Sokets");
    let workspace = Workspace::new(&build_document(&faulty_slurm_conf));
    workspace.write_file("slurm.conf", &faulty_slurm_conf);
    let json = workspace.read_file("saved.json");
    let output = workspace.run_gresmap("check saved.json --fix --unsafe-fixes");
    assert_eq!(output.exit_status, 2, "{output:?}");
    assert_eq!(workspace.read_file("saved.json"), json);
    assert_eq!(workspace.read_file("slurm.conf"), faulty_slurm_conf);
    let output = workspace.run_gresmap("check saved.json --diff");
    assert!(
        output.stdout.contains("+NodeName=vega[1-2] Sockets=2"),
        "{output:?}"
    );
    assert_eq!(
        workspace
            .run_gresmap("bundle saved.json -o saved.json")
            .exit_status,
        2
    );
}

#[test]
fn include_of_a_document_is_not_read_from_the_disk() {
    let mut document = build_document(SLURM_CONF);
    document.sources[0] = Arc::new(Source::file(
        "slurm.conf",
        format!("{SLURM_CONF}Include local.conf\n"),
    ));
    let workspace = Workspace::new(&document);
    workspace.write_file("local.conf", "NodeName=lyra1\n");
    workspace.write_file("hardware.txt", HARDWARE);
    let report = workspace.run_json("check saved.json hardware.txt");
    assert_eq!(report["nodes"].as_object().unwrap().len(), 2);
}

#[test]
fn newer_or_corrupt_document_is_refused() {
    let workspace = Workspace::new(&build_document(SLURM_CONF));
    let json = workspace.read_file("saved.json");
    for (text, expected_message) in [
        (r#"{"gresmap":2,"sources":{}}"#, "newer gresmap"),
        (&json[..json.len() / 2], "cut short"),
        (&json.replace("20.11", "99.05"), "99.05"),
        ("https://example.org/#z1.AAAA", "link is damaged"),
    ] {
        workspace.write_file("saved.json", text);
        let output = workspace.run_gresmap("check saved.json --json");
        assert_eq!(output.exit_status, 2, "{output:?}");
        assert!(output.stderr.contains(expected_message), "{output:?}");
    }
}

#[test]
fn log_alone_is_bundled_with_its_counts() {
    let workspace = Workspace::new(&Document::new(Vec::new()));
    let message = "error: gres/gpu: job 7 dealloc node vega2 gres count underflow (0 1)\n";
    workspace.write_file("slurmctld.log", &message.repeat(20));
    workspace.run_gresmap("bundle slurmctld.log -o bundle.json");
    let report = workspace.run_json("check bundle.json");
    assert_eq!(report["findings"][0]["seen"][0]["times"], 20);
}
