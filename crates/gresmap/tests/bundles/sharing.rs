//! A bundle keeps who may share a node, and none of the names.

use gresmap::bundle::{BundleScope, format_preview};
use gresmap::document::Document;
use gresmap::{Source, Timeline};

use crate::results::{analyze_document, share_document};

#[test]
fn labels_keep_their_effect_and_lose_their_names() {
    for (plugin, groups) in [("user", ""), ("account", ""), ("group", ":secret|secret2")] {
        let paste = format!(
            "$ cat slurm.conf\nMCSPlugin=mcs/{plugin}\nMCSParameters=enforced,select{groups}\n\
             NodeName=n1 CPUs=8\nPartitionName=p Nodes=ALL OverSubscribe=FORCE:2\n\
             $ scontrol -d show job\nJobId=101 JobName=a\n   UserId=secret(1000) MCS_label=secret\n   \
             Account=secret JobState=RUNNING Partition=p\n     Nodes=n1 CPU_IDs=0-7 Mem=0 GRES=\n   \
             OverSubscribe=YES\n"
        );
        let requests = ["secret", "secret2"]
            .map(|name| format!("sudo -u {name} salloc -A {name} --mcs-label={name}"));
        let document = Document {
            requests: requests.to_vec(),
            ..Document::new(vec![Source::pasted(&paste)])
        };
        let bundle = share_document(&document, BundleScope::Everything, true);
        assert!(!format_preview(&bundle).contains("secret"), "{plugin}");
        let analysis = analyze_document(&bundle);
        let timeline = Timeline::from_analysis(&analysis);
        for (request, expected) in bundle.requests.iter().zip(["running", "pending"]) {
            let outcome = timeline.scheduler(&analysis.cluster).predict(request);
            assert_eq!(outcome.status.name(), expected, "{plugin}: {request}");
        }
    }
}
