//! Intel's xpu-smi.

use gresmap::Source;

use crate::common::*;
use crate::helpers::*;

const DISCOVERY: &str = "\
+-----------+------------------------------------------------+
| Device ID | Device Information                             |
+-----------+------------------------------------------------+
| 0         | Device Name: Intel(R) Data Center GPU Max 1100 |
|           | SOC UUID: zqx                                  |
|           | PCI BDF Address: 0000:29:00.0                  |
|           | DRM Device: /dev/dri/card1                     |
+-----------+------------------------------------------------+
| 1         | Device Name: Intel(R) Data Center GPU Max 1100 |
|           | PCI BDF Address: 0000:9a:00.0                  |
|           | DRM Device: /dev/dri/card2                     |
+-----------+------------------------------------------------+
";
const DUMP: &str = "Device ID,Device Name,Serial Number,PCI BDF Address
0,\"Intel(R) Data Center GPU Max 1100\",\"zqx\",\"0000:29:00.0\"
1,\"Intel(R) Data Center GPU Max 1100\",\"zqx\",\"0000:9a:00.0\"
";
const JSON: &str = r#"{
    "device_list": [
        {
            "device_id": 0,
            "device_name": "Intel(R) Data Center GPU Max 1100",
            "pci_bdf_address": "0000:29:00.0",
            "uuid": "zqx"
        },
        {
            "device_id": 1,
            "device_name": "Intel(R) Data Center GPU Max 1100",
            "pci_bdf_address": "0000:9a:00.0"
        }
    ]
}
"#;
const SUMMARY: &str = "|   0  Intel(R) Data Center G  Off  | 0000:29:00.0  Off | Disabled |
|   1  Intel(R) Data Center G  Off  | 0000:9a:00.0  Off | Disabled |
";
const ONE_DEVICE: &str = "| Device ID | Device Information |
| 0 | Device Type: GPU |
|   | Device Name: Intel(R) Data Center GPU Max 1100 |
|   | Serial Number: zqx |
";
const TOPOLOGY_AND_FILES: &str = "         GPU 0/0  GPU 1/0  CPU Affinity
GPU 0/0  S        SYS      0-3,8-11
GPU 1/0  SYS      S        4-7,12-15
total 0
lrwxrwxrwx 1 root root 13 Jan  1 00:00 pci-0000:29:00.0-render -> ../renderD129
lrwxrwxrwx 1 root root 13 Jan  1 00:00 pci-0000:9a:00.0-render -> ../renderD128
";

fn format_node(discovery: &str) -> String {
    format!("{}{discovery}{TOPOLOGY_AND_FILES}", get_cpu_output())
}

#[test]
fn every_form_gives_the_same_gres_conf() {
    for output in [DISCOVERY, DUMP, JSON, SUMMARY] {
        let analysis = analyze_hardware(&format_node(output));
        assert_eq!(list_minors(&analysis), [Some(129), Some(128)], "{output}");
        assert_eq!(get_problem_rules(&analysis), [""; 0]);
        let config = generate_with_autodetect(&analysis);
        assert_eq!(list_setting_lines(&config.gres_conf), ["AutoDetect=oneapi"]);
        assert_eq!(
            list_setting_lines(&generate_default_config(&analysis).gres_conf),
            [
                "Name=gpu File=/dev/dri/renderD129 Cores=0-3 Flags=intel_gpu_env",
                "Name=gpu File=/dev/dri/renderD128 Cores=4-7 Flags=intel_gpu_env",
            ]
        );
    }
}

#[test]
fn card_number_gives_no_render_node() {
    let analysis = analyze_hardware(DISCOVERY);
    assert_eq!(list_minors(&analysis), [None, None]);
    assert!(!generate_default_config(&analysis).is_complete);
}

#[test]
fn one_device_gives_no_gpu_count() {
    let analysis = analyze_hardware(ONE_DEVICE);
    assert_eq!(get_problem_rules(&analysis), ["gpu-list-partial"]);
    let analysis = analyze_hardware(&format!("{DISCOVERY}{ONE_DEVICE}"));
    assert_eq!(list_minors(&analysis).len(), 2);
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

#[test]
fn old_releases_get_explicit_lines_with_flags_that_they_know() {
    for (release, has_flag) in [("22.05", true), ("21.08", false)] {
        let analysis = analyze_for_release(release, &[Source::pasted(format_node(DISCOVERY))]);
        let gres_conf = generate_with_autodetect(&analysis).gres_conf;
        assert!(gres_conf.contains("\nName=gpu File=/dev/dri/renderD129"));
        assert_eq!(gres_conf.contains("intel_gpu_env"), has_flag);
    }
}

#[test]
fn only_oneapi_detects_the_gpus() {
    for (mode, is_reported) in [("oneapi", false), ("nvml", true)] {
        let analysis = analyze_sources(&[
            Source::file(
                "slurm.conf",
                "NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:max_1100:2\n",
            ),
            Source::file("gres.conf", format!("AutoDetect={mode}\n")),
            Source::pasted(format_node(DISCOVERY)),
        ]);
        assert_eq!(
            list_rules(&analysis).contains(&"detects-other-vendor"),
            is_reported
        );
        let gpus = analysis.cluster.classes[0].registration.gpus();
        assert_eq!(gpus.len(), if is_reported { 0 } else { 2 });
    }
}
