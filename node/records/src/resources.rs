//! The register of ports, domains, paths and services, which all projects share.
//!
//! A resource is its first claim's that has not been released. Claims of two projects are a
//! conflict.

use malote_api::{
    Code, OpError, Result,
    conflicts::ConflictKind,
    hint,
    page::ListPage,
    resources::{
        ClaimResource, ListResources, ReleaseResource, Resource, ResourceKind, ResourceName,
    },
};
use malote_base::say;
use malote_store::{
    Applied, Draft, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Role, SpaceId, Table,
    View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing,
    conflicts::{self, RivalVersion, Shown},
    context::{self, ERASED},
    projects::{self, trash},
};

/// In the common space, by resource and order: the claims that stand.
const CLAIMS: Table<(Origin, Claimed)> = Table::new("resource.claims");
/// By resource and the order of the claim.
const RELEASED: Table<()> = Table::new("resource.released");

#[derive(Serialize, Deserialize)]
struct Claimed {
    resource: RecordId,
    project: SpaceId,
    /// With its note.
    name: Prose<(ResourceName, Option<String>)>,
    /// For one that was imported for an owner that is no project here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<Prose<String>>,
}

impl Fact for Claimed {
    const KIND: &'static str = "resource.claimed";
}

#[derive(Serialize, Deserialize)]
struct Released {
    resource: RecordId,
    claims: Vec<Order>,
}

impl Fact for Released {
    const KIND: &'static str = "resource.released";
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    let mut touched = Vec::new();
    for claimed in applied.entry.facts::<Claimed>().filter(|_| !applied.late) {
        touched.push(claimed.resource);
        if state.view().get(RELEASED, (claimed.resource, origin.order))?.is_none() {
            state.put(CLAIMS, (claimed.resource, origin.order), &(origin.clone(), claimed));
        }
    }
    for Released { resource, claims } in applied.entry.facts().filter(|_| !applied.late) {
        touched.push(resource);
        for claim in claims {
            state.put(RELEASED, (resource, claim), &());
            state.remove(CLAIMS, (resource, claim));
        }
    }
    for resource in touched {
        let mut versions = Vec::<RivalVersion>::new();
        for (by, claimed) in state.view().scan(CLAIMS, resource).all()? {
            let project = claimed.project.to_string();
            if !versions
                .iter()
                .any(|known| matches!(&known.value, Shown::Word(word) if *word == project))
            {
                versions.push(RivalVersion {
                    entry: by.order,
                    value: Shown::Word(project),
                    stands: versions.is_empty(),
                });
            }
        }
        versions.truncate(if versions.len() > 1 { usize::MAX } else { 0 });
        conflicts::set(state, resource, (), ConflictKind::Resource, None, versions)?;
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let Some(Claimed { name, .. }) = entry.facts().next() else { return Ok(None) };
    let words = context.view.read(name)?.map_or(ERASED.into(), |(name, _)| name.words());
    Ok(Some(say!(context.language, "claimed {words}", "reservou {words}")))
}

/// Oldest first. Those of a deleted project do not count.
fn claims(view: View<'_>, resource: Option<RecordId>) -> Result<Vec<(Origin, Claimed)>> {
    let prefix = resource.map_or(Vec::new(), |id| id.0.to_vec());
    let mut claims = Vec::new();
    for claim in view.of(SpaceId::COMMON).scan(CLAIMS, prefix.as_slice()).all()? {
        claims.extend((!trash::is_deleted(view.of(claim.1.project))?).then_some(claim));
    }
    Ok(claims)
}

/// A project that stays on another device is known only by its id.
pub fn project_name(view: View<'_>, project: SpaceId) -> Result<String> {
    if !view.sees(project) {
        return Ok("another project".into());
    }
    let name = projects::name(view.of(project))?;
    Ok(if name == ERASED { format!("{project:.8}") } else { name })
}

/// Such as "port 8080 on vps".
pub fn words(view: View<'_>, resource: RecordId) -> Result<String> {
    let name = claims(view, Some(resource))?
        .first()
        .map(|(_, claimed)| view.of(SpaceId::COMMON).read(claimed.name));
    Ok(name.transpose()?.flatten().map_or(ERASED.into(), |(name, _)| name.words()))
}

/// Settles a conflict for the project whose claim an entry made.
pub fn keep(view: View<'_>, draft: &mut Draft, resource: RecordId, kept: Order) -> Result<()> {
    let all = view.of(SpaceId::COMMON).scan(CLAIMS, resource).all()?;
    let winner = all.iter().find(|(by, _)| by.order == kept).map(|(_, claimed)| claimed.project);
    let lost = all.iter().filter(|(_, claimed)| Some(claimed.project) != winner);
    draft.fact(&Released { resource, claims: lost.map(|(by, _)| by.order).collect() });
    Ok(())
}

fn show(view: View<'_>, (by, claimed): &(Origin, Claimed), contested: bool) -> Result<Resource> {
    let erased =
        || (ResourceName { kind: ResourceKind::Service, name: ERASED.into(), host: None }, None);
    let (name, note) = view.of(SpaceId::COMMON).read(claimed.name)?.unwrap_or_else(erased);
    let owner = claimed.owner.map(|owner| view.of(SpaceId::COMMON).read(owner)).transpose()?;
    Ok(Resource {
        id: claimed.resource,
        name,
        note,
        project_id: claimed.project,
        project_name: owner.flatten().map_or_else(|| project_name(view, claimed.project), Ok)?,
        agent: by.agent.clone(),
        claimed_at: by.time,
        contested,
    })
}

fn taken(view: View<'_>, owner: &Resource) -> OpError {
    let holder = match view.sees(owner.project_id) {
        true => format!("project {:?} ({:.8})", owner.project_name, owner.project_id),
        false => "another project".into(),
    };
    let message = format!("{} belongs to {holder}", owner.name.words());
    OpError::new(
        Code::ResourceTaken,
        message,
        hint!("Pick another; {} shows what is taken.", ListResources),
    )
}

pub fn claim_resource(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ClaimResource,
) -> Result<(RecordId, SpaceId)> {
    let name = input.name.normalised()?;
    let project = context.view.space();
    let resource = name.id();
    let all = claims(context.view, Some(name.id()))?;
    writing.space = SpaceId::COMMON;
    match all.first().map(|first| show(context.view, first, false)).transpose()? {
        Some(owner) if owner.project_id != project => return Err(taken(context.view, &owner)),
        Some(_) => {}
        None => {
            // A deleted project's claims would come back with it, as a conflict.
            let old = context.view.of(SpaceId::COMMON).scan(CLAIMS, resource).all()?;
            let name = writing.text(resource, &(name, input.note));
            writing.fact(&Claimed { resource, project, name, owner: None });
            writing.fact(&Released {
                resource,
                claims: old.into_iter().map(|(by, _)| by.order).collect(),
            });
        }
    }
    Ok((resource, project))
}

/// A claim that an import found, from the arguments of `claim_resource`.
pub struct WantedResource {
    pub resource: RecordId,
    claim: (ResourceName, Option<String>),
}

impl WantedResource {
    pub fn new(arguments: &serde_json::Value) -> Result<Self> {
        let input = ClaimResource::deserialize(arguments).map_err(OpError::internal)?;
        let name = input.name.normalised()?;
        Ok(Self { resource: name.id(), claim: (name, input.note) })
    }

