use serde::{Deserialize, Serialize};

use crate::{Draft, RecordId, SpaceId};

/// Each role can do all that those before it can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub role: Role,
    /// None for everything.
    pub scope: Option<Scope>,
}

impl Access {
    pub const FULL: Self = Self { role: Role::Owner, scope: None };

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
