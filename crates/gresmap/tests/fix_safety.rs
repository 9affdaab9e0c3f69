//! Which fixes are safe, which are unsafe, and which are withheld.

mod common;

use common::*;
use gresmap::fix::{FixScope, MAX_ROUNDS};
use gresmap::{Analysis, Settings, Severity, Source};

const AUTODETECT: (&str, &str) = (GRES_CONF, "AutoDetect=nvml\n");
const NO_HARDWARE: (&str, &str) = (HARDWARE, "");
const SETTING: &str = "DefMemPerCPU=100";
const LAST_GPU_LINE: &str = "Name=gpu Type=a100 File=/dev/nvidia3 Cores=4-7 Links=0,0,4,-1\n";
const ONE_GPU: &str = "GPU 0000:0A:00.0\n    Product Name : NVIDIA A100\n    Minor Number : 0\n";

/// Mistakes that safe fixes undo exactly.
const SAFE_CASES: &[Replacements] = &[
    &[("RealMemory", "RealMemroy")],
    &[("GresTypes", "GresType")],
    &[(
        "Name=gpu Type=a100 File=/dev/nvidia0",
        "Nmae=gpu Type=a100 File=/dev/nvidia0",
    )],
    &[("RealMemory=8000", "RealMemory=8000MB")],
    &[("Links=-1,4,", "Links=-1, 4,")],
    &[("nvidia0 ", "nvidia0\u{a0}")],
    &[("Gres=gpu", "Gres=GPU")],
    &[("Name=gpu", "Name=GPU")],
    &[("Type=a100", "Type=A100")],
    &[("nvidia3", "nvidia7")],
    &[("nvidia3", "nvidia2")],
    &[("/dev/nvidia", "/dev/nvida")],
    &[("Cores=4-7", "Cores=4-5")],
    &[("Cores=4-7", "Cores=0-3")],
    &[("Links=-1,4,0,0", "Links=0,0,4,-1")],
    &[(LAST_GPU_LINE, "")],
];

/// Mistakes with only an unsafe fix, each with a part of its consequence.
const UNSAFE_CASES: &[(Replacements, &str)] = &[
    (
        &[("a100:4", "a100:5")],
        "from 5 to 4, which ends the running jobs",
    ),
    (
        &[AUTODETECT, ("a100:4", "a100:2")],
        "from 2 to 4, which ends the running jobs",
    ),
    (
        &[AUTODETECT, ("gpu:a100", "gpu:a10")],
        "lose the type `a10`",
    ),
    (
        &[AUTODETECT, ("gpu:a100", "gpu:ampere")],
        "no longer detects",
    ),
    (&[("Type=a100", "Type=tesla")], "`Type=tesla` is replaced"),
    (&[("RealMemory=8000", "RealMemory=9000")], "less memory"),
    (&[("RealMemory=8000", "RealMemory=9G")], "less than 9216 MB"),
    (&[("CoresPerSocket=4", "CoresPerSocket=8")], "from 16 to 8"),
    (
        &[("cons_tres", "linear"), ("CR_Core_Memory", "CR_Memory")],
        "ends every running job",
    ),
    (&[("cons_tres", "cons_res")], "plugin changes"),
    (
        &[("Default=YES", "Default=YES AllowUsers=a")],
        "`AllowUsers` is lost",
    ),
    (&[("Sockets=2", "GPUs=4 Sockets=2")], "`GPUs` is lost"),
    (
        &[("Default=YES", "Default=YES MaxMemPerGPU=1")],
        "`MaxMemPerGPU` is lost",
    ),
    (
        &[("RealMemory", "Memory")],
        "a guess that `Memory` means `RealMemory`",
    ),
    (&[("Sockets=2", "Sockets=2 Socket=1")], "set twice"),
    (&[(SETTING, "FastSchedule=0")], "node lines"),
    (&[("nvidia0", "nvidia0 Count=2")], "counts 1 instead of 2"),
    (
        &[NO_HARDWARE, (GRES_CONF, "Name=gpu Type=a100 Count=4\n")],
        "files are a guess",
    ),
    (&[NO_HARDWARE, ("nvidia3", "nvidia2")], "files are a guess"),
    (
        &[NO_HARDWARE, ("Cores=4-7", "Cores=4-7,12-15")],
        "`Cores=` is a guess",
    ),
    (
        &[NO_HARDWARE, ("Links=-1,4,0,0", "Links=0,-1,0,0")],
        "`Links=` is removed",
    ),
    (
        &[
            NO_HARDWARE,
            (GRES_CONF, "# No GPU.\n"),
            ("GresTypes=gpu\n", ""),
        ],
        "drains any that does not",
    ),
    (
        &[
            ("Number : 0", "Number : x"),
            ("Number : 1", "Number : 0"),
            ("Number : x", "Number : 1"),
        ],
        "Drain the nodes first",
    ),
];