    /// The project that has it, and what to say of that.
    pub fn holder(&self, view: View<'_>) -> Result<Option<(SpaceId, OpError)>> {
        let first =
            claims(view, Some(self.resource))?.first().map(|first| show(view, first, false));
        Ok(first.transpose()?.map(|owner| (owner.project_id, taken(view, &owner))))
    }

    pub fn write(&self, draft: &mut Draft, project: SpaceId, owner: Option<&String>) {
        let resource = self.resource;
        let name = draft.text(self.resource, &self.claim);
        let owner = owner.map(|owner| draft.text(resource, owner));
        draft.fact(&Claimed { resource, project, name, owner });
    }
}

/// Read after peers have answered, when a rival claim may have come in.
pub fn claimed(
    context: &Context<'_>,
    (resource, project): (RecordId, SpaceId),
) -> Result<Resource> {
    let first = claims(context.view, Some(resource))?.into_iter().next();
    let lost = || {
        OpError::new(
            Code::ResourceTaken,
            "it was claimed and released elsewhere at the same moment",
            "Claim it again.",
        )
    };
    let owner = show(context.view, &first.ok_or_else(lost)?, false)?;
    if owner.project_id == project { Ok(owner) } else { Err(taken(context.view, &owner)) }
}

fn release(view: View<'_>, draft: &mut Draft, resource: RecordId, project: SpaceId) -> Result<()> {
    let own =
        claims(view, Some(resource))?.into_iter().filter(|(_, claimed)| claimed.project == project);
    draft.fact(&Released { resource, claims: own.map(|(by, _)| by.order).collect() });
    Ok(())
}

/// The loser of a race has its error, and leaves no conflict.
pub fn give_way(context: &Context<'_>, writing: &mut Writing, subject: &[u8]) -> Result<()> {
    let (resource, project) = context::subject(subject)?;
    release(context.view, writing, resource, project)
}

pub fn release_resource(
    context: &Context<'_>,
    writing: &mut Writing,
    ReleaseResource(name): ReleaseResource,
) -> Result<Resource> {
    let name = name.normalised()?;
    let view = context.view;
    let all = claims(view, Some(name.id()))?;
    // An owner that is no project cannot give anything up, so the person does.
    let is_own = |claimed: &Claimed| {
        claimed.project == view.space()
            || (claimed.owner.is_some() && context.caller.role == Role::Owner)
    };
    let Some(own) = all.iter().find(|(_, claimed)| is_own(claimed)) else {
        let free = || {
            OpError::new(
                Code::NotFound,
                format!("no project has {}", name.words()),
                hint!("{} shows what is taken.", ListResources),
            )
        };
        return Err(taken(view, &show(view, all.first().ok_or_else(free)?, false)?));
    };
    writing.space = SpaceId::COMMON;
    release(view, writing, name.id(), own.1.project)?;
    show(view, own, false)
}

pub fn list_resources(context: &Context<'_>, input: ListResources) -> Result<ListPage<Resource>> {
    let mut all = Vec::<Resource>::new();
    for claim in claims(context.view, None)? {
        let mut rivals =
            all.iter().rev().take_while(|known| known.id == claim.1.resource).peekable();
        let contested = rivals.peek().is_some();
        if !rivals.any(|known| known.project_id == claim.1.project) {
            all.push(show(context.view, &claim, contested)?);
        }
    }
    all.retain(|resource| context.view.sees(resource.project_id));
    let is = |wanted: &Option<String>, own: Option<&String>| {
        wanted.as_ref().is_none_or(|wanted| own.is_some_and(|own| own.eq_ignore_ascii_case(wanted)))
    };
    all.retain(|Resource { name: it, .. }| {
        input.kind.is_none_or(|kind| kind == it.kind)
            && is(&input.name, Some(&it.name))
            && is(&input.host, it.host.as_ref())
    });
    all.sort_by_cached_key(|Resource { name: it, .. }| {
        (it.kind, it.host.clone(), it.name.parse::<u16>().ok(), it.name.clone())
    });
    input.paging.page_in_order(context, all, Ok)
}
