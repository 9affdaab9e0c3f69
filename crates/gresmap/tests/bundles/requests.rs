//! A shared request has the outcome and the caveats of the original, and none of its names.

use gresmap::bundle::{BundleScope, redact_request};
use gresmap::document::Document;

use crate::common::build_fixture;
use crate::results::{assert_same_results, share_document};

/// Each has the word "secret" wherever no answer depends on the text.
const REQUESTS: &[&str] = &[
    "SECRET=secret SBATCH_GRES=gpu:1 SBATCH_ACCOUNT=secret sbatch --array=1-3%2 --wrap=secret",
    "srun –secret",
    "srun -n2 --gpus-per-task=1 --gres-flags=allow-task-sharing secret",
    "salloc -n2 srun -n1 secret",
    "sbatch --export=secret=1 -n2 <<E\n#!/bin/sh\nsrun -n \\$secret secret\nE",
    "#!/bin/sh\n#SBATCH -n2 --gpus=2\nfor secret in $(seq $SLURM_NTASKS); do srun --exact -n1 -G1 secret $secret & done\nwait",
    "#!/bin/sh\n#SBATCH -N2\nsecret=($(scontrol show hostnames))\nsrun -N1 -w ${secret[1]} secret\n#SBATCH -J secret",
    "#!/bin/sh\n#SBATCH -n2 -G2\nexport SLURM_GPU_BIND=map_gpu:1 SLURM_SECRET=secret\nunset SLURM_NTASKS\nsrun secret",
    "#!/bin/sh\nfor f in /secret/*; do srun secret & done\nparallel srun secret",
    "sbatch -A secret -J secret -D /secret -w vega2 --gpus=2 secret.sh",
    "sbatch -M secret -F /home/secret/nodes --gres=gpu:1 secret.sh",
    "salloc --reservation=secret -q secret -L secret:2 --extra=secret --mail-user=secret@secret",
    "secret@secret:~$ srun --container-image=secret --export=TOKEN=secret -n2 secret # secret",
    "salloc --exclusive=mcs --mcs-label=secret --overcommit -n4",
    "salloc -w /home/secret/hosts",
    "salloc -w $(secret) -x `secret` -p $secret --gpus=$N",
    "salloc --gpus=1 : --gpus=2 secret",
    "salloc --no-such-option=secret",
    "salloc -Ysecret",
    "salloc -A secret --gpus",
    "salloc --gres= -n2",
    "salloc -J 'secret",
    "secret --gpus=1",
    "sbatch --gpus=2 --wrap 'srun -J secret --gpus=3 secret'",
    "sbatch --gpus=2 --wrap secret",
    "salloc -x vega[1-3] -C 'vega|vega1'",
    "#!/bin/secret\n#SBATCH -J secret -w vega2 --gpus=2\n# secret\nTOKEN=secret\nsrun secret",
    "#!/bin/sh\n#SBATCH -n2\nN=1 \nsrun -n$N -o secret secret &\nsrun -n $SLURM_NTASKS secret &\nwait",
    "#!/bin/sh\n#SBATCH --gpus=$N\nsecret",
    "#!/bin/sh\n#SBATCH --gpus=1 secret",
    "#!/bin/sh\n#SBATCH --gpus=1\n#SBATCH hetjob\n#SBATCH --gpus=2 -A secret",
    "#!/bin/sh\r\n#SBATCH -n2\r\nsrun --bad=secret\r\nsrun -w $SLURM_NODELIST bash -c 'secret\r\n'",
];

#[test]
fn request_keeps_its_outcome_and_loses_its_names() {
    let many_steps = format!("#!/bin/sh\n{}", "srun secret\n".repeat(40));
    for request in REQUESTS.iter().copied().chain([many_steps.as_str()]) {
        let document = Document {
            requests: vec![request.to_owned()],
            ..Document::new(build_fixture(&[]))
        };
        assert_same_results(&document);
        let redacted = redact_request(request);
        assert!(!redacted.contains("secret"), "{redacted}");
    }
}

#[test]
fn request_keeps_its_spelling_unless_a_word_is_removed() {
    for request in ["srun -N1 -n 8 --gpus 2 -p main", "-c4 --gres=gpu:1"] {
        assert_eq!(redact_request(request), request);
    }
    for request in ["srun -n2 -Jsecret", "srun -n2 -J secret", "srun -n2 secret"] {
        assert_eq!(redact_request(request), "srun --ntasks=2");
    }
}

#[test]
fn timeline_keeps_its_job_ids_and_loses_its_comments() {
    let requests = REQUESTS.iter().filter(|request| !request.contains('\n'));
    let commands = [
        "# secret",
        "$ busy vega1 gpus=0 cores=0-1 mem=10",
        "busy vega9 gpus=0",
        "busy vega2 secret",
        "lose vega2 1 # secret",
        "restart slurmd vega2",
        "scancel secret",
        "scancel 16",
        "--gpus=1",
    ];
    let lines: Vec<&str> = requests.copied().chain(commands).collect();
    let document = Document {
        timeline: lines.join("\n"),
        ..Document::new(build_fixture(&[]))
    };
    assert_same_results(&document);
    let timeline = share_document(&document, BundleScope::Everything, true).timeline;
    assert!(
        !timeline.contains("secret") && !timeline.contains("vega"),
        "{timeline}"
    );
    assert_eq!(timeline.lines().count(), lines.len() - 1);
}
