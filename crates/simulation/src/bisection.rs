//! Finds the largest amount that a trial accepts.

/// Returns `max_value` if it is accepted, and otherwise bisects. 1 is not tried.
pub(crate) fn find_largest(max_value: u64, is_accepted: impl Fn(u64) -> bool) -> u64 {
    if max_value <= 1 || is_accepted(max_value) {
        return max_value.max(1);
    }
    let mut accepted_value = 1;
    let mut rejected_value = max_value;
    while rejected_value - accepted_value > 1 {
        let value = accepted_value.midpoint(rejected_value);
        if is_accepted(value) {
            accepted_value = value;
        } else {
            rejected_value = value;
        }
    }
    accepted_value
}
