use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Draft, RecordId, SpaceId};

/// Each role can do all that those before it can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Observer,
    Collaborator,
    Owner,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Observer => "observer",
            Self::Collaborator => "collaborator",
            Self::Owner => "owner",
        }
    }
}

/// Some projects. Every device holds the circle, so it names them only by salted hashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    salt: RecordId,
    tags: Vec<RecordId>,
}

fn tag(salt: RecordId, project: SpaceId) -> RecordId {
    RecordId::derived("scope", &(salt, project))
}

impl Scope {
    pub fn new(draft: &mut Draft, projects: &[SpaceId]) -> Self {
        let salt = draft.new_id();
        Self { salt, tags: projects.iter().map(|&project| tag(salt, project)).collect() }
    }

    /// The same, less these projects.
    pub fn without(mut self, projects: &[SpaceId]) -> Self {
        let gone: Vec<_> = projects.iter().map(|&project| tag(self.salt, project)).collect();
        self.tags.retain(|tag| !gone.contains(tag));
        self
    }

    /// The same, and these projects.
    pub fn with(self, projects: &[SpaceId]) -> Self {
        let mut wider = self.without(projects);
        wider.tags.extend(projects.iter().map(|&project| tag(wider.salt, project)));
        wider
    }

    pub fn count(&self) -> usize {
        self.tags.len()
    }
}

/// Whether a device is sent the trails and snapshots of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkAccess {
    /// Only if it is an owner of all projects.
    ByRole,
    Given,
    Withheld,
    /// Its admission does not say, so nobody was told. It counts as `ByRole`.
    #[default]
    #[serde(other)]
    Unstated,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub role: Role,
    /// None for everything.
    pub scope: Option<Scope>,
    #[serde(default)]
    pub work: WorkAccess,
}

impl Access {
    pub const FULL: Self = Self { role: Role::Owner, scope: None, work: WorkAccess::ByRole };

    /// Whether it is that of an owner of all projects, who can change the circle.
    pub fn is_full(&self) -> bool {
        self.role == Role::Owner && self.scope.is_none()
    }

    pub fn gets_work(&self) -> bool {
        match self.work {
            WorkAccess::Given => true,
            WorkAccess::Withheld => false,
            WorkAccess::ByRole | WorkAccess::Unstated => self.is_full(),
        }
    }

    /// With a person's choice, if they made one. An owner of all projects is given nothing that its
    /// role brings anyway, so lowering it takes the work away too.
    pub fn with_work(self, choice: Option<bool>) -> Self {
        let work = match (choice, self.work) {
            (Some(false), _) => WorkAccess::Withheld,
            (Some(true), _) | (None, WorkAccess::Given) if self.is_full() => WorkAccess::ByRole,
            (Some(true), _) => WorkAccess::Given,
            (None, kept) => kept,
        };
        Self { work, ..self }
    }

    /// None if the device may not even read the space.
    pub fn role_in(&self, space: SpaceId) -> Option<Role> {
        match &self.scope {
            None => Some(self.role),
            // An owner of some projects could otherwise admit itself to the rest.
            Some(_) if space == SpaceId::CIRCLE => Some(self.role.min(Role::Collaborator)),
            Some(scope) => scope.tags.contains(&tag(scope.salt, space)).then_some(self.role),
        }
    }
}
