//! Tests each format's parser, and the merging of outputs.

mod common;

use common::{parse_machine, parse_outputs};
use gresmap_hardware::{CoreNumbering, CpuShape, Device, Format, LinkType, Machine, SmiIndex};
use itertools::Itertools;

/// Parses `text`, and asserts that it is detected as `format` and that line endings and margins do
/// not change the result.
#[track_caller]
fn parse_with_whitespace_variants(format: Format, text: &str) -> Machine {
    let detected_format = text.lines().find_map(Format::detect_from_line);
    assert_eq!(detected_format, Some(format), "{text}");
    let machine = parse_machine(&[(format, text)]);
    for variant in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "  \n"),
        format!("  {}", text.replace('\n', "\n  ")),
    ] {
        assert_eq!(parse_machine(&[(format, &variant)]), machine, "{variant}");
    }
    machine
}

/// Formats each GPU's name, PCI address and device file, with `?` for an unknown value.
fn format_gpus(machine: &Machine) -> String {
    machine
        .gpus
        .iter()
        .map(|gpu| {
            let name = gpu.name.as_deref().unwrap_or("?");
            let address = gpu.bus_id.as_deref().unwrap_or("?");
            let device_file = gpu.device_file().unwrap_or("?".into());
            format!("{name} {address} {device_file}")
        })
        .join("; ")
}

fn format_lstopo_package(index: u32) -> String {
    format!(
        "\n  Package L#{index}\
         \n    NUMANode L#{index} (P#{index} 8GB)\
         \n    L2 L#{index} (1MB) + Core L#{index}\
         \n      PU L#{} (P#{index})\
         \n      PU L#{} (P#{})",
        2 * index,
        2 * index + 1,
        index + 2
    )
}

/// Asserts that `text` produces one finding, on line 2, whose message contains `expected_message`.
#[track_caller]
fn assert_error_on_second_line(format: Format, text: &str, expected_message: &str) {
    let mut findings = Vec::new();
    parse_outputs(&[(format, text)], &mut findings);
    let [finding] = &findings[..] else {
        panic!("{text}: {findings:?}");
    };
    assert!(finding.message.contains(expected_message), "{finding:?}");
    assert_eq!(finding.span.unwrap().line, 2, "{text}");
}

#[test]
fn gpu_lists_with_minor_numbers_give_device_files() {
    let xml = "<?xml version=\"1.0\" ?>\n<nvidia_smi_log>\n<gpu id=\"0000:0A:00.0\">\n\
        \t<product_name>Tesla T4</product_name>\n\t<minor_number>1</minor_number>\n</gpu>\n\
        <gpu id=\"0000:0B:00.0\"><product_name>Tesla T4</product_name>\
        <minor_number>0</minor_number></gpu>";
    let csv = "index, name, pci.bus_id, minor_number\n\
        0, Tesla T4, 0000:0a:00.0, 1\n\
        1, Tesla T4, 0000:0b:00.0, 0";
    for (format, text) in [(Format::Xml, xml), (Format::Csv, csv)] {
        assert_eq!(
            format_gpus(&parse_with_whitespace_variants(format, text)),
            "Tesla T4 0000:0A:00.0 /dev/nvidia1; Tesla T4 0000:0B:00.0 /dev/nvidia0",
            "{text}"
        );
    }
}

#[test]
fn gpu_lists_without_minor_numbers_leave_device_files_unknown() {
    let spreadsheet_csv = "Our GPUs,\n\"name\",\" pci.bus_id\"\nTesla T4,\" 0000:0A:00.0\"\n,\n\
        Tesla T4,0000:0B:00.0\n,";
    let looped_csv =
        "0, Tesla T4, 0000:0A:00.0\n1, Tesla T4, 0000:0B:00.0\n0, Tesla T4, 0000:0A:00.0";
    let table = "+------+\n\
        | NVIDIA-SMI 550.1  Driver Version: 550.1 |\n\
        |   0  Tesla T4    On  | 0000:0A:00.0 Off |   0 |\n\
        | N/A  30C  P8  9W / 70W | 0MiB / 15360MiB | 0%  Default |\n\
        |   1  Tesla T4    Off | 0000:0B:00.0 Off |   0 |";
    for (format, text) in [
        (Format::Csv, spreadsheet_csv),
        (Format::Csv, looped_csv),
        (Format::Table, table),
    ] {
        assert_eq!(
            format_gpus(&parse_with_whitespace_variants(format, text)),
            "Tesla T4 0000:0A:00.0 ?; Tesla T4 0000:0B:00.0 ?",
            "{text}"
        );
    }
}

