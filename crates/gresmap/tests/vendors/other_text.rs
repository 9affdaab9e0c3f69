//! Text that is not a list of GPUs gives neither GPUs nor a count of 0.

use gresmap::{report, text};

use crate::common::*;
use crate::helpers::*;

#[test]
fn similar_text_adds_no_gpu() {
    for output in [
        "",
        "GPU: 4\nRAM: 512 GB",
        "resources:\n  gpu: 8",
        "GPU 3: runs hot",
        "GPU 0: AMD Instinct MI250X",
        "System Information\n\tProduct Name: PowerEdge R750xa",
        "mlx5_0, 0000:1a:00.0, up",
        "NVIDIA ConnectX-7, 400",
        "|   0  HL-225   N/A  | 0000:19:00.0   N/A |   0 |",
        "Timestamp, DeviceId, GPU Power (W)\n10:15:30.125, 0, 250.00",
        "<?xml version=\"1.0\"?>\n<domain type=\"kvm\">\n</domain>",
    ] {
        let analysis = analyze_paste(&format!("{}{output}\n", get_cpu_output()));
        let summary = text::format_machine(&report::build_machine(&analysis.profiles[0]));
        assert_eq!(list_minors(&analysis), [], "{output}");
        assert!(summary.contains("an unknown number of GPUs"), "{summary}");
    }
}

#[test]
fn crash_counts_where_a_gpu_tool_is_its_likely_source() {
    for (output, is_failure) in [
        ("Segmentation fault (core dumped)", true),
        ("$ rocm-smi\nSegmentation fault", true),
        ("$ xpu-smi discovery\nAborted (core dumped)", true),
        ("$ xpu-smi discovery\nNo device discovered", true),
        ("$ ./train\nSegmentation fault", false),
        ("GPU 0: NVIDIA A40\nSegmentation fault", false),
        ("Aborted jobs are listed below", false),
    ] {
        let analysis = analyze_hardware(&format!("{}{output}\n", get_cpu_output()));
        assert_eq!(
            list_rules(&analysis).contains(&"smi-failed"),
            is_failure,
            "{output}"
        );
    }
}
