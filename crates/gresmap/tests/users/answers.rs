//! The verdict and the map of the user view.

use gresmap::form::RequestForm;
use gresmap::user_guide::{UserAnswer, UserScript, Verdict};
use gresmap::{Analysis, Source};
use itertools::Itertools;

use crate::common::{analyze_paste, analyze_sources, build_fixture};
use crate::{analyze_document, create_site};

const MIG_AND_SHARDS: &str = include_str!("../../../../static/examples/mig-and-shards.txt");

/// Formats all that the view shows of the answer to `request`, tooltips included.
fn format_answer(request: &str, analysis: &Analysis) -> String {
    let answer = UserAnswer::new(request, None, analysis);
    let mut lines = vec![format!("> {request}"), answer.headline];
    lines.extend(answer.explanation);
    lines.extend(answer.warnings);
    lines.extend(answer.advice.map(|advice| advice.sentence));
    lines.extend(answer.caveats);
    for map in &answer.maps {
        lines.extend(
            map.list_task_rows(analysis)
                .iter()
                .map(|row| row.join(" | ")),
        );
        let svg = map.draw(analysis, 360).to_string();
        for internal in [
            "IDX",
            "/dev/",
            "Slurm",
            "RealMemory",
            "request A",
            ">A<",
            "Core 0",
            "Cores 0",
        ] {
            assert!(!svg.contains(internal), "{request}: {internal}\n{svg}");
        }
    }
    lines.join("\n")
}

#[test]
fn answers_in_plain_words() {
    let site = analyze_document(&create_site(&[]));
    let mig = analyze_paste(MIG_AND_SHARDS);
    let fixture = analyze_sources(&build_fixture(&[]));
    let answers = [
        (
            "srun -A physics -N2 --ntasks-per-node=2 -c4 --gres=gpu:2",
            &site,
        ),
        ("sbatch --gres=gpu:9", &site),
        ("sbatch --gres=gpu:1 --time=3-0", &site),
        ("sbatch -p interactive --gres=gpu:1", &site),
        ("sbatch -p acceptanse --gres=gpu:1", &site),
        ("sbatch -c2", &site),
        ("srun --gres=gpu:1g.10gb:1 --mem=8G", &mig),
        ("srun --gres=shard:2 --mem=8G", &mig),
        ("srun -n4 -c2 --gpus-per-task=1", &fixture),
        (
            "#!/bin/bash\n#SBATCH --gres=gpu:1\nsrun --gres=gpu:2 ./program",
            &fixture,
        ),
    ];
    let texts = answers.map(|(request, analysis)| format_answer(request, analysis));
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn advice_gives_a_script_that_runs_and_keeps_the_commands() {
    let analysis = analyze_document(&create_site(&[]));
    let script =
        "#!/bin/bash\n#SBATCH --gres=gpu:h100:6\n#SBATCH -c80 --time=1-0\nmodule load cuda\n";
    let answer = UserAnswer::new(script, None, &analysis);
    assert_ne!(answer.verdict, Verdict::Runs);
    let changed_script = answer.advice.unwrap().request.unwrap();
    assert!(changed_script.ends_with("module load cuda\n"));
    let answer = UserAnswer::new(&changed_script, None, &analysis);
    assert_eq!(answer.verdict, Verdict::Runs, "{changed_script}");
}

#[test]
fn running_jobs_and_drained_nodes_of_a_snapshot_change_no_answer() {
    let snapshot = include_str!("../inputs/scontrol.txt");
    let analysis = analyze_sources(&[Source::pasted(snapshot)]);
    assert!(!gresmap::Timeline::from_analysis(&analysis).jobs.is_empty());
    let node_count = analysis.cluster.slurm_conf.node_count();
    let answer = UserAnswer::new(
        &format!("sbatch -N{node_count} --exclusive"),
        None,
        &analysis,
    );
    assert_eq!(answer.verdict, Verdict::Runs);
}

#[test]
fn the_map_has_the_cores_that_a_wrapper_gives() {
    let analysis = analyze_sources(&build_fixture(&[("task/affinity,", "")]));
    let form = RequestForm {
        gpus_per_node: "4".into(),
        ..RequestForm::default()
    };
    let partition = &analysis.cluster.slurm_conf.partitions[0];
    let job_script = form.build_script(partition, &analysis).unwrap();
    let script = UserScript::new(&job_script, &analysis.cluster);
    assert!(script.wrapper.is_some());
    let answer = UserAnswer::new(&script.text, job_script.get_binding(), &analysis);
    let rows = answer.maps[0].list_task_rows(&analysis);
    let rows = rows.iter().map(|row| row.join(" ")).collect_vec();
    assert_eq!(rows, ["0 2 GPU 0", "1 2 GPU 1", "2 2 GPU 2", "3 2 GPU 3"]);
}