fn analyze_confirmed(sources: &[Source]) -> Analysis {
    Analysis::of(sources, &build_confirmed_settings())
}

/// Asserts that the finding of `rule` has no fix, and a step with `expected_step`.
#[track_caller]
fn assert_withheld(sources: &[Source], settings: &Settings, rule: &str, expected_step: &str) {
    let analysis = Analysis::of(sources, settings);
    let finding = get_finding(&analysis, rule);
    assert_eq!(finding.fix, None);
    assert!(
        finding.steps.concat().contains(expected_step),
        "{finding:?}"
    );
}

/// The sources of the fixture with `replacements`, after safe and unsafe fixes.
fn fix_fixture(replacements: Replacements) -> Vec<Source> {
    let mut sources = build_fixture(replacements);
    apply_all_fixes(&mut sources);
    sources
}

#[test]
fn safe_fixes_undo_unambiguous_mistakes() {
    for replacements in SAFE_CASES {
        let mut sources = build_fixture(replacements);
        apply_fixes(
            &mut sources,
            &build_confirmed_settings(),
            FixScope::SafeOnly,
        );
        assert_eq!(sources, build_fixture(&[]), "{replacements:?}");
    }
}

#[test]
fn unsafe_fixes_state_their_consequence_and_need_consent() {
    for (replacements, expected) in UNSAFE_CASES {
        let mut sources = build_fixture(replacements);
        let analysis = analyze_confirmed(&sources);
        let fix = analysis.findings[0].fix.as_ref();
        let consequence = fix.and_then(|fix| fix.consequence.as_deref());
        assert!(
            consequence.is_some_and(|text| text.contains(expected)),
            "{replacements:?}: {:?}",
            analysis.findings[0]
        );

        apply_fixes(
            &mut sources,
            &build_confirmed_settings(),
            FixScope::SafeOnly,
        );
        assert_eq!(sources, build_fixture(replacements));
    }
}

#[test]
fn missing_gres_types_is_added_if_the_nodes_then_register() {
    let mut sources = build_fixture(&[("GresTypes=gpu\n", "")]);
    apply_fixes(
        &mut sources,
        &build_confirmed_settings(),
        FixScope::SafeOnly,
    );
    assert_eq!(analyze_sources(&sources).findings, []);
}

#[test]
fn fixes_keep_the_intent() {
    for (mistake, expected) in [
        ("FastSchedule=2", "SlurmdParameters=config_overrides"),
        (
            "FastSchedule=2\nSlurmdParameters=shutdown_on_reboot",
            "SlurmdParameters=shutdown_on_reboot,config_overrides",
        ),
        ("MemLimitEnforce=yes", "JobAcctGatherParams=OverMemoryKill"),
        ("DefaultStorageHost=db", "AccountingStorageHost=db"),
        ("MailPrg = \"/bin/a b\"", "MailProg = \"/bin/a b\""),
    ] {
        assert_eq!(
            fix_fixture(&[(SETTING, mistake)]),
            build_fixture(&[(SETTING, expected)])
        );
    }
    assert_eq!(fix_fixture(&[("RealMemory", "Memory")]), build_fixture(&[]));
    assert_eq!(
        fix_fixture(&[NO_HARDWARE, ("nvidia3", "nvidia2")]),
        build_fixture(&[NO_HARDWARE])
    );
    assert_eq!(
        fix_fixture(&[
            ("cons_tres", "linear"),
            ("CR_Core_Memory", "CR_Memory,CR_LLN")
        ]),
        build_fixture(&[("CR_Core_Memory", "CR_Core_Memory,CR_LLN")])
    );

    let ranged_files = "Name=gpu Type=a100 File=/dev/nvidia[0-3]\n";
    for hardware in [NO_HARDWARE, (HARDWARE, HARDWARE)] {
        assert_eq!(
            fix_fixture(&[hardware, (GRES_CONF, ranged_files), ("[0-3]", "*")]),
            build_fixture(&[hardware, (GRES_CONF, ranged_files)])
        );
    }

    let sources = fix_fixture(&[AUTODETECT, ("gpu:a100", "gpu:ampere")]);
    assert!(sources[0].text.contains("Gres=gpu:ampere:4"));
    assert_eq!(sources[1].text.matches("Flags=nvidia_gpu_env").count(), 4);
    assert_eq!(get_problem_rules(&analyze_confirmed(&sources)), [""; 0]);
}

