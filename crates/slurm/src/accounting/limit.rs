//! The limits of a QOS or an association, and amounts of trackable resources (TRES).

/// The TRES that come before the GRES, in the order in which Slurm checks them.
const BUILT_IN_TRES: [&str; 4] = ["cpu", "mem", "node", "billing"];

/// What a limit applies to. An association's `MaxJobs` and `MaxSubmit` are per user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitKind {
    GroupJobs,
    GroupSubmissions,
    GroupTres,
    UserJobs,
    UserSubmissions,
    UserTres,
    AccountJobs,
    AccountSubmissions,
    AccountTres,
    JobTres,
    NodeTres,
    MinTres,
    /// In minutes.
    WallTime,
    /// The product of a job's TRES and its time limit in minutes.
    JobTresMinutes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub kind: LimitKind,
    /// In lower case, such as `gres/gpu:a100`. Empty for a job count or a time.
    pub tres: String,
    /// Memory is in megabytes.
    pub amount: u64,
}

/// The limits that the input gives for one record.
#[derive(Clone, Debug, Default)]
pub struct LimitSet {
    /// In the order in which Slurm checks their TRES.
    limits: Vec<Limit>,
    /// A bit for each [`LimitKind`] of which `limits` has every limit.
    known_kinds: u16,
}

/// Amounts by TRES name. An absent name has the amount 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TresAmounts(Vec<(String, u64)>);

impl LimitKind {
    pub const ALL: [Self; 14] = [
        Self::GroupJobs,
        Self::GroupSubmissions,
        Self::GroupTres,
        Self::UserJobs,
        Self::UserSubmissions,
        Self::UserTres,
        Self::AccountJobs,
        Self::AccountSubmissions,
        Self::AccountTres,
        Self::JobTres,
        Self::NodeTres,
        Self::MinTres,
        Self::WallTime,
        Self::JobTresMinutes,
    ];

    /// Whether the limit is on the jobs of everyone under its QOS or association together.
    pub fn is_group(self) -> bool {
        matches!(
            self,
            Self::GroupJobs | Self::GroupSubmissions | Self::GroupTres
        )
    }

    pub fn is_per_user(self) -> bool {
        matches!(
            self,
            Self::UserJobs | Self::UserSubmissions | Self::UserTres
        )
    }

    pub fn is_per_account(self) -> bool {
        matches!(
            self,
            Self::AccountJobs | Self::AccountSubmissions | Self::AccountTres
        )
    }

    /// Whether running jobs count towards the limit.
    pub fn is_cumulative(self) -> bool {
        self.is_group() || self.is_per_user() || self.is_per_account()
    }

    pub fn counts_submissions(self) -> bool {
        matches!(
            self,
            Self::GroupSubmissions | Self::UserSubmissions | Self::AccountSubmissions
        )
    }

    pub fn counts_jobs(self) -> bool {
        self.counts_submissions()
            || matches!(self, Self::GroupJobs | Self::UserJobs | Self::AccountJobs)
    }

    /// Whether the limit's value is a list of TRES.
    pub fn has_tres(self) -> bool {
        !self.counts_jobs() && self != Self::WallTime
    }

    /// Whether associations have this limit, as well as QOS.
    pub fn applies_to_associations(self) -> bool {
        !self.is_per_account() && !matches!(self, Self::UserTres | Self::MinTres)
    }
}

impl Limit {
    /// Whether a job's amount of the TRES `name` follows from its placement.
    pub fn is_modelled_tres(name: &str) -> bool {
        BUILT_IN_TRES.contains(&name) || name.starts_with("gres/")
    }

    /// The index of its TRES in the order in which Slurm checks them. Every GRES has the last.
    pub(crate) fn rank_tres(&self) -> usize {
        let index = BUILT_IN_TRES.iter().position(|name| *name == self.tres);
        index.unwrap_or(BUILT_IN_TRES.len())
    }

    fn get_sort_key(&self) -> (usize, &str) {
        (self.rank_tres(), &self.tres)
    }
}

impl LimitSet {
    pub fn iter(&self) -> std::slice::Iter<'_, Limit> {
        self.limits.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.limits.is_empty()
    }

    pub fn is_known(&self, kind: LimitKind) -> bool {
        self.known_kinds & (1 << kind as u16) != 0
    }

    pub fn mark_known(&mut self, kind: LimitKind) {
        self.known_kinds |= 1 << kind as u16;
    }

    /// Adds `limit`, unless one of its kind and TRES is present.
    pub fn insert(&mut self, limit: Limit) {
        let is_duplicate = |other: &Limit| other.kind == limit.kind && other.tres == limit.tres;
        if !self.limits.iter().any(is_duplicate) {
            let index = self
                .limits
                .partition_point(|other| other.get_sort_key() <= limit.get_sort_key());
            self.limits.insert(index, limit);
        }
    }

    /// Adds the limits of `other` whose kinds are not known yet.
    pub(super) fn merge(&mut self, other: &Self) {
        for limit in &other.limits {
            if !self.is_known(limit.kind) {
                self.insert(limit.clone());
            }
        }
        self.known_kinds |= other.known_kinds;
    }
}

impl TresAmounts {
    pub fn get(&self, name: &str) -> u64 {
        let entry = self.0.iter().find(|(other, _)| other == name);
        entry.map_or(0, |(_, amount)| *amount)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    pub fn add(&mut self, name: &str, amount: u64) {
        match self.0.iter_mut().find(|(other, _)| other == name) {
            Some((_, total)) => *total = total.saturating_add(amount),
            None => self.0.push((name.to_owned(), amount)),
        }
    }

    pub fn subtract(&mut self, name: &str, amount: u64) {
        if let Some((_, total)) = self.0.iter_mut().find(|(other, _)| other == name) {
            *total = total.saturating_sub(amount);
        }
    }

    /// Adds `amount` to the TRES of the GRES `name`, and to that of its type.
    pub fn add_gres(&mut self, name: &str, gres_type: Option<&str>, amount: u64) {
        self.add(&format!("gres/{name}").to_lowercase(), amount);
        if let Some(gres_type) = gres_type {
            self.add(&format!("gres/{name}:{gres_type}").to_lowercase(), amount);
        }
    }
}