#[test]
fn query_is_parsed_with_or_without_gpu_headers() {
    for query in [
        "GPU 0000:0A:00.0\n Product Name : T4\n Minor Number : 1\n  Product Name : A licence\n\
         GPU 0000:0B:00.0\n Product Name : T4\n Minor Number : 0",
        "Product Name : T4\nMinor Number : 1\nProduct Name : T4\nMinor Number : 0",
    ] {
        let machine = parse_machine(&[(Format::Query, query)]);
        let names_and_minors: Vec<_> = machine
            .gpus
            .iter()
            .map(|gpu| (gpu.name.as_deref().unwrap(), gpu.minor.unwrap().0))
            .collect();
        assert_eq!(names_and_minors, [("T4", 1), ("T4", 0)]);
    }
}

#[test]
fn truncated_name_is_completed_by_another_output() {
    let table = "|  0  NVIDIA A100-SXM...  On | 0000:0A:00.0 Off | 0 |";
    let mut machine = parse_machine(&[(Format::Table, table)]);
    assert_eq!(machine.gpus[0].full_name(), None);

    let listing = "GPU 0: NVIDIA A100-SXM4-40GB";
    machine.absorb(&parse_machine(&[(Format::Listing, listing)]));
    assert_eq!(machine.gpus[0].full_name(), Some("NVIDIA A100-SXM4-40GB"));
    assert_eq!(machine.check_gpu_list(), None);
}

#[test]
fn mig_profile_is_merged_with_instance_ids() {
    let listing = "GPU 0: A100 (UUID: x)\n  MIG 3g.40gb Device 0: (UUID: y)";
    let query = "GPU 0000:0A:00.0\n MIG Device\n  Index : 0\n  GPU Instance ID : 2\n  \
        Compute Instance ID : 1\n Minor Number : 1\n Processes\n  GPU instance ID : 9";
    let machine = parse_machine(&[(Format::Listing, listing), (Format::Query, query)]);
    let gpu = &machine.gpus[0];
    assert_eq!(gpu.mig_devices[0].profile.as_deref(), Some("3g.40gb"));
    assert_eq!(
        machine.mig_device_files(gpu, &gpu.mig_devices[0]).unwrap(),
        [
            "/dev/nvidia1",
            "/dev/nvidia-caps/nvidia-cap156",
            "/dev/nvidia-caps/nvidia-cap158"
        ]
    );
}

#[test]
fn driver_table_overrides_default_mig_minors() {
    let query = "GPU 0000:0A:00.0\n MIG Device\n  Index : 0\n  GPU Instance ID : 1\n  \
        Compute Instance ID : 0\n Minor Number : 0";
    let mut machine = parse_machine(&[(Format::Query, query)]);
    machine.absorb(&parse_with_whitespace_variants(
        Format::MigMinors,
        "config 1\nmonitor 2\ngpu0/gi1/access 12\ngpu0/gi1/ci0/access 77",
    ));
    let gpu = &machine.gpus[0];
    assert_eq!(
        machine.mig_device_files(gpu, &gpu.mig_devices[0]).unwrap()[1..],
        [
            "/dev/nvidia-caps/nvidia-cap12",
            "/dev/nvidia-caps/nvidia-cap77"
        ]
    );
}

#[test]
fn amd_tools_give_links_addresses_and_render_nodes() {
    let rocm_smi = "==== Link Type between two GPUs ====\n      GPU0  GPU1\n\
        GPU0  0     XGMI\nGPU1  XGMI  0\n\
        GPU[0]\t: PCI Bus: 0000:0A:00.0\nGPU[1]\t: PCI Bus: 0000:0B:00.0";
    let amd_smi = "LINK TYPE TABLE:\n   0000:0a:00.0 0000:0b:00.0\n\
        0000:0a:00.0 SELF XGMI\n0000:0b:00.0 XGMI SELF";
    let render_nodes =
        "pci-0000:0b:00.0-render -> ../renderD128\npci-0000:0a:00.0-render -> ../renderD129";
    for topology in [rocm_smi, amd_smi] {
        let text = format!("{topology}\n{render_nodes}");
        let machine = parse_with_whitespace_variants(Format::Amd, &text);
        assert_eq!(
            format_gpus(&machine),
            "? 0000:0A:00.0 /dev/dri/renderD129; ? 0000:0B:00.0 /dev/dri/renderD128"
        );
        assert_eq!(
            machine.link_type(Device::Gpu(SmiIndex(0)), Device::Gpu(SmiIndex(1))),
            Some(LinkType::Xgmi)
        );
    }
}