#[test]
fn valid_finer_cores_survive_the_fix_of_another_line() {
    let finer_cores = ("nvidia0 Cores=0-3", "nvidia0 Cores=0-1");
    let mut sources = build_fixture(&[finer_cores, ("nvidia3 Cores=4-7", "nvidia3 Cores=0-3")]);
    let settings = Settings {
        release: "23.11".parse().ok(),
        ..build_confirmed_settings()
    };
    apply_fixes(&mut sources, &settings, FixScope::SafeOnly);
    assert_eq!(sources, build_fixture(&[finer_cores]));
}

#[test]
fn assumed_hardware_makes_a_fix_unsafe_and_never_removes_gpus() {
    let analysis = analyze_sources(&build_fixture(&[("nvidia3", "nvidia7")]));
    let fix = analysis.findings[0].fix.as_ref().unwrap();
    assert!(fix.consequence.as_ref().unwrap().contains("assumes"));

    let one_node_output = format_clush_output("vega1", ONE_GPU);
    for replacements in [
        &[(HARDWARE, &*one_node_output)][..],
        &[AUTODETECT, (HARDWARE, ONE_GPU)],
    ] {
        let sources = build_fixture(replacements);
        assert_withheld(
            &sources,
            &Settings::default(),
            "gpu-missing",
            "each node's own",
        );
    }
}

#[test]
fn fix_without_node_lines_is_unsafe() {
    let sources = build_fixture(&[(SLURM_CONF, ""), ("Cores=4-7", "Cores=4-5")]);
    let analysis = analyze_sources(&sources);
    let fix = get_finding(&analysis, "cores-not-a-socket").fix.as_ref();
    let consequence = fix.unwrap().consequence.as_ref().unwrap();
    assert!(consequence.contains("slurm.conf was not given"));
}

#[test]
fn no_fix_rests_on_hidden_gpus() {
    let output = format_clush_output("vega[1-2]", &ONE_GPU.replace(": 0", ": 2"));
    let sources = build_fixture(&[(HARDWARE, &output)]);
    assert_withheld(
        &sources,
        &Settings::default(),
        "gpu-missing",
        "outside any job",
    );
}

#[test]
fn only_line_local_fixes_are_offered_for_partial_configuration() {
    let settings = build_confirmed_settings();
    for (damage, expected_step) in [
        (("# Kept by hand.", "Include more.conf"), "included files"),
        ((SETTING, "Include nodes.conf"), "included files"),
        ((SETTING, "NodeName=vega3 CPUs 8"), "does not parse"),
    ] {
        let mut sources = build_fixture(&[damage, NO_HARDWARE, ("a100:4", "a100:8")]);
        assert_withheld(&sources, &settings, "count-too-low", expected_step);

        let expected = sources.clone();
        sources[0].text = sources[0].text.replace("RealMemory", "RealMemroy");
        apply_all_fixes(&mut sources);
        assert_eq!(sources, expected);
    }
}

#[test]
fn no_fix_rests_on_a_guessed_release() {
    let numa_cores = [("Cores=0-3", "Cores=0-1"), ("Cores=4-7", "Cores=4-5")];
    // No release has both settings, so none is inferred.
    let old_and_new = [
        ("cons_tres", "cons_res"),
        (SETTING, "SlurmstepdParameters=x"),
    ];
    for (rule, replacements) in [
        ("bad-setting", &old_and_new[..]),
        (
            "unknown-key",
            &[(SETTING, "SlurmstepdParameters=x\nFrontendName=f")],
        ),
        ("unknown-key", &[(SETTING, "NoSuchSetting=0")]),
        ("cores-not-a-socket", &numa_cores),
    ] {
        let mut sources = build_fixture(replacements);
        assert_withheld(&sources, &Settings::default(), rule, "--slurm");

        sources.push(Source::pasted(format_version_log("26.05.1")));
        assert!(get_finding(&analyze_sources(&sources), rule).fix.is_some());
    }
}

