//! A small valid cluster that tests modify, and shared helpers.
#![allow(dead_code, reason = "each test crate uses only some helpers")]

pub mod policy;

use std::sync::Arc;

use gresmap::fix::{self, AppliedFixes, FixScope};
use gresmap::generate::{GeneratedConfig, GeneratorOptions, generate_config};
use gresmap::replay::{Replay, ReplayError};
use gresmap::timeline::Event;
use gresmap::{Analysis, Finding, Release, Settings, Severity, Source, Timeline, report};

pub const SLURM_CONF: &str = "ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
TaskPlugin=task/affinity,task/cgroup
DefMemPerCPU=100
NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:4
PartitionName=main Nodes=ALL Default=YES
";

pub const GRES_CONF: &str = "# Kept by hand.
Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-3 Links=-1,4,0,0
Name=gpu Type=a100 File=/dev/nvidia1 Cores=0-3 Links=4,-1,0,0
Name=gpu Type=a100 File=/dev/nvidia2 Cores=4-7 Links=0,0,-1,4
Name=gpu Type=a100 File=/dev/nvidia3 Cores=4-7 Links=0,0,4,-1
";

pub const HARDWARE: &str = "Architecture: x86_64
Thread(s) per core: 2
Core(s) per socket: 4
Socket(s): 2
NUMA node0 CPU(s): 0-3,8-11
NUMA node1 CPU(s): 4-7,12-15
MemTotal: 8400000 kB
     GPU0 GPU1 GPU2 GPU3 CPU Affinity
GPU0 X NV4 SYS SYS 0-3,8-11
GPU1 NV4 X SYS SYS 0-3,8-11
GPU2 SYS SYS X NV4 4-7,12-15
GPU3 SYS SYS NV4 X 4-7,12-15
GPU 0000:0A:00.0
    Product Name : NVIDIA A100
    Minor Number : 0
GPU 0000:0B:00.0
    Product Name : NVIDIA A100
    Minor Number : 1
GPU 0000:8A:00.0
    Product Name : NVIDIA A100
    Minor Number : 2
GPU 0000:8B:00.0
    Product Name : NVIDIA A100
    Minor Number : 3
";

/// Pairs of a pattern and its replacement. Each applies to every occurrence in every source.
pub type Replacements<'a> = &'a [(&'a str, &'a str)];

/// slurm.conf, gres.conf, cgroup.conf and the hardware, in that order.
pub fn build_fixture(replacements: Replacements) -> Vec<Source> {
    let mut sources = vec![
        Source::file("slurm.conf", SLURM_CONF),
        Source::file("gres.conf", GRES_CONF),
        Source::file("cgroup.conf", "ConstrainDevices=yes\n"),
        Source::pasted(HARDWARE),
    ];
    for (pattern, replacement) in replacements {
        let has_match = sources.iter().any(|source| source.text.contains(pattern));
        assert!(has_match, "no source contains {pattern:?}");
        for source in &mut sources {
            source.text = source.text.replace(pattern, replacement);
        }
    }
    sources
}

/// Analyzes `sources` with the default settings.
pub fn analyze_sources(sources: &[Source]) -> Analysis {
    Analysis::of(sources, &Settings::default())
}

/// Analyzes `sources` for the Slurm release `release`, such as `24.11`.
pub fn analyze_for_release(release: &str, sources: &[Source]) -> Analysis {
    let release_settings = Settings {
        release: Some(release.parse().unwrap()),
        ..Settings::default()
    };
    Analysis::of(sources, &release_settings)
}

/// Analyzes the fixture with `paste` as an additional source.
pub fn analyze_fixture_with_paste(replacements: Replacements, paste: &str) -> Analysis {
    let mut sources = build_fixture(replacements);
    sources.push(Source::pasted(paste));
    analyze_sources(&sources)
}

pub fn analyze_paste(text: &str) -> Analysis {
    analyze_sources(&[Source::pasted(text)])
}

/// Settings that name the default release and the nodes of the fixture's hardware.
pub fn build_confirmed_settings() -> Settings {
    Settings {
        release: Some(Release::default()),
        node_assignments: vec!["vega[1-2,10]".to_owned()],
    }
}

/// Applies the fixes in `scope` to `sources`.
pub fn apply_fixes(sources: &mut [Source], settings: &Settings, scope: FixScope) -> AppliedFixes {
    let mut shared_sources: Vec<Arc<Source>> = sources.iter().cloned().map(Arc::new).collect();
    let applied = fix::apply_fixes(&mut shared_sources, settings, scope);
    for (source, fixed) in sources.iter_mut().zip(shared_sources) {
        *source = Arc::unwrap_or_clone(fixed);
    }
    applied
}

/// Applies safe and unsafe fixes to `sources`, which come from the fixture.
pub fn apply_all_fixes(sources: &mut [Source]) -> AppliedFixes {
    apply_fixes(
        sources,
        &build_confirmed_settings(),
        FixScope::IncludeUnsafe,
    )
}

/// The rule of every finding.
pub fn list_rules(analysis: &Analysis) -> Vec<&'static str> {
    analysis
        .findings
        .iter()
        .map(|finding| finding.rule)
        .collect()
}

/// The rule of every error and warning.
pub fn get_problem_rules(analysis: &Analysis) -> Vec<&'static str> {
    analysis
        .findings
        .iter()
        .filter(|finding| finding.severity != Severity::Advice)
        .map(|finding| finding.rule)
        .collect()
}

/// The first finding of `rule`. Panics if there is none.
#[track_caller]
pub fn get_finding<'a>(analysis: &'a Analysis, rule: &str) -> &'a Finding {
    match analysis
        .findings
        .iter()
        .find(|finding| finding.rule == rule)
    {
        Some(finding) => finding,
        None => panic!("no {rule} among {:?}", list_rules(analysis)),
    }
}

/// Panics if `analysis` has no hardware.
#[track_caller]
pub fn generate_default_config(analysis: &Analysis) -> GeneratedConfig {
    generate_config(analysis, &GeneratorOptions::default()).unwrap()
}

/// The lines of `text` that are neither empty nor comments.
pub fn list_setting_lines(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

/// `output` as `clush -b` prints it for the nodes of `hostlist`.
pub fn format_clush_output(hostlist: &str, output: &str) -> String {
    format!("---------------\n{hostlist}\n---------------\n{output}")
}

pub fn prefix_lines(prefix: &str, text: &str) -> String {
    text.lines()
        .map(|line| format!("{prefix}{line}\n"))
        .collect()
}

/// Advances a replay to its end, and checks that its progress never decreases.
pub fn run_replay(
    analysis: &Analysis,
    after: Option<&Analysis>,
) -> Result<report::Replay, ReplayError> {
    let mut replay = Replay::new(analysis, after)?;
    let mut progress = 0.0;
    loop {
        if let Some(outcome) = replay.advance()? {
            return Ok(report::build_replay(&outcome, analysis));
        }
        assert!((progress..=1.0).contains(&replay.compute_progress()));
        progress = replay.compute_progress();
    }
}

#[track_caller]
pub fn run_commands(analysis: &Analysis, commands: &[&str]) -> Timeline {
    let mut timeline = Timeline::from_analysis(analysis);
    for command in commands {
        let event = timeline.run_command(command, &analysis.cluster);
        assert!(!matches!(event, Event::InvalidCommand(_)), "{command}");
    }
    timeline
}
