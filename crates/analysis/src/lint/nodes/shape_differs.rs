use gresmap_hardware::CpuShape;

use super::fix_plans::set_node_shape;
use crate::generate::devices::expand_to_sockets;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The node line divides the CPUs otherwise than the hardware does.
    ///
    /// With more CPUs than there are, the node drains. Otherwise slurmd only logs it, and then tasks are bound to the
    /// wrong threads and `Cores=` points at the wrong sockets. `CPUs=64` alone means 64 sockets of one core. The fix
    /// writes the sockets, cores and threads that slurmd finds.
    RULE = "shape-differs", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let configured = context.definition.shape;
    let detected = context.class.registration.detected_shape?;
    if detected == configured {
        return None;
    }
    let message = format!(
        "The node line amounts to {}, but slurmd sees {}.",
        format_shape(configured),
        format_shape(detected)
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.definition.key_span("Sockets"));
    Some(Violation::new(
        finding,
        "Write what slurmd sees",
        set_node_shape(context, detected),
    ))
}

fn format_shape(shape: CpuShape) -> String {
    format!(
        "`Sockets={} CoresPerSocket={} ThreadsPerCore={}`",
        shape.socket_count, shape.cores_per_socket, shape.threads_per_core
    )
}

/// Whether the node line is wrong, and the GPUs' cores are either right or cannot be checked until
/// it is fixed.
pub(super) fn invalidates_core_checks(context: &NodeContext) -> bool {
    let configured = context.definition.shape;
    let Some(detected) = context.class.registration.detected_shape else {
        return false;
    };
    detected != configured
        && (detected.core_count() != configured.core_count()
            || lists_whole_sockets(context, detected)
            || lists_whole_sockets(context, configured))
}

/// Whether every `Cores=` consists of whole sockets of `shape`.
fn lists_whole_sockets(context: &NodeContext, shape: CpuShape) -> bool {
    context
        .gpus
        .iter()
        .filter_map(|gpu| gpu.cores.as_ref())
        .all(|core_list| {
            let Some(cores) = core_list.resolve(shape.core_count()) else {
                return false;
            };
            expand_to_sockets(
                cores.iter().map(|core| core.0),
                shape,
                context.cluster.release,
            ) == *cores
        })
}