fn format_version_log(version: &str) -> String {
    format!("[2030-06-01T10:00:00.000] slurmctld version {version} started on cluster lab\n")
}

#[test]
fn unknown_key_of_a_later_release_is_a_warning_without_a_fix() {
    for replacement in [
        (SETTING, "FutureSetting=1"),
        ("Sockets=2", "Socketz=2 Sockets=2"),
        ("nvidia0", "nvidia0 Future=1"),
    ] {
        let analysis = analyze_fixture_with_paste(&[replacement], &format_version_log("90.05.1"));
        let finding = get_finding(&analysis, "unknown-key");
        assert_eq!((finding.severity, &finding.fix), (Severity::Warning, &None));
        assert!(!analysis.cluster.slurm_conf.has_fatal_error);
        assert!(!analysis.cluster.has_fatal_gres_conf());
    }
}

/// Fifty node classes. Every second one has another GRES.
fn build_many_classes(default_line: &str, gres: &str, gres_conf: &str) -> Vec<Source> {
    let mut slurm_conf = format!("GresTypes=gpu,nic\n{default_line}\n");
    for number in 1..=50 {
        let gres = gres.replace("NIC", if number % 2 == 0 { ",nic:1" } else { "" });
        slurm_conf += &format!("NodeName=n{number} RealMemory={number}000 {gres}\n");
    }
    vec![
        Source::file("slurm.conf", slurm_conf),
        Source::file("gres.conf", gres_conf),
    ]
}

#[test]
fn wrong_word_on_a_shared_line_is_one_edit() {
    let gpus = "Name=gpu Type=a100 File=/dev/nvidia[0-3]\n";
    let tesla_gpus = gpus.replace("a100", "tesla");
    let default_line = "NodeName=DEFAULT Gres=gpu:a100:4";
    for (mut sources, expected) in [
        (
            build_many_classes("", "Gres=gpu:a100:4NIC", &tesla_gpus),
            build_many_classes("", "Gres=gpu:a100:4NIC", gpus),
        ),
        (
            build_many_classes("", "Gres=gpu:a100:8NIC", &tesla_gpus),
            build_many_classes("", "Gres=gpu:a100:4NIC", gpus),
        ),
        (
            build_many_classes(&default_line.replace(":4", ":8"), "", gpus),
            build_many_classes(default_line, "", gpus),
        ),
    ] {
        assert_eq!(apply_all_fixes(&mut sources).fixes.len(), 1);
        assert_eq!(sources, expected);
    }
}

#[test]
fn fixes_respect_line_continuations() {
    let unknown_last_pair = ("a100:4\n", "a100:4 \\ # Note.\n  Unheard=1\n");
    assert_eq!(
        fix_fixture(&[unknown_last_pair]),
        build_fixture(&[("a100:4\n", "a100:4 # Note.\n")])
    );

    let divided_pair = [("a100:4", "a100:\\\n5")];
    assert_eq!(fix_fixture(&divided_pair), build_fixture(&divided_pair));
}

#[test]
fn independent_fixes_are_not_limited_by_the_number_of_rounds() {
    // One analysis offers 100 fixes.
    let node_count = 100 * MAX_ROUNDS + 1;
    let mut slurm_conf = "GresTypes=gpu\n".to_owned();
    let mut gres_conf = String::new();
    for index in 0..node_count {
        slurm_conf += &format!("NodeName=n{index} Gres=gpu:t{index}:1\n");
        gres_conf += &format!("NodeName=n{index} Name=gpu Type=x{index} File=/dev/nvidia0\n");
    }
    let mut sources = [("slurm.conf", slurm_conf), ("gres.conf", gres_conf)]
        .map(|(name, text)| Source::file(name, text));
    let applied = apply_fixes(&mut sources, &Settings::default(), FixScope::IncludeUnsafe);
    assert!(!applied.has_reached_round_limit);
    assert_eq!(applied.fixes.len(), node_count);
}
