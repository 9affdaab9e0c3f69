//! The commands whose output the user can paste.

use gresmap::{
    COLLECT_AMD_COMMAND, COLLECT_COMMAND, COLLECT_INTEL_COMMAND, COLLECT_MULTI_NODE_COMMAND,
    COLLECT_POLICY_COMMAND, COLLECT_SACCT_COMMAND, COLLECT_SCONTROL_COMMAND, PROBE_COMMAND,
    build_collect_script,
};
use yew::prelude::*;

use crate::components::common::{
    CopyButton, DownloadButton, ModalDialog, ShellCommand, TextProvider,
};
use crate::components::page::PageProps;

#[component]
pub fn CollectDialog(PageProps { page }: &PageProps) -> Html {
    let get_script = TextProvider::from(|()| build_collect_script(None).unwrap_or_default());
    html! {
        <ModalDialog {page} title="What to paste">
            <h3>{"Everything at once"}</h3>
            <p>{"This script prints Slurm's files without their secrets, the state of the cluster, \
                 and the hardware of the nodes that you name. It only reads."}</p>
            <div class="row">
                <DownloadButton file_name="collect.sh" label="Download the script" get_text={&get_script} />
                <CopyButton subject="the script" get_text={get_script} />
            </div>
            <ShellCommand command="sh collect.sh 'gpu[01-04]' > cluster.txt" />
            <p>{"Or paste slurm.conf and gres.conf, and the output of any of these."}</p>
            <h3>{"One node with NVIDIA GPUs"}</h3>
            <ShellCommand command={COLLECT_COMMAND} />
            <h3>{"Many nodes, with your own host list"}</h3>
            <ShellCommand command={COLLECT_MULTI_NODE_COMMAND} />
            <h3>{"One node with AMD GPUs"}</h3>
            <ShellCommand command={COLLECT_AMD_COMMAND} />
            <h3>{"One node with Intel GPUs"}</h3>
            <ShellCommand command={COLLECT_INTEL_COMMAND} />
            <h3>{"The live cluster, with its running jobs"}</h3>
            <ShellCommand command={COLLECT_SCONTROL_COMMAND} />
            <h3>{"Its accounts, QOS and reservations"}</h3>
            <ShellCommand command={COLLECT_POLICY_COMMAND} />
            <h3>{"Its past jobs"}</h3>
            <ShellCommand command={COLLECT_SACCT_COMMAND} />
            <h3>{"The probe, which tests a prediction, with your own options"}</h3>
            <ShellCommand command={format!("srun -n2 --gpus-per-task=1 {PROBE_COMMAND}")} />
        </ModalDialog>
    }
}
