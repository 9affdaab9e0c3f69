//! Secrets stay in the sources, and reach no report.

mod common;

use common::*;
use gresmap::fix::FixScope;
use gresmap::generate::{GeneratorOptions, generate_config};
use gresmap::secrets::MASK;
use gresmap::{Analysis, Settings, Source, Timeline, diff, markdown, report};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use gresmap_testing::secrets::{MARKER, generate_planted_secret};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

/// Every report, snippet, diff and generated file of `sources`.
fn render_outputs(sources: &[Source], settings: &Settings) -> String {
    let analysis = Analysis::of(sources, settings);
    let mut output = markdown::format_report(&analysis, &[]);
    output += &serde_json::to_string(&report::build_findings(&analysis)).unwrap();
    for finding in &analysis.findings {
        for span in finding.spans() {
            output += &format!("{:?}\n", analysis.input.quote_line(span));
        }
        for edit in finding.fix.iter().flat_map(|fix| &fix.edits) {
            output += &edit.text;
        }
    }
    output
        + &format!(
            "{:?}",
            generate_config(&analysis, &GeneratorOptions::default())
        )
}

fn apply_every_fix(sources: &[Source], settings: &Settings) -> Vec<Source> {
    let mut fixed = sources.to_vec();
    apply_fixes(&mut fixed, settings, FixScope::IncludeUnsafe);
    fixed
}

/// Asserts that fixes keep the secret `value`, and that no output has it.
fn assert_secret_is_kept(sources: &[Source], settings: &Settings, value: &str) {
    let fixed = apply_every_fix(sources, settings);
    let mut output = render_outputs(sources, settings) + &render_outputs(&fixed, settings);
    for (before, after) in sources.iter().zip(&fixed) {
        let count_values = |source: &Source| source.text.matches(value).count();
        assert_eq!(count_values(after), count_values(before), "{}", after.text);
        assert_eq!(after.text.contains(MASK), before.text.contains(MASK));
        output += &diff::between(&before.text, &after.text);
    }
    assert!(!output.contains(MARKER), "{output}");
}

#[test]
fn planted_secret_reaches_no_output_and_survives_fixes() {
    let strategy = (generate_faulty_cluster(), generate_planted_secret());
    let result = TestRunner::new(build_seeded_config(120)).run(&strategy, |(input, secret)| {
        let sources = secret.insert(&input.sources, MARKER);
        assert_secret_is_kept(&sources, &input.settings, secret.value);
        let longer_sources = secret.insert(&input.sources, &MARKER.repeat(30));
        prop_assert_eq!(
            render_outputs(&sources, &input.settings),
            render_outputs(&longer_sources, &input.settings)
        );
        Ok(())
    });
    result.unwrap();
}

#[test]
fn planted_secret_reaches_no_output_of_a_sample() {
    let samples = load_samples().into_iter().map(|(_, sources)| sources);
    for sources in samples.chain([build_fixture(&[])]) {
        let result =
            TestRunner::new(build_seeded_config(2)).run(&generate_planted_secret(), |secret| {
                let sources = secret.insert(&sources, MARKER);
                assert_secret_is_kept(&sources, &Settings::default(), secret.value);
                Ok(())
            });
        result.unwrap();
    }
}

#[test]
fn fixes_beside_a_secret_use_its_true_length() {
    let lines = "NodeName=n1 Reason=\"token: a long one\" RealMemroy=8\nJobCompPas=a#b";
    let sources = build_fixture(&[("DefMemPerCPU=100", lines)]);
    let analysis = analyze_sources(&sources);
    let span = analysis.findings[0].span.unwrap();
    assert_eq!(&lines[span.start..span.end], "RealMemroy=8");
    let quoted = analysis.input.quote_line(span).unwrap();
    assert_eq!(
        quoted.text,
        "NodeName=n1 Reason=\"token: ********\" RealMemroy=8"
    );
    assert_eq!(&quoted.text[quoted.highlight], "RealMemroy=8");

    let fixed = apply_every_fix(&sources, &Settings::default());
    let expected = lines.replace("roy", "ory").replace("Pas=", "Pass=");
    assert!(fixed[0].text.contains(&expected), "{}", fixed[0].text);
}

#[test]
fn no_fix_deletes_a_secret() {
    let sources = build_fixture(&[("DefMemPerCPU=100", "Token=a\nColour=red")]);
    let fixed = apply_every_fix(&sources, &Settings::default());
    assert!(fixed[0].text.contains("Token=a"), "{}", fixed[0].text);
}

#[test]
fn malformed_password_line_is_still_an_error() {
    let analysis = analyze_sources(&build_fixture(&[("DefMemPerCPU=100", "JobCompPass=a b")]));
    assert_eq!(get_problem_rules(&analysis), ["not-a-pair"]);
    for line in [
        "JobCompPass=\"a b\"",
        "JobCompPass=a#b c",
        "JobCompPass=a # b",
    ] {
        let analysis = analyze_sources(&build_fixture(&[("DefMemPerCPU=100", line)]));
        assert!(get_problem_rules(&analysis).is_empty(), "{line}");
    }
}

#[test]
fn changed_secret_is_noticed() {
    let parse_input = |line| analyze_sources(&build_fixture(&[("DefMemPerCPU=100", line)])).input;
    let before = parse_input("JobCompPass=a # old\nAuthInfo=\\\npassword=a");
    let after = parse_input("JobCompPass=\"a\" # new\nAuthInfo=password=b");
    assert_eq!(before.list_changed_secrets(&after), ["AuthInfo"]);
}

#[test]
fn diffs_and_reported_requests_are_masked() {
    let before = "JobComp\x1b[1mPass\x1b[m=zqx\nA=1\n";
    let hunks = diff::between(before, &before.replace("A=1", "A=2"));
    assert_eq!(
        hunks,
        "@@ -1,2 +1,2 @@\n JobCompPass=********\n-A=1\n+A=2\n"
    );

    let analysis = analyze_sources(&build_fixture(&[]));
    let command = "srun --export=SLURM_JWT=zqx --gpus=1 train --token zqx";
    let timeline = Timeline::from_analysis(&analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(command);
    let job = report::build_job(&outcome, &timeline, &analysis);
    let text = markdown::format_report(&analysis, &[(command.to_owned(), &job)]);
    assert!(
        text.contains("--gpus=1") && !text.contains(MARKER),
        "{text}"
    );
}
