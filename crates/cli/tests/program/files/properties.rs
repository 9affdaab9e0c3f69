//! Whatever surrounds a cluster changes neither its findings nor its fixes.

use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::Value;

use super::tree::*;

const OTHER_SLURM_CONF: &str = "ClusterName=lab\nNodeName=vega[1-9] RealMemroy=1 Gres=gpu:8\n";
const OTHER_GRES_CONF: &str = "Name=gpu Flie=/dev/nvidia[0-7]\n";

#[derive(Clone, Copy, Debug)]
enum Distractor {
    File(&'static str, &'static str),
    Symlink(&'static str, &'static str),
    HardLink(&'static str, &'static str),
}

const DISTRACTORS: &[Distractor] = {
    use Distractor::{File, HardLink, Symlink};
    &[
        File("site/slurmdbd.conf", SLURMDBD_CONF),
        File("site/job_container.conf", "NodeName=vega1 BasePath=/tmp\n"),
        File("site/slurm.key", "\0key"),
        File("site/slurm.conf.bak", OTHER_SLURM_CONF),
        File("site/slurm.conf.20250131", OTHER_SLURM_CONF),
        File("site/slurm.conf.new", OTHER_SLURM_CONF),
        File("site/nodes.conf~", OTHER_SLURM_CONF),
        File("site/unused.conf", "NodeName=vega1 RealMemroy=1\n"),
        File("site/gres.conf.rpmsave", OTHER_GRES_CONF),
        File(
            "site/cgroup.conf.example",
            "ConstrainDevices=yes\nColour=red\n",
        ),
        File(
            "site/slurm.conf.j2",
            "NodeName={{ name }} Gres={{ gres }}\n",
        ),
        File("site/README.md", OTHER_SLURM_CONF),
        File("site/epilog.sh", OTHER_GRES_CONF),
        File("site/empty.conf", ""),
        File("site/backup/slurm.conf", OTHER_SLURM_CONF),
        File("site/backup/gres.conf", OTHER_GRES_CONF),
        File("site/backup/nodes.conf", OTHER_SLURM_CONF),
        File("roles/slurm/templates/gres.conf", OTHER_GRES_CONF),
        File("docs/slurm.conf", OTHER_SLURM_CONF),
        File("ideas/scratch.txt", OTHER_SLURM_CONF),
        File(".git/slurm.conf", OTHER_SLURM_CONF),
        Symlink("current", "site"),
        Symlink("site/self", "."),
        Symlink("site/dangling.conf", "absent"),
        Symlink("site/alias.conf", "gres.conf"),
        HardLink("site/linked.conf", "site/nodes.conf"),
        HardLink("mirror/gres.conf", "site/gres.conf"),
    ]
};
const FULL_ARGUMENTS: &[&str] = &[".", "site", "$PWD", "site/*.conf", "site/[!s]* site/sl*"];
const REPEATED_ARGUMENTS: &[&str] = &[
    "site/gres.conf",
    "./site/slurm.conf",
    "site/../site/nodes.conf",
    "$PWD/site/gres.conf",
    "site/",
];
/// Pairs of a pattern and its replacement.
const MISTAKES: &[(&str, &str)] = &[
    ("Cores=4-7", "Cores=4-5"),
    ("RealMemory", "RealMemroy"),
    ("GresTypes=gpu\n", ""),
    ("File=/dev/nvidia0", "Flie=/dev/nvidia0"),
];

fn create_cluster(mistakes: &[(&str, &str)]) -> Tree {
    let (settings, nodes) = SLURM_CONF.split_at(SLURM_CONF.find("NodeName").unwrap());
    let tree = Tree::new(&[]);
    for (path, mut text) in [
        ("site/slurm.conf", format!("{settings}Include nodes.conf\n")),
        ("site/nodes.conf", nodes.to_owned()),
        ("site/gres.conf", GRES_CONF.to_owned()),
    ] {
        for (pattern, replacement) in mistakes {
            text = text.replace(pattern, replacement);
        }
        tree.write_file(path, &text);
    }
    tree
}

fn add_distractors(tree: &Tree, distractors: &[Distractor]) {
    for &distractor in distractors {
        match distractor {
            Distractor::File(path, text) => tree.write_file(path, text),
            Distractor::Symlink(path, target) => tree.create_symlink(path, target),
            Distractor::HardLink(path, target) => tree.create_hard_link(path, target),
        }
    }
}

/// The nodes and findings, without what depends on the spelling and order of the paths.
fn summarize_report(report: &Value) -> (String, Vec<String>) {
    let findings = report["findings"].as_array().unwrap().iter();
    let mut summaries: Vec<String> = findings
        .map(|finding| {
            format!(
                "{} {} {}",
                finding["rule"], finding["message"], finding["fix"]["title"]
            )
        })
        .collect();
    summaries.sort();
    (report["nodes"].to_string(), summaries)
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn distractors_change_no_finding_and_are_never_edited(
        mistakes in subsequence(MISTAKES, 0..=2),
        distractors in subsequence(DISTRACTORS, 0..=DISTRACTORS.len()),
        arguments in (select(FULL_ARGUMENTS), subsequence(REPEATED_ARGUMENTS, 0..=3))
            .prop_map(|(full, repeated)| [vec![full], repeated].concat())
            .prop_shuffle(),
    ) {
        let arguments = arguments.join(" ");
        let reference = create_cluster(&mistakes);
        let tree = create_cluster(&mistakes);
        add_distractors(&tree, &distractors);
        prop_assert_eq!(
            summarize_report(&tree.run_check(&arguments)),
            summarize_report(&reference.run_check("site"))
        );

        let expected_status = reference.run_gresmap(&format!("{FIX_COMMAND} site")).exit_status;
        add_distractors(&reference, &distractors);
        let output = tree.run_gresmap(&format!("{FIX_COMMAND} {arguments}"));
        prop_assert_eq!(output.exit_status, expected_status, "{:?}", output);
        prop_assert_eq!(tree.read_all_files(), reference.read_all_files());
    }
}