#[test]
fn all_cpu_tables_give_the_same_core_numbering() {
    let parsable = "# CPU,Core,Socket,Node,,L1d\n0,0,0,0,,0\n1,1,1,1,,1\n2,0,0,0,,0\n3,1,1,1,,1";
    let extended = "CPU NODE SOCKET CORE L1d:L2:L3 ONLINE MAXMHZ\n\
        0 0 0 0 0:0:0 yes 3000.0\n\
        1 1 1 1 1:1:1 yes 3000.0\n\
        2 0 0 0 0:0:0 yes 3000.0\n\
        3 1 1 1 1:1:1 yes 3000.0\n\
        4 - - - - no -";
    let lstopo = format!(
        "Machine (16GB total){}{}",
        format_lstopo_package(0),
        format_lstopo_package(1)
    );
    for (format, text) in [
        (Format::LscpuTable, parsable),
        (Format::LscpuTable, extended),
        (Format::Lstopo, &lstopo),
    ] {
        let machine = parse_with_whitespace_variants(format, text);
        let numbering = CoreNumbering::from_machine(&machine, None).unwrap();
        let cores: Vec<_> = numbering
            .cores
            .iter()
            .map(|core| (core.socket, core.numa_node, core.threads.to_string()))
            .collect();
        let expected = [(0, Some(0), "0,2".into()), (1, Some(1), "1,3".into())];
        assert_eq!(cores, expected, "{text}");
    }
}

#[test]
fn core_numbering_excludes_numa_nodes_without_cpus() {
    let text = "available: 3 nodes (0-2)\n\
        node 0 cpus: 0 1\nnode 0 size: 100 MB\n\
        node 1 cpus: 2\n3\nnode 1 size: 100 MB\n\
        node 2 cpus:\nnode 2 size: 50 MB";
    let machine = parse_with_whitespace_variants(Format::Numactl, text);
    assert_eq!(machine.cpu_info.numa_count, Some(3));
    assert_eq!(machine.numa_memory_mb, Some(250));
    let numbering = CoreNumbering::from_machine(&machine, CpuShape::new(2, 2, 1)).unwrap();
    assert_eq!(numbering.numa_node_count, Some(2));
}

#[test]
fn invalid_gpu_output_is_reported_at_its_line() {
    let xml = "<gpu id=\"0000:0A:00.0\">\n<minor_number>1";
    assert_error_on_second_line(Format::Xml, xml, "not closed");
    let csv = "index, name\n0, Tesla T4, 7";
    assert_error_on_second_line(Format::Csv, csv, "another number of cells");
    let csv = "index, name\n256, Tesla T4";
    assert_error_on_second_line(Format::Csv, csv, "at most 256 GPUs");
    let query = "GPU 0000:0A:00.0\n    Minor Number : N/A";
    assert_error_on_second_line(Format::Query, query, "device file is unknown");
    let link_table = "GPU0 0 XGMI\nGPU1 XGMI XGMI 0";
    assert_error_on_second_line(Format::Amd, link_table, "does not fit");
}

#[test]
fn invalid_cpu_output_is_reported_at_its_line() {
    let numactl = "available: 1 nodes (0)\nnode 0 cpus: 9 10 1\n1 12";
    assert_error_on_second_line(Format::Numactl, numactl, "not a rising list");
    let lstopo = "Machine (1GB)\n  PU L#0";
    assert_error_on_second_line(Format::Lstopo, lstopo, "lacks its OS id");
    let table = "# CPU,Core,Socket\n0,0";
    assert_error_on_second_line(Format::LscpuTable, table, "lacks its CPU, core or socket");
}

#[test]
fn different_gpu_counts_are_reported() {
    let machine = parse_machine(&[
        (Format::Listing, "GPU 0: T4\nGPU 1: T4"),
        (Format::Query, "Minor Number : 0"),
    ]);
    let finding = machine.check_gpu_list().unwrap();
    assert_eq!(finding.rule, "gpu-counts-disagree");
}

#[test]
fn conflicting_property_stays_unknown() {
    let machine = parse_machine(&[
        (Format::Query, "Minor Number : 0"),
        (Format::Query, "Minor Number : 1"),
        (Format::Query, "Minor Number : 0"),
    ]);
    assert_eq!(machine.gpus[0].minor, None);
    assert_eq!(machine.check_gpu_list().unwrap().rule, "sources-disagree");
}
