//! An incrementally updated analysis equals one that is computed from scratch.

mod common;

use std::sync::Arc;

use common::*;
use gresmap::generate::{self, GeneratorOptions};
use gresmap::{Analysis, Release, Settings, Source, Timeline, report};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const EXTRA_NODE_LINES: &str =
    "NodeName=lyra[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:2 # Spare.
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 \\
  ThreadsPerCore=2
NodeName=cpu[1-2]
NodeName=spare1 NodeAddr=10.0.0.1 RealMemory=8000
NodeName=spare2 NodeAddr=10.0.0.2 RealMemory=8000
NodeName=twin1 Gres=gpu:2
# gresmap: allow no-cores
NodeName=twin2 Gres=gpu:2
NodeName=twin10 Gres=gpu:2
PartitionName=";
const EXTRA_GRES_LINES: &str = "# Kept by hand.
AutoDetect=off
NodeName=lyra[1-2] Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-2
NodeName=lyra3 Name=gpu Type=a40 File=/dev/nvidia[0-1] Cores=0-3
NodeName=twin1 Name=gpu File=/dev/nvidia[0-1] Cores=0-2
NodeName=twin2 Name=gpu File=/dev/nvidia[0-1] Cores=0-2
NodeName=twin10 Name=gpu File=/dev/nvidia[0-1] Cores=0-2
NodeName=vega[1-2] Name=gpu";
const INSERTABLE_LINES: [&str; 21] = [
    "",
    "AutoDetect=nvml",
    "Name=shard Count=8",
    "NodeName=lyra2 Name=gpu Type=a100 File=/dev/nvidia3",
    "GresTypes=gpu,shard",
    "NodeName=vega3 CPUs=16 Gres=gpu:4",
    "NodeName=DEFAULT RealMemory=100",
    "SlurmdParameters=config_overrides",
    "SlurmdParameters=l3cache_as_socket",
    "TaskPlugin=task/none",
    "# gresmap: allow cores-split-socket",
    "UpTime=1-02:03:04",
    "[root@lyra1 ~]# cat gres.conf",
    "Include more.conf",
    "# cat slurm.conf",
    "Sockets=2",
    "GresTypes=gpu,nic",
    "Name=NIC Count=1",
    "Name=gpu Fil",
    "> Name=mps Count=100",
    "lyra1: Name=shard Count=4",
];

#[derive(Clone, Debug)]
enum Edit {
    Splice {
        removed_count: usize,
        inserted: String,
    },
    SetDigit(char),
    AddLine(&'static str),
    RemoveLine,
    SelectRelease(Release),
}

fn generate_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        4 => (0usize..3, "[0-9a\n \t\\[\\]=:,#$\\\\\"é-]{0,2}")
            .prop_map(|(removed_count, inserted)| Edit::Splice { removed_count, inserted }),
        4 => prop::char::range('0', '9').prop_map(Edit::SetDigit),
        2 => select(&INSERTABLE_LINES[..]).prop_map(Edit::AddLine),
        1 => Just(Edit::RemoveLine),
        1 => select(Release::ALL.to_vec()).prop_map(Edit::SelectRelease),
    ]
}

/// Applies `edit` at the character that `location` selects in `text`.
fn apply_edit(edit: Edit, location: Index, text: &mut String, settings: &mut Settings) {
    let mut char_offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
    char_offsets.push(text.len());
    let char_index = location.index(char_offsets.len());
    let offset = char_offsets[char_index];
    let line_start = text[..offset]
        .rfind('\n')
        .map_or(0, |line_break| line_break + 1);
    match edit {
        Edit::Splice {
            removed_count,
            inserted,
        } => {
            let end = char_offsets
                .get(char_index + removed_count)
                .copied()
                .unwrap_or(text.len());
            text.replace_range(offset..end, &inserted);
        }
        Edit::SetDigit(digit) => {
            if let Some(distance) = text[offset..].find(|c: char| c.is_ascii_digit()) {
                let digit_offset = offset + distance;
                text.replace_range(digit_offset..=digit_offset, &digit.to_string());
            }
        }
        Edit::AddLine(line) => text.insert_str(line_start, &format!("{line}\n")),
        Edit::RemoveLine => {
            let line_end = text[offset..]
                .find('\n')
                .map_or(text.len(), |distance| offset + distance + 1);
            text.replace_range(line_start..line_end, "");
        }
        Edit::SelectRelease(release) => settings.release = Some(release),
    }
}

