//! Who a request's job belongs to.

use gresmap_slurm::request::strip_steps;
use gresmap_slurm::{Cluster, Release, Scheduler};

fn get_user(command: &str) -> Option<String> {
    let cluster = Cluster::of_texts("NodeName=n1 CPUs=4", "", None, Release::default());
    let outcome = Scheduler::idle(&cluster).predict(command);
    outcome.grants()[0].owner.user.clone()
}

#[test]
fn sudo_and_uid_name_the_user() {
    for command in [
        "sudo -u alice salloc -n1",
        "$ sudo -E -ualice srun -u hostname",
        "/usr/bin/sudo -iu alice -g users -- sbatch --wrap=true",
        "sudo --user=alice salloc",
        "sudo sbatch --uid=alice --wrap=true",
        "#!/bin/sh\n#SBATCH --uid alice\ntrue",
    ] {
        assert_eq!(get_user(command).as_deref(), Some("alice"), "{command}");
        assert_eq!(get_user(&strip_steps(command)).as_deref(), Some("alice"));
    }
    assert_eq!(get_user("sudo salloc").as_deref(), Some("root"));
    assert_eq!(get_user("srun sudo -u alice id"), None);
}
