//! The register of ports, domains, paths and services.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op, OpError, Result,
    input::MAX_TITLE,
    page::{ListPage, Paging},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    Domain,
    Port,
    Path,
    Service,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceName {
    pub kind: ResourceKind,
    #[schemars(length(max = MAX_TITLE), extend("x-digits" = true))]
    pub name: String,
    /// The machine that it is on. A domain is the same on all.
    #[schemars(length(max = MAX_TITLE))]
    pub host: Option<String>,
}

impl ResourceName {
    /// One spelling for each resource.
    pub fn normalised(self) -> Result<Self> {
        let given = self.name.as_str();
        let host = self.host.map(|host| host.trim_end_matches('.').to_lowercase());
        let (name, rule) = match self.kind {
            ResourceKind::Port => (
                given.parse::<std::num::NonZeroU16>().ok().map(|port| port.to_string()),
                "must be a port from 1 to 65535",
            ),
            ResourceKind::Domain => {
                let (wildcard, rest) =
                    given.strip_prefix("*.").map_or(("", given), |rest| ("*.", rest));
                let domain = url::Host::parse(rest.trim_end_matches('.')).ok();
                (
                    domain.map(|domain| format!("{wildcard}{domain}")),
                    "must be a domain, with no scheme, port or path",
                )
            }
            ResourceKind::Path => (
                Some(
                    std::path::Path::new(given)
                        .components()
                        .collect::<std::path::PathBuf>()
                        .display()
                        .to_string(),
                ),
                "",
            ),
            ResourceKind::Service => (Some(given.to_lowercase()), ""),
        };
        let is_one_line = |text: &String| !text.contains(char::is_control);
        let name = name.ok_or_else(|| OpError::invalid("name", rule))?;
        if !is_one_line(&name) || !host.iter().all(is_one_line) {
            return Err(OpError::invalid("name and host", "must each be on one line"));
        }
        Ok(Self { kind: self.kind, name, host })
    }

    pub fn id(&self) -> RecordId {
        RecordId::derived(
            "resource",
            &(
                self.kind,
                &self.name,
                self.host.as_ref().filter(|_| self.kind != ResourceKind::Domain),
            ),
        )
    }

    pub fn words(&self) -> String {
        let host = self.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        format!("{} {}{host}", ["domain", "port", "path", "service"][self.kind as usize], self.name)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub id: RecordId,
    #[serde(flatten)]
    pub name: ResourceName,
    pub note: Option<String>,
    pub project_id: SpaceId,
    pub project_name: String,
    pub agent: String,
    pub claimed_at: Timestamp,
    /// Whether another project claimed it first, on a device that was out of touch.
    pub contested: bool,
}

/// Claim a port, a domain, a path or a service's name for this project, before you use it on a
/// server. It fails if another project has it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimResource {
    #[serde(flatten)]
    pub name: ResourceName,
    /// What it is for.
    #[schemars(length(max = MAX_TITLE))]
    pub note: Option<String>,
}

impl Op for ClaimResource {
    const NAME: &str = "claim_resource";
    type Output = Resource;
}

/// Give up a port, a domain, a path or a service's name that this project has.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReleaseResource(pub ResourceName);

impl Op for ReleaseResource {
    const NAME: &str = "release_resource";
    type Output = Resource;
}

/// List the ports, domains, paths and services that any project has claimed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListResources {
    pub kind: Option<ResourceKind>,
    #[schemars(extend("x-digits" = true))]
    pub name: Option<String>,
    pub host: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListResources {
    const NAME: &str = "list_resources";
    type Output = ListPage<Resource>;
}
