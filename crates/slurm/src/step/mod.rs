//! A job step: the nodes, GPUs and cores of its job that an `srun` uses, and each task's binding.
//!
//! Tasks are distributed over nodes (`layout`), and each node gives the step GPUs (`gpus`) and
//! cores (`cores`). slurmd then binds each task to CPUs (`cpu_binding`) and to GPUs
//! (`gpu_binding`, `visible_devices`), and lists those in its environment (`variables`). `launch`
//! runs these stages in order.
//! In a script, a step's options also come from variables (`environment`, `inheritance`), and it gets
//! only what other steps leave free (`concurrency`, `rotation`, `usage`).

mod concurrency;
mod cores;
mod cpu_allocator;
mod cpu_binding;
mod cpu_masks;
mod cpu_request;
mod environment;
mod explicit_binding;
mod gpu_binding;
mod gpus;
mod inheritance;
mod launch;
mod layout;
mod node;
mod os_cpus;
mod ranks;
mod refusal;
mod request;
mod rotation;
mod task;
mod usage;
mod variables;
mod visible_devices;

pub use layout::MAX_TASKS;
pub use os_cpus::OsCpuMap;
pub use task::{ScriptGpus, Step, StepBlocker, StepStart, Task, VisibleDevices, find_step_tasks};
pub use variables::DeviceName;

pub(crate) use concurrency::{StepRefusal, StepScheduler};
pub(crate) use environment::{JobVariables, count_exported_tasks};
pub(crate) use inheritance::{apply_variable_changes, resolve_step_request};
pub(crate) use launch::launch_step;
pub(crate) use request::StepRequest;
