//! The order in which Slurm sorts names.

use std::cmp::Ordering;

/// Compares names in Slurm's order, in which numbers compare by value: `n2` precedes `n10`.
pub fn compare_natural(left: &str, right: &str) -> Ordering {
    let left = left.as_bytes();
    let right = right.as_bytes();
    let common_length = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let common_digit_count = left[..common_length]
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let number_start = common_length - common_digit_count;
    match (
        count_digits(&left[number_start..]),
        count_digits(&right[number_start..]),
    ) {
        (Some(left_count), Some(right_count)) if left_count != right_count => {
            left_count.cmp(&right_count)
        }
        _ => left.cmp(right),
    }
}

/// Returns the length of the number that `text` starts with. A number with a leading zero gives
/// `None`, because it compares digit by digit.
fn count_digits(text: &[u8]) -> Option<usize> {
    if !matches!(text.first(), Some(b'1'..=b'9')) {
        return None;
    }
    Some(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

#[cfg(test)]
mod tests {
    use gresmap_testing::build_seeded_config;
    use proptest::prelude::*;

    use super::compare_natural;

    #[test]
    fn numbers_compare_by_value() {
        let mut names = ["n10", "n2", "m", "n1b", "n1a"];
        names.sort_by(|a, b| compare_natural(a, b));
        assert_eq!(names, ["m", "n1a", "n1b", "n2", "n10"]);
    }

    proptest! {
        #![proptest_config(build_seeded_config(256))]

        #[test]
        fn order_is_transitive(a in "[a019-]{0,4}", b in "[a019-]{0,4}", c in "[a019-]{0,4}") {
            prop_assume!(compare_natural(&a, &b).is_le());
            prop_assert!(compare_natural(&b, &c).is_gt() || compare_natural(&a, &c).is_le());
        }
    }
}
