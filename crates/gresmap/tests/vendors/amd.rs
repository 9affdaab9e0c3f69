//! AMD's compute partitions.

use gresmap::Source;

use crate::common::*;
use crate::helpers::*;

const ROCM_SMI: &str = "$ rocm-smi --showbus --showtopo --showproductname
GPU[0] : PCI Bus: 0000:10:00.0
GPU[1] : PCI Bus: 0000:10:00.1
GPU[2] : PCI Bus: 0000:90:00.0
GPU[3] : PCI Bus: 0000:90:00.1
GPU[0] : Card Series: AMD Instinct MI300X
GPU[0] : (Topology) Numa Node: 0
GPU[1] : (Topology) Numa Node: 0
GPU[2] : (Topology) Numa Node: 1
GPU[3] : (Topology) Numa Node: 1
";
const BY_PATH: &str = "$ ls -l /dev/dri/by-path
lrwxrwxrwx 1 root root 13 Jan  1 00:00 pci-0000:10:00.0-render -> ../renderD128
lrwxrwxrwx 1 root root 13 Jan  1 00:00 pci-0000:90:00.0-render -> ../renderD136
lrwxrwxrwx 1 root root 13 Jan  1 00:00 platform-amdgpu_xcp_0-render -> ../renderD129
";
const MINORS: [u32; 4] = [128, 129, 136, 137];

/// Fills in `template` for each partition. Some releases print function 0 for all of them.
fn format_partitions(template: &str) -> String {
    let format_partition = |(index, minor): (usize, u32)| {
        template
            .replace("INDEX", &index.to_string())
            .replace("ADDRESS", ["0000:10:00.0", "0000:90:00.0"][index / 2])
            .replace("MINOR", &minor.to_string())
    };
    MINORS
        .into_iter()
        .enumerate()
        .map(format_partition)
        .collect()
}

#[test]
fn amd_smi_list_gives_the_render_node_of_each_partition() {
    let text = "GPU: INDEX\n    BDF: ADDRESS\n    UUID: zqx\n    RENDER: renderDMINOR\n\n";
    let json = "{\n  \"gpu\": INDEX,\n  \"bdf\": \"ADDRESS\",\n  \"uuid\": \"zqx\",\n  \"render\": \"renderDMINOR\"\n},\n";
    for list in [
        format_partitions(text),
        format_partitions(json),
        "gpu,gpu_bdf,gpu_uuid,render\n".to_owned()
            + &format_partitions("INDEX,ADDRESS,zqx,renderDMINOR\n"),
    ] {
        let cpus = get_cpu_output();
        let analysis = analyze_hardware(&format!("{cpus}{ROCM_SMI}$ amd-smi list -e\n{list}"));
        assert_eq!(list_minors(&analysis), MINORS.map(Some), "{list}");
        let config = generate_default_config(&analysis);
        assert!(config.is_complete, "{}", config.gres_conf);
        assert!(
            config
                .gres_conf
                .contains("File=/dev/dri/renderD137 Cores=4-7 Flags=amd_gpu_env")
        );
    }
}

#[test]
fn partition_does_not_get_the_render_node_of_its_card() {
    let list = format_partitions("GPU: INDEX\n    BDF: ADDRESS\n");
    for output in [ROCM_SMI, &list] {
        let analysis = analyze_hardware(&format!("{}{output}{BY_PATH}", get_cpu_output()));
        assert_eq!(list_minors(&analysis), [Some(128), None, Some(136), None]);
        let config = generate_default_config(&analysis);
        assert!(!config.is_complete);
        assert!(config.gres_conf.contains("`amd-smi list -e`"));
    }
}

#[test]
fn autodetect_keeps_known_render_nodes_and_accepts_configured_ones() {
    for files in ["[128-129,136-137]", "[128,130,136,140]"] {
        let analysis = analyze_sources(&[
            Source::file(
                "slurm.conf",
                "NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4\n",
            ),
            Source::file(
                "gres.conf",
                format!("AutoDetect=rsmi\nName=gpu File=/dev/dri/renderD{files}\n"),
            ),
            Source::pasted(format!("{}{ROCM_SMI}{BY_PATH}", get_cpu_output())),
        ]);
        let gpus = analysis.cluster.classes[0].registration.gpus();
        assert_eq!(gpus.len(), 4, "{:?}", analysis.findings);
        assert!(gpus.iter().any(|gpu| gpu.file == "/dev/dri/renderD136"));
    }
}

#[test]
fn two_wordings_of_a_model_are_one_machine() {
    let names =
        format_partitions("GPU: INDEX\n    ASIC:\n        MARKET_NAME: Instinct MI300X OAM\n");
    let analysis = analyze_hardware(&format!("{ROCM_SMI}$ amd-smi static\n{names}"));
    assert_eq!(list_minors(&analysis).len(), 4);
}
