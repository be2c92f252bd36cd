//! One request for a page: who asks, in which language and project, and what they may do.

use axum::http::{HeaderMap, request::Parts};
use malote_api::{
    Caller, OpError, Reply, Result, caller::CallerRights, http::request, operation::OperationKind,
};
use malote_base::Language;
use malote_store::{Role, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Guest, actions, json::Json, preferences::Preferences};

/// The rows of a list that one page shows.
pub(super) const PAGE_SIZE: usize = 50;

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
    /// From `get_me`.
    pub me: Value,
    /// From `get_standing`; null outside a project.
    pub standing: Value,
}

impl Page {
    pub async fn of(head: &Parts, path: &request::PathParameters) -> Result<Self> {
        let visitor = head.extensions.get::<Guest>().cloned();
        let visitor = visitor.ok_or_else(|| OpError::internal("a request passed no gate"))?;
        let Preferences { language, theme } =
            Preferences::of(&head.headers, visitor.node_language());
        let parameters = request::parameters(path).into_iter().flatten();
        let mut page = Self {
            visitor,
            headers: head.headers.clone(),
            language,
            theme,
            now: Timestamp::now(),
            path: head.uri.path().to_owned(),
            query: request::query(&head.uri),
            parameters: parameters.map(|(name, value)| (name.into(), value.into())).collect(),
            me: Value::Null,
            standing: Value::Null,
        };
        page.me = page.get("get_me", json!({})).await?;
        Ok(page)
    }

    /// Reads where the project stands, if the path names one.
    pub async fn enter_project(&mut self) -> Result<()> {
        let project = self.parameters.get("project").and_then(Value::as_str).map(str::to_owned);
        let is_overview = self.path.matches('/').count() == 2;
        self.enter(project, is_overview).await
    }

    pub async fn enter(&mut self, project: Option<String>, with_evidence: bool) -> Result<()> {
        if let Some(project) = project {
            let asked = json!({ "projectId": project, "evidence": with_evidence });
            self.standing = self.get("get_standing", asked).await?;
        }
        Ok(())
    }

    pub fn caller(&self) -> Caller {
        Caller { language: Some(self.language), ..self.visitor.caller() }
    }

    /// Runs an operation, by default in the page's project.
    pub async fn call(&self, operation: &str, mut arguments: Value) -> Reply {
        if let Some((fields, project)) = arguments.as_object_mut().zip(self.project().some("id")) {
            fields.entry("projectId").or_insert_with(|| project.into());
        }
        let key = request::text(&self.headers, "idempotency-key");
        self.visitor.call(self.caller(), operation, arguments, key).await
    }

    pub async fn get(&self, operation: &str, arguments: Value) -> Result<Value> {
        self.call(operation, arguments).await.result
    }

    /// The page of a list that the address asks for.
    pub async fn get_page(&self, operation: &str, mut arguments: Value) -> Result<Value> {
        arguments["cursor"] = self.param("cursor").into();
        if arguments["limit"].is_null() {
            arguments["limit"] = PAGE_SIZE.into();
        }
        self.get(operation, arguments).await
    }

    /// The same for an operation that gives a bare array. Its cursor is an offset.
    pub async fn get_window(&self, operation: &str, mut arguments: Value) -> Result<Value> {
        let offset = self.offset();
        arguments["offset"] = offset.into();
        arguments["limit"] = (PAGE_SIZE + 1).into();
        let all = self.get(operation, arguments).await?;
        let all = all.items();
        let next = offset.saturating_add(PAGE_SIZE).to_string();
        let next = (all.len() > PAGE_SIZE).then_some(next);
        Ok(json!({ "items": all[..all.len().min(PAGE_SIZE)], "nextCursor": next }))
    }

    pub fn offset(&self) -> usize {
        self.param("cursor").and_then(|cursor| cursor.parse().ok()).unwrap_or(0)
    }

    pub fn project(&self) -> &Value {
        &self.standing["project"]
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
        format!("/p/{}{rest}", self.project().text("id"))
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
    pub fn may(&self, action: &str) -> bool {
        let Ok(operation) = self.visitor.operation(actions::operation_behind(action)) else {
            return false;
        };
        let caller = self.caller();
        let project = self.project().text("id").parse().ok();
        let role = match project {
            Some(_) if operation.kind == OperationKind::Write => {
                Role::deserialize(&self.standing["role"]).ok()
            }
            Some(project) if operation.in_project => caller.role_in(project),
            _ => Some(caller.role),
        };
        let has_right = match operation.name {
            "create_project" | "import_path" => self.me["deviceMay"].is("makeProjects"),
            "create_ticket" | "revoke_device" | "set_device_access" | "rename_device" => {
                self.me["deviceMay"].is("manageCircle")
            }
            _ => true,
        };
        let has_staged_file = matches!(operation.name, "import_path" | "export_archive");
        let allowed =
            |role| operation.allow(CallerRights { role, has_staged_file, ..caller.standing() });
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