/// The text of `source` after the shell command that prints it.
fn format_with_prompt(source: &Source) -> String {
    match &source.name {
        Some(name) => format!("$ cat {name}\n{}", source.text),
        None => format!("$ clush -b -a show-hardware\n{}", source.text),
    }
}

/// Two configurations, each as files and as one paste with LF or CRLF line breaks.
fn build_initial_inputs() -> Vec<Vec<Source>> {
    let mut files = build_fixture(&[
        ("PartitionName=", EXTRA_NODE_LINES),
        ("\nName=gpu", "\nNodeName=vega[1-2] Name=gpu"),
    ]);
    files[1].text = files[1].text.replacen(
        "# Kept by hand.\nNodeName=vega[1-2] Name=gpu",
        EXTRA_GRES_LINES,
        1,
    );
    files[3].text = format_clush_output("vega[1-2],spare[1-2]", HARDWARE);
    let autodetect_files = build_fixture(&[
        (GRES_CONF, "AutoDetect=nvml\n"),
        (HARDWARE, &format_clush_output("vega[1-2]", HARDWARE)),
    ]);
    let mut inputs = Vec::new();
    for files in [files, autodetect_files] {
        let without_prompts: String = files.iter().map(|file| file.text.as_str()).collect();
        let with_prompts: String = files.iter().map(format_with_prompt).collect();
        let with_crlf = with_prompts.replace('\n', "\r\n");
        let with_hardware_twice = format_with_prompt(&files[3]) + &with_prompts;
        for text in [
            with_crlf,
            with_prompts,
            with_hardware_twice,
            without_prompts,
        ] {
            inputs.push(vec![Source::pasted(text)]);
        }
        // Repetition makes separate files about as likely as a paste.
        inputs.extend(std::iter::repeat_n(files, 3));
    }
    inputs
}

/// Every output that is derived from `analysis`, as text.
fn render_outputs(analysis: &Analysis) -> Vec<String> {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline
        .scheduler(&analysis.cluster)
        .predict("srun -n2 --gpus=2");
    let views = gresmap::map::MapScene::new(analysis, &timeline, [None, None], Default::default())
        .build_views(2);
    let drawings = views
        .iter()
        .map(|view| view.draw(analysis, Default::default()));
    let sections: Vec<_> = analysis
        .input
        .sections()
        .map(|section| (section.kind, &section.line_range, &section.origin))
        .collect();
    let generated = generate::generate_config(analysis, &GeneratorOptions::default());
    vec![
        format!("{sections:?}"),
        format!("{:?}", analysis.findings),
        format!("{:?}", analysis.suppressed_findings),
        format!("{:?}", analysis.assumptions),
        serde_json::to_string(&report::build_check(analysis)).unwrap(),
        serde_json::to_string(&report::build_job(&outcome, &timeline, analysis)).unwrap(),
        gresmap::map::render_svg_document(drawings.collect()),
        format!("{:?}", generated.map(|config| config.gres_conf)),
    ]
}

fn clone_into_arcs(sources: &[Source]) -> Vec<Arc<Source>> {
    sources.iter().cloned().map(Arc::new).collect()
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn incremental_analysis_equals_full_analysis(
        mut sources in select(build_initial_inputs()),
        edits in prop::collection::vec((generate_edit(), any::<Index>(), any::<Index>()), 1..12),
    ) {
        let mut settings = Settings::default();
        let mut session = gresmap::Session::default();
        session.update(&clone_into_arcs(&sources), &settings);
        for (edit, source_index, location) in edits {
            let source = source_index.get_mut(&mut sources);
            apply_edit(edit, location, &mut source.text, &mut settings);
            let incremental = render_outputs(&session.update(&clone_into_arcs(&sources), &settings));
            let full = render_outputs(&Analysis::of(&sources, &settings));
            for (actual, expected) in incremental.into_iter().zip(full) {
                prop_assert_eq!(actual, expected, "{:?}", sources);
            }
        }
    }
}
