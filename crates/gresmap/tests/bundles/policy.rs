//! A bundle keeps access rules, reservations and limits, and none of their names.

use gresmap::Source;
use gresmap::bundle::{BundleScope, format_preview};
use gresmap::document::Document;

use crate::common::build_fixture;
use crate::common::policy::*;
use crate::results::{assert_same_results, share_document};

const TIMELINE: &str = "sudo -u alice salloc -G3
sudo -u alice salloc -G1
sudo -u bob salloc -G3 -A Theory
sudo -u alice salloc -q brief -t60
sudo -u alice salloc -q brief -p debug
sudo -u bob salloc -p debug
sudo -u alice salloc --reservation=course
sudo -u bob salloc --reservation=project
sudo -u carol salloc";

#[test]
fn policy_keeps_its_effects_and_loses_its_names() {
    let partition = "Default=YES\nPartitionName=debug Nodes=ALL AllowQos=brief AllowGroups=staff \
                     DenyAccounts=theory AllocNodes=physics1";
    for output in [DUMP, TABLES, ALIGNED, ASSOC_MGR] {
        let mut sources = build_fixture(&[ENFORCEMENT, ("Default=YES", partition)]);
        sources.push(Source::pasted(format!("{output}{RESERVATIONS}")));
        let document = Document {
            timeline: TIMELINE.to_owned(),
            ..Document::new(sources)
        };
        assert_same_results(&document);
        let preview = format_preview(&share_document(&document, BundleScope::Everything, false));
        let names = "alice bob carol christoph physics theory brief staff course project 2001";
        for name in names.split(' ') {
            assert!(!preview.to_lowercase().contains(name), "{name}\n{preview}");
        }
    }
}
