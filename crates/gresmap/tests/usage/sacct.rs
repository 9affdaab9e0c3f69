//! The layouts of sacct's output, and its unusual rows.

use gresmap::paste::split_paste;
use gresmap::replay::ReplayError;
use gresmap::report;
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::common::*;
use crate::replay::{CLUSTER, HEADER, HISTORY, analyze_history, list_hours};

/// A slurm.conf, and four commands of Slurm 26.11 with their output.
const RECORDED_SESSION: &str = include_str!("../inputs/sacct.txt");
const COLUMN_COUNT: usize = 7;
const UNUSUAL_CELLS: [&str; 14] = [
    "",
    "None",
    "Unknown",
    "-1",
    "é+",
    "a|b",
    "99999999999999999999",
    "9999-12-31T23:59:59",
    "0001-01-01T00:00:00",
    "gpu[01-",
    "gpu[01-99]",
    "cpu=4294967295,gres/gpu=18446744073709551615,mem=1e30P,node=4294967295",
    "cpu=0,gres/gpu:x=9,mem=0,node=0",
    "cpu=1,gres/shard=3,gres/=1,=",
];

fn replay_history(history: &str) -> Result<report::Replay, ReplayError> {
    run_replay(&analyze_history(CLUSTER, history), None)
}

fn split_cells(history: &str) -> Vec<Vec<&str>> {
    history
        .lines()
        .map(|line| line.split('|').collect())
        .collect()
}

fn format_aligned(rows: &[Vec<&str>]) -> String {
    let format_row = |cells: &[&str]| cells.iter().map(|cell| format!("{cell:>45} ")).join("");
    let mut lines: Vec<String> = rows.iter().map(|row| format_row(row)).collect();
    lines.insert(1, format_row(&[&*"-".repeat(45); COLUMN_COUNT]));
    lines.join("\n")
}

#[test]
fn recorded_layouts_have_the_same_jobs() {
    let parts: Vec<&str> = RECORDED_SESSION.split("$ ").collect();
    let replay_part = |part| run_replay(&analyze_history(parts[0], &format!("$ {part}")), None);
    for part in &parts[1..4] {
        let report = replay_part(part).unwrap();
        let last_sample = report.recorded.samples.last().unwrap();
        assert_eq!(
            (last_sample.used_gpus, last_sample.idle_gpus),
            (2.0, 9.0),
            "{part}"
        );
    }
    let message = replay_part(&parts[4]).unwrap_err().to_string();
    assert!(
        message.contains("`Start`") && message.contains("`AllocTRES`"),
        "{message}"
    );
}

#[test]
fn history_is_found_inside_a_longer_paste() {
    let expected = replay_history(HISTORY).unwrap().recorded;
    for paste in [
        format!("{CLUSTER}{HISTORY}"),
        format!("{HISTORY}{CLUSTER}"),
        format!("{CLUSTER}[root@login ~]# sacct -P\n{HISTORY}[root@login ~]# "),
        format!("{CLUSTER}{HISTORY}").replace('\n', "\r\n"),
        format!(
            "{CLUSTER}{}",
            HISTORY.replace(HEADER, &HEADER.to_lowercase())
        ),
    ] {
        for analysis in [analyze_paste(&paste), analyze_sources(&split_paste(&paste))] {
            assert_eq!(
                run_replay(&analysis, None).unwrap().recorded,
                expected,
                "{paste}"
            );
        }
    }
}

#[test]
fn each_run_counts_once() {
    let tres = "gpu01|1|cpu=8,gres/gpu=1,mem=1G,node=1";
    let rows = [
        "1|gpu|2026-03-02T00:00:00|2026-03-02T01:00:00",
        // A step, and the row again from an overlapping command.
        "1.batch||2026-03-02T00:00:00|2026-03-02T01:00:00",
        "1|gpu|2026-03-02T00:00:00|2026-03-02T01:00:00",
        // The job after it was requeued.
        "1|gpu|2026-03-02T02:00:00|2026-03-02T04:00:00",
        // It runs until the last time of the output.
        "2|gpu|2026-03-02T03:00:00|Unknown",
        // These never started.
        "3|gpu|None|2026-03-02T01:00:00",
        "4|gpu|Unknown|Unknown",
    ];
    let rows = rows.map(|row| format!("{row}|{tres}\n")).concat();
    let report = replay_history(&format!("{HEADER}\n{rows}")).unwrap();
    assert_eq!(report.job_count, 3);
    assert_eq!(list_hours(&report.recorded), [4.0, 60.0, 0.0]);
}

#[test]
fn error_names_what_the_input_lacks() {
    for (history, expected_text) in [
        (String::new(), "no output of sacct"),
        (HISTORY.replace("AllocTRES", "Comment"), "`AllocTRES`"),
        (HISTORY.replace("|End|", "|Submit|"), "`End`"),
        (
            HISTORY.replace("|gpu0", "|other0"),
            "node that the configuration defines",
        ),
        (format!("{HEADER}\n"), "no job"),
    ] {
        let message = replay_history(&history).unwrap_err().to_string();
        assert!(message.contains(expected_text), "{message}");
    }
}

proptest! {
    #![proptest_config(build_seeded_config(96))]

    #[test]
    fn column_order_and_layout_do_not_matter(
        order in Just(Vec::from_iter(0..COLUMN_COUNT)).prop_shuffle(),
    ) {
        let expected = replay_history(HISTORY);
        let rows: Vec<Vec<&str>> = (split_cells(HISTORY).iter())
            .map(|row| order.iter().map(|&index| row[index]).collect())
            .collect();
        let format_parsable = |end| rows.iter().map(|row| row.join("|") + end).join("");
        for history in [format_parsable("\n"), format_parsable("|\n"), format_aligned(&rows)] {
            prop_assert_eq!(&replay_history(&history), &expected, "{}", history);
        }
    }

    #[test]
    fn unusual_cells_give_an_error_or_consistent_hours(
        edits in prop::collection::vec(
            (any::<Index>(), 0..COLUMN_COUNT, select(&UNUSUAL_CELLS[..])),
            1..8,
        ),
    ) {
        let mut rows = split_cells(HISTORY);
        for (row_index, column_index, cell) in edits {
            row_index.get_mut(&mut rows[1..])[column_index] = cell;
        }
        let history = rows.iter().map(|row| row.join("|")).join("\n");
        let analysis = analyze_history(CLUSTER, &history);
        if let Ok(report) = run_replay(&analysis, Some(&analysis)) {
            let [used, idle, stranded] = list_hours(&report.recorded);
            prop_assert!(used >= 0.0 && (0.0..=idle).contains(&stranded), "{}", history);
        }
    }
}
