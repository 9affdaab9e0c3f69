//! Tests of script checks, of the errors in a job's output, and of the probe.

mod checks;
mod errors;
mod fixture;
mod probe;
