//! The accounting limits that the components of a heterogeneous job meet together.

use std::ptr;

use super::admission::admit_request;
use super::effective_limits::HolderLimits;
use super::job_policy::JobPolicy;
use super::limit_checks::{Demand, EarlierComponents};
use super::notes::PolicyNotes;
use crate::accounting::TresAmounts;
use crate::job::{Job, LimitViolation};
use crate::state::ClusterState;
use crate::{Cluster, Request, limits};

/// Returns the TRES of a job, which was resolved from the request.
type EstimateTres<'f> = &'f dyn Fn(&Job, &Request) -> TresAmounts;

/// The components so far that have limits.
pub struct ComponentLimits<'a> {
    cluster: &'a Cluster,
    state: &'a ClusterState,
    components: Vec<Component<'a>>,
}

struct Component<'a> {
    policy: JobPolicy<'a>,
    tres: TresAmounts,
}

impl<'a> ComponentLimits<'a> {
    pub fn new(cluster: &'a Cluster, state: &'a ClusterState) -> Self {
        Self {
            cluster,
            state,
            components: Vec::new(),
        }
    }

    /// Adds `request`, and returns the violation for which Slurm rejects it after the earlier ones.
    pub fn add_component(&mut self, request: &'a Request) -> Option<LimitViolation> {
        let estimate_tres =
            |job: &Job, _: &Request| match job.features.rejects_components_over_limits {
                true => job.estimate_tres(job.min_nodes),
                false => job.estimate_submitted_tres(),
            };
        let component = self.create_component(request, &estimate_tres)?;
        let checker = component.policy.create_checker();
        let demand = Demand {
            tres: component.tres.clone(),
            minutes: Some(component.policy.get_pending_minutes()),
            ..Demand::default()
        };
        let violation = checker.check_component(&demand, &|holder| self.sum_components(holder));
        self.components.push(component);
        violation
    }

    /// Adds `request` with the TRES that `plan_tres` returns for its job, and returns the violation
    /// for which backfill holds it after the earlier ones.
    pub fn add_planned_component(
        &mut self,
        request: &'a Request,
        plan_tres: EstimateTres,
    ) -> Option<LimitViolation> {
        let component = self.create_component(request, plan_tres)?;
        let demand = Demand {
            tres: component.tres.clone(),
            minutes: Some(component.policy.get_pending_minutes()),
            ..Demand::default()
        };
        let violation = (component.policy.create_checker())
            .check_planned_component(&demand, &|holder| self.sum_components(holder));
        self.components.push(component);
        violation
    }

    /// Returns the violation for which older releases reject the sum of all components.
    pub fn check_totals(&self) -> Option<LimitViolation> {
        if self
            .cluster
            .release
            .features()
            .rejects_components_over_limits
        {
            return None;
        }
        let demand = Demand {
            tres: sum_tres(self.components.iter()),
            minutes: self.components.first()?.policy.minutes,
            submitted_job_count: Some(0),
            ..Demand::default()
        };
        self.components.iter().find_map(|component| {
            let checker = component.policy.create_checker();
            checker.check_submission(&demand, &mut PolicyNotes::default())
        })
    }

    fn create_component(
        &self,
        request: &'a Request,
        estimate_tres: EstimateTres,
    ) -> Option<Component<'a>> {
        let cluster = self.cluster;
        let routes = admit_request(request, cluster, self.state, &mut PolicyNotes::default());
        let route = routes.ok()?.into_iter().next()?;
        let policy = route.policy.filter(JobPolicy::has_limits)?;
        let named_nodes = limits::resolve_node_list(request.nodelist.as_deref(), cluster).ok()?;
        let job = Job::new(
            &route.request,
            named_nodes.len() as u64,
            &route.partition,
            &cluster.slurm_conf,
            cluster.release.features(),
        );
        let tres = estimate_tres(&job.ok()?, &route.request);
        Some(Component { policy, tres })
    }

    /// The totals of the components that count towards the limits of `holder`.
    fn sum_components(&self, holder: &HolderLimits) -> EarlierComponents {
        let is_same = |other: &HolderLimits| {
            other.record.map(ptr::from_ref) == holder.record.map(ptr::from_ref)
        };
        let components = (self.components.iter())
            .filter(|component| component.policy.limits.holders.iter().any(is_same));
        EarlierComponents {
            count: components.clone().count() as u64,
            tres: sum_tres(components),
        }
    }
}

fn sum_tres<'a>(components: impl Iterator<Item = &'a Component<'a>>) -> TresAmounts {
    let mut tres = TresAmounts::default();
    for (name, amount) in components.flat_map(|component| component.tres.iter()) {
        tres.add(name, amount);
    }
    tres
}
