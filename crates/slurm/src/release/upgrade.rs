//! The releases through which an upgrade must go.

use super::version::Release;

impl Release {
    /// The fewest releases to install, in order, to get from `self` to `target`, which is the last.
    /// Empty if `target` is not later than `self`, since Slurm supports no downgrade.
    pub fn list_upgrade_stages(self, target: Self) -> Vec<Self> {
        let mut stages = Vec::new();
        let mut current = self;
        while let Some(next) = Self::ALL.into_iter().find(|&release| {
            current < release
                && release <= target
                && release.features().oldest_upgradable_release <= current
        }) {
            stages.push(next);
            current = next;
        }
        stages
    }
}

#[cfg(test)]
mod tests {
    use super::Release::{self, *};

    #[test]
    fn upgrade_spans_two_releases_before_24_11_and_three_from_then() {
        assert_eq!(V24_11.list_upgrade_stages(V26_05), [V26_05]);
        assert_eq!(V24_05.list_upgrade_stages(V26_05), [V25_11, V26_05]);
        assert_eq!(V23_02.list_upgrade_stages(V24_11), [V24_11]);
        assert_eq!(
            V20_11.list_upgrade_stages(V26_05),
            [V22_05, V23_11, V25_05, V26_05]
        );
    }

    #[test]
    fn every_later_release_is_reachable_and_no_earlier_one() {
        for source in Release::ALL {
            for target in Release::ALL {
                let last_stage = source.list_upgrade_stages(target).pop();
                assert_eq!(last_stage, (source < target).then_some(target));
            }
        }
    }
}
