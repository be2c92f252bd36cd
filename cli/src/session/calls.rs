//! Calls to the node. An input's type names its operation and its result.
//!
//! The generic functions only convert, so that no operation compiles its own copy of the rest.

use std::time::Duration;

use indicatif::ProgressBar;
use malote_api::{
    Answer, Op, Reply,
    devices::{GetStatus, NodeStatus},
    operation::{set_default, to_json},
    page::{ListPage, Paging},
    work::snapshots::SnapshotDiff,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Session;
use crate::{
    arguments::Global,
    outcome::{Result, aside, extend, shown},
    render::{self, Titled, WARN, paint},
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(300);
const LARGEST_PAGE: usize = 1000;

/// An operation whose input a command can write, and whose result it can read.
pub trait Callable: Op<Output: DeserializeOwned> + Serialize {}

impl<O: Op<Output: DeserializeOwned> + Serialize> Callable for O {}

/// A result that is a page of a list, or has one flattened into it.
pub trait Paged {}

impl<T> Paged for ListPage<T> {}
impl Paged for SnapshotDiff {}

/// What every operation takes beside its input.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SharedArguments {
    project: Option<String>,
    /// The node prefers it to `project`.
    project_id: Option<String>,
    /// The author, in place of the caller.
    agent_key: Option<String>,
}

impl SharedArguments {
    pub fn of(global: &Global) -> Self {
        Self { project: global.project.clone(), project_id: None, agent_key: None }
    }

    /// An input that has set one of them itself keeps its own.
    fn add_to(&self, arguments: &mut Value) {
        let Value::Object(shared) = json!(self) else { return };
        for (name, value) in shared {
            set_default(arguments, &name, value.as_str());
        }
    }
}

/// A call that has lost its type.
#[derive(Clone)]
struct UntypedCall {
    operation: &'static str,
    arguments: Value,
}

impl UntypedCall {
    fn of<O: Op + Serialize>(input: &O) -> Result<Self> {
        Ok(Self { operation: O::NAME, arguments: to_json(input)? })
    }
}

impl Session {
    /// For calls about that project, whatever `--project` says.
    pub fn in_project(&self, project: &str) -> Self {
        let mut session = self.clone();
        session.shared.project_id = Some(project.to_owned());
        session
    }

    /// For a ticket or a token, which takes `--project` in `only`, and no other word for a limit.
    pub fn without_project(&self) -> Self {
        let mut session = self.clone();
        session.shared.project = None;
        session
    }

    /// For calls that write in that agent's name.
    pub fn as_agent(&self, agent: &str) -> Self {
        let mut session = self.clone();
        session.shared.agent_key = Some(agent.to_owned());
        session
    }

    /// Runs an operation, and shows any notice that comes with its result.
    pub async fn call<O: Callable>(&self, input: &O) -> Result<Answer<O::Output>> {
        Answer::read(self.send_telling(UntypedCall::of(input)?).await?)
    }

    /// The same, for a result that the command only passes on.
    pub async fn call_for_json<O: Op + Serialize>(&self, input: &O) -> Result<Value> {
        self.send_telling(UntypedCall::of(input)?).await
    }

    /// Runs an operation, and shows no notices.
    pub async fn call_quietly<O: Callable>(&self, input: &O) -> Result<Answer<O::Output>> {
        Answer::read(self.send(UntypedCall::of(input)?).await.result?)
    }

    /// Runs a write, and names the record that it returns.
    pub async fn change<O: Callable<Output: Titled>>(&self, verb: &str, input: &O) -> Result {
        let record = self.call(input).await?;
        let text = format!("{verb} {}", record.label());
        shown(record.json, text)
    }

    /// Up to `most` items of a paged list, as one page. The input's own paging is not used.
    pub async fn list<O>(&self, input: &O, most: usize) -> Result<Answer<O::Output>>
    where
        O: Callable<Output: Paged>,
    {
        Answer::read(self.send_for_pages(UntypedCall::of(input)?, most).await?)
    }

    /// Runs an operation that syncs. On a terminal, a slow one shows how far it has come.
    pub async fn call_with_progress<O: Callable>(&self, input: &O) -> Result<Answer<O::Output>> {
        Answer::read(self.send_with_progress(UntypedCall::of(input)?).await?)
    }

    /// Runs an operation that may take long. A terminal shows that it is at work.
    pub async fn call_slow<O: Callable>(&self, input: &O) -> Result<Answer<O::Output>> {
        Answer::read(self.send_with_spinner(UntypedCall::of(input)?).await?)
    }

    /// For `malote call`, where the person names the operation and writes its JSON.
    pub async fn call_by_name(&self, operation: &str, mut arguments: Value) -> Reply {
        self.shared.add_to(&mut arguments);
        self.client.call(self.caller(), operation, &arguments).await
    }

    async fn send(&self, UntypedCall { operation, mut arguments }: UntypedCall) -> Reply {
        self.shared.add_to(&mut arguments);
        self.client.call(self.caller(), operation, &arguments).await
    }

    async fn send_telling(&self, request: UntypedCall) -> Result<Value> {
        let reply = self.send(request).await;
        for note in &reply.notes {
            aside(format_args!("{} {}", paint(WARN, "notice:"), render::lines(note)));
        }
        if self.global.json && reply.result.is_ok() {
            Ok(reply.into_value().0)
        } else {
            reply.result
        }
    }

    async fn send_for_pages(&self, mut request: UntypedCall, most: usize) -> Result<Value> {
        let mut items = Vec::new();
        let mut cursor = None;
        loop {
            let limit = Some((most - items.len()).min(LARGEST_PAGE));
            extend(&mut request.arguments, json!(Paging { limit, cursor }));
            let last = self.send_telling(request.clone()).await?;
            let Answer { value: page, mut json } = Answer::<ListPage<Value>>::read(last)?;
            items.extend(page.items);
            if items.len() >= most || page.next_cursor.is_none() {
                extend(&mut json, json!(ListPage { items, ..page }));
                return Ok(json);
            }
            cursor = page.next_cursor;
        }
    }

    async fn send_with_progress(&self, request: UntypedCall) -> Result<Value> {
        let bar = ProgressBar::new_spinner();
        let progress = async {
            let mut first = None;
            loop {
                tokio::time::sleep(PROGRESS_INTERVAL).await;
                if !bar.is_hidden()
                    && let Ok(status) = self.call_quietly(&GetStatus {}).await
                {
                    bar.set_message(progress(&status, &mut first));
                }
            }
        };
        let result = tokio::select! {
            result = self.send_telling(request) => result,
            never = progress => never,
        };
        bar.finish_and_clear();
        result
    }

    async fn send_with_spinner(&self, request: UntypedCall) -> Result<Value> {
        let bar = ProgressBar::new_spinner();
        bar.enable_steady_tick(PROGRESS_INTERVAL);
        let result = self.send_telling(request).await;
        bar.finish_and_clear();
        result
    }
}

/// `first` remembers how many entries there were at the first look.
fn progress(status: &NodeStatus, first: &mut Option<u64>) -> String {
    let connected: Vec<_> = status.peers.iter().filter(|peer| peer.connected).collect();
    let held: u64 = status.projects.iter().map(|project| project.entries).sum();
    let received = held.saturating_sub(*first.get_or_insert(held));
    let unsent: u64 = connected.iter().map(|peer| peer.undelivered).sum();
    if connected.is_empty() {
        "Connecting".to_owned()
    } else {
        format!("Syncing: {received} entries received, {unsent} to confirm")
    }
}
