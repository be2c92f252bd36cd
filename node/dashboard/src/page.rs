//! One request for a page: who asks, in which language and project, and what they may do.

use axum::http::{HeaderMap, request::Parts};
use malote_api::{
    Caller, Op, OpError, Result,
    access::accounts::{GetMe, Me},
    caller::CallerRights,
    circle::{RenameDevice, RevokeDevice, SetDeviceAccess},
    http::request,
    interchange::{ExportArchive, ImportPath},
    operation::{OperationKind, to_json},
    pairing::CreateTicket,
    projects::{CreateProject, Project},
    work::standing::{GetStanding, ProjectStanding},
};
use malote_base::{Language, Timestamp};
use serde_json::{Map, Value};

use crate::{Guest, calls::from_json, preferences::Preferences};

pub(super) struct Page {
    pub visitor: Guest,
    pub headers: HeaderMap,
    pub language: Language,
    pub theme: &'static str,
    pub now: Timestamp,
    pub path: String,
    query: Map<String, Value>,
    /// The parts of the path that its route names.
    parameters: Map<String, Value>,
    pub me: Me,
    /// None outside a project.
    pub standing: Option<ProjectStanding>,
    /// The project of calls that name none: the page's, or the one that a form was sent for.
    pub default_project: Option<String>,
}

impl Page {
    pub async fn of(head: &Parts, path: &request::PathParameters) -> Result<Self> {
        let visitor = head.extensions.get::<Guest>().cloned();
        let visitor = visitor.ok_or_else(|| OpError::internal("a request passed no gate"))?;
        let Preferences { language, theme } =
            Preferences::of(&head.headers, visitor.node_language());
        let parameters = request::parameters(path).into_iter().flatten();
        let caller = Caller { language: Some(language), ..visitor.caller() };
        let me = visitor.call(caller, GetMe::NAME, to_json(GetMe {})?, None).await.result?;
        Ok(Self {
            visitor,
            headers: head.headers.clone(),
            language,
            theme,
            now: Timestamp::now(),
            path: head.uri.path().to_owned(),
            query: request::query(&head.uri),
            parameters: parameters.map(|(name, value)| (name.into(), value.into())).collect(),
            me: from_json(&me)?,
            standing: None,
            default_project: None,
        })
    }

    /// Reads where the project stands, if the path names one.
    pub async fn enter_project(&mut self) -> Result<()> {
        let project = self.parameters.get("project").and_then(Value::as_str).map(str::to_owned);
        let is_overview = self.path.matches('/').count() == 2;
        self.enter(project, is_overview).await
    }

    pub async fn enter(&mut self, project: Option<String>, with_evidence: bool) -> Result<()> {
        if let Some(project) = project {
            let standing = self.get_in(project, GetStanding { evidence: with_evidence }).await?;
            self.default_project = Some(standing.project.id.to_string());
            self.standing = Some(standing);
        }
        Ok(())
    }

    pub fn caller(&self) -> Caller {
        Caller { language: Some(self.language), ..self.visitor.caller() }
    }

    pub fn offset(&self) -> usize {
        self.param("cursor").and_then(|cursor| cursor.parse().ok()).unwrap_or(0)
    }

    /// For a view whose route is inside a project.
    pub fn standing(&self) -> Result<&ProjectStanding> {
        self.standing.as_ref().ok_or_else(|| OpError::internal("a project's view has no project"))
    }

    pub fn project(&self) -> Option<&Project> {
        self.standing.as_ref().map(|standing| &standing.project)
    }

    /// Empty outside a project.
    pub fn project_id(&self) -> String {
        self.project().map(|project| project.id.to_string()).unwrap_or_default()
    }

    /// The record that the path names.
    pub fn id(&self) -> &str {
        self.named("id")
    }

    pub fn named(&self, parameter: &str) -> &str {
        self.parameters.get(parameter).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name)?.as_str()
    }

    /// Whether a page that is already on the screen asks, so that slow parts can be waited for.
    pub fn is_refresh(&self) -> bool {
        self.headers.contains_key("x-malote-refresh")
    }

    pub fn t(&self, english: &'static str, portuguese: &'static str) -> &'static str {
        self.language.pick(english, portuguese)
    }

    /// Of a view of this project.
    pub fn url(&self, rest: impl std::fmt::Display) -> String {
        format!("/p/{}{rest}", self.project_id())
    }

    /// This address with some of its query changed; an empty value drops a name. It is at the first
    /// page of its list, unless a cursor is among the changes.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        let is_kept = |name: &str| name != "cursor" && changes.iter().all(|it| it.0 != name);
        let kept = self.query.iter().filter(|(name, _)| is_kept(name));
        let kept = kept.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
        address(&self.path, kept.chain(changes.iter().copied()))
    }

    /// Whether the table would let this visitor do that here, and the device has the right.
    pub fn may<O: Op>(&self) -> bool {
        self.may_call(O::NAME)
    }

    pub fn may_call(&self, operation: &str) -> bool {
        let Ok(operation) = self.visitor.operation(operation) else { return false };
        let caller = self.caller();
        let role = match &self.standing {
            Some(standing) if operation.kind == OperationKind::Write => Some(standing.role),
            Some(standing) if operation.in_project => caller.role_in(standing.project.id),
            _ => Some(caller.role),
        };
        let has_right = match operation.name {
            CreateProject::NAME | ImportPath::NAME => self.me.device_may.make_projects,
            CreateTicket::NAME
            | RevokeDevice::NAME
            | SetDeviceAccess::NAME
            | RenameDevice::NAME => self.me.device_may.manage_circle,
            _ => true,
        };
        let has_staged_file = matches!(operation.name, ImportPath::NAME | ExportArchive::NAME);
        let allowed =
            |role| operation.allow(CallerRights { role, has_staged_file, ..caller.rights() });
        has_right && role.is_some_and(|role| allowed(role).is_ok())
    }
}

pub(super) fn address<'a>(
    path: &str,
    query: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let pairs = query.into_iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}
