//! lstopo's XML.

use gresmap::report;
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

use crate::common::*;
use crate::helpers::*;

const NVIDIA_DEVICE: &str = r#"pci_type="0302 [10de:20b0] [10de:134f] a1">
<object type="OSDev" name="nvml0">
<info name="GPUModel" value="NVIDIA A100"/>
<info name="NVIDIASerial" value="zqx"/>
</object>
<object type="OSDev" name="renderD128"/>"#;
const AMD_DEVICE: &str = r#"pci_type="1200 [1002:74a1] [1002:74a1] 00">
<object type="OSDev" name="renderD1SOCKET0"/>
<object type="OSDev" name="rsmi0"/>"#;

/// Two sockets of two cores, each with a GPU, a NIC and a console adapter.
fn format_xml(version: u32, gpu: &str) -> String {
    let root = if version == 1 {
        String::new()
    } else {
        format!(" version=\"{version}.0\"")
    };
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE topology SYSTEM \"hwloc.dtd\">\n<topology{root}>\n\
         <object type=\"Machine\" cpuset=\"0x000000ff\" complete_cpuset=\"0x000000ff\">\n\
         <info name=\"HostName\" value=\"zqx\"/>\n"
    );
    for socket in 0..2 {
        let numa =
            format!(r#"<object type="NUMANode" os_index="{socket}" local_memory="1073741824""#);
        xml += &match version {
            1 => {
                format!("{numa}>\n<object type=\"Socket\">\n<object type=\"Cache\" depth=\"3\">\n")
            }
            _ => format!("<object type=\"Package\">\n{numa}/>\n<object type=\"L3Cache\">\n"),
        };
        for cpu in [socket, socket + 2] {
            xml += &format!(
                "<object type=\"Core\">\n<object type=\"PU\" os_index=\"{cpu}\"/>\n\
                 <object type=\"PU\" os_index=\"{}\"/>\n</object>\n",
                cpu + 4
            );
        }
        xml += if version == 1 {
            "</object>\n</object>\n"
        } else {
            "</object>\n"
        };
        let gpu = gpu.replace("SOCKET", &(socket + 3).to_string());
        xml += &format!(
            r#"<object type="Bridge">
<object type="PCIDev" pci_busid="0000:{socket}a:00.0" {gpu}
</object>
<object type="PCIDev" pci_busid="0000:{socket}b:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00">
<object type="OSDev" name="enxzqx"/><object type="OSDev" name="mlx5_{socket}"/>
</object>
<object type="PCIDev" pci_busid="0000:{socket}c:00.0" pci_type="0300 [1a03:2000] [1a03:2000] 41"/>
</object>
</object>
"#
        );
    }
    xml + "</object>\n</topology>\n"
}

#[test]
fn every_version_gives_cpus_memory_gpus_and_nics() {
    for version in 1..=3 {
        let xml = format_xml(version, NVIDIA_DEVICE);
        let analysis = analyze_hardware(&format!("$ lstopo --of xml\n{xml}$ uptime\n"));
        assert_eq!(get_problem_rules(&analysis), [""; 0]);
        assert_eq!(list_minors(&analysis), [None, None]);
        let machine = report::build_machine(&analysis.profiles[0]);
        let shape = [
            machine.sockets,
            machine.cores_per_socket,
            machine.threads_per_core,
            machine.numa_nodes,
        ];
        assert_eq!(shape, [Some(2); 4]);
        assert_eq!(machine.memory_mb, Some(2048));
        assert_eq!(machine.nic_names, ["mlx5_0", "mlx5_1"]);
        assert_eq!(machine.product_names, [Some("NVIDIA A100"); 2]);
        assert_eq!(machine.cpu_affinity[1].as_deref(), Some("1,3,5,7"));
    }
}

#[test]
fn render_nodes_complete_an_amd_gres_conf() {
    let config = generate_default_config(&analyze_hardware(&format_xml(2, AMD_DEVICE)));
    assert!(config.is_complete);
    assert!(
        config
            .gres_conf
            .contains("File=/dev/dri/renderD140 Cores=2-3")
    );
}

#[test]
fn vendor_output_is_matched_by_address_in_either_order() {
    let xml = format_xml(2, NVIDIA_DEVICE);
    let query = "GPU 00000000:1A:00.0\n    Minor Number : 0\n";
    for paste in [format!("{xml}{query}"), format!("{query}{xml}")] {
        let analysis = analyze_hardware(&paste);
        assert_eq!(get_problem_rules(&analysis), ["gpu-counts-disagree"]);
        let machine = report::build_machine(&analysis.profiles[0]);
        assert_eq!(machine.numa_affinity, [Some("1".to_owned())]);
    }
}

#[test]
fn cpus_of_a_job_are_not_the_node() {
    let package = r#"type="Package" cpuset="0x55" complete_cpuset="0x5555""#;
    let analysis =
        analyze_hardware(&format_xml(2, NVIDIA_DEVICE).replace(r#"type="Package""#, package));
    assert_eq!(get_problem_rules(&analysis), ["unreadable-output"]);
    assert_eq!(report::build_machine(&analysis.profiles[0]).sockets, None);
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn truncated_xml_gives_no_wrong_count(version in 1..=3_u32, percent in 15..99_usize) {
        let xml = format_xml(version, AMD_DEVICE);
        let analysis = analyze_hardware(&xml[..xml.len() * percent / 100]);
        prop_assert!(get_problem_rules(&analysis).contains(&"unreadable-output"));
        let machine = report::build_machine(&analysis.profiles[0]);
        prop_assert!(!machine.is_gpu_count_known);
        prop_assert!(matches!(machine.sockets, None | Some(2)));
    }
}
