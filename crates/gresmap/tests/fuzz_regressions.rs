//! Minimized fuzzer inputs that caused a panic or a hang.

mod common;

use common::*;
use gresmap::{Release, Scheduler, Source, Timeline, map};

#[test]
fn machine_with_fewer_cpus_but_more_sockets_than_configured_gets_no_job() {
    let shape = ("Sockets=2 CoresPerSocket=4", "Sockets=1 CoresPerSocket=16");
    let sources = [
        build_fixture(&[shape, (HARDWARE, "")]),
        vec![Source::pasted(format_clush_output("vega[1-2]", HARDWARE))],
    ]
    .concat();
    for release in Release::ALL {
        let outcome = Scheduler::idle(&analyze_for_release(&release.to_string(), &sources).cluster)
            .predict("srun -n2 --gpus=2");
        assert_eq!(outcome.grants(), [], "{release}");
    }
}

#[test]
fn node_with_thousands_of_sockets_is_rendered() {
    let analysis = analyze_sources(&[Source::pasted("NodeName=n Sockets=6553 CoresPerSocket=2")]);
    let timeline = Timeline::from_analysis(&analysis);
    let views =
        map::MapScene::new(&analysis, &timeline, [None, None], Default::default()).build_views(1);
    assert!(
        map::render_svg_document(vec![views[0].draw(&analysis, Default::default())])
            .contains("Socket 6552")
    );
}

#[test]
fn excessive_gpu_count_gets_no_link_matrix() {
    let analysis = analyze_sources(&[
        Source::pasted("NodeName=n CPUs=4 Gres=gpu:1000"),
        Source::file("gres.conf", "AutoDetect=nvml"),
    ]);
    let gpus = analysis.cluster.classes[0].registration.gpus();
    assert_eq!(gpus.len(), 1000);
    assert!(gpus.iter().all(|gpu| gpu.links.is_none()));
}
