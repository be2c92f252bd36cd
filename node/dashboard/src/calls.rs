//! Calling an operation by its type, for the visitor of a page.
//!
//! What is generic here only converts. Every call goes through [`Page::call`], which is not, so an
//! operation compiles no plumbing of its own.

use std::fmt::Display;

use malote_api::{
    Op, OpError, Reply, Result,
    http::request,
    input::{self, Id, Masking},
    listing::{ListRecords, Listed},
    operation::{Arguments, set_default, to_json},
    page::{ListPage, Paging, Window},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{field_name::FieldName, page::Page};

/// The rows of a list that one page shows.
pub(crate) const PAGE_SIZE: usize = 50;

/// A page of a list that does not say how long it is.
pub(crate) struct Rows<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl<T> Rows<T> {
    pub fn map<U>(self, show: impl FnMut(&T) -> U) -> Rows<U> {
        Rows { items: self.items.iter().map(show).collect(), next_cursor: self.next_cursor }
    }
}

impl<T> From<ListPage<T>> for Rows<T> {
    fn from(page: ListPage<T>) -> Self {
        Self { items: page.items, next_cursor: page.next_cursor }
    }
}

/// The start of a list, whichever page the address asks for.
pub(crate) fn first(limit: usize) -> Paging {
    Paging { limit: Some(limit), cursor: None }
}

/// Reads by reference, as the command line does, so that the two share each type's reader.
pub(crate) fn from_json<T: DeserializeOwned>(result: &Value) -> Result<T> {
    T::deserialize(result).map_err(OpError::internal)
}

/// Names a project in arguments that name none.
pub(crate) fn in_project(mut arguments: Value, project: Option<&str>) -> Value {
    set_default(&mut arguments, &FieldName::PROJECT.to_string(), project);
    arguments
}

impl Page {
    /// Runs an operation, by default in the page's project.
    pub async fn call(&self, operation: &str, arguments: Value) -> Reply {
        let arguments = in_project(arguments, self.default_project.as_deref());
        let key = request::text(&self.headers, "idempotency-key");
        self.visitor.call(self.caller(), operation, arguments, key).await
    }

    /// For an operation whose notes are passed on with its result.
    pub async fn send<O: Op + Serialize>(&self, input: O) -> Result<Reply> {
        Ok(self.call(O::NAME, to_json(input)?).await)
    }

    pub async fn get<O>(&self, input: O) -> Result<O::Output>
    where
        O: Op<Output: DeserializeOwned> + Serialize,
    {
        from_json(&self.call(O::NAME, to_json(input)?).await.result?)
    }

    /// The same in a project that is not the page's.
    pub async fn get_in<O>(&self, project: impl Display, input: O) -> Result<O::Output>
    where
        O: Op<Output: DeserializeOwned> + Serialize,
    {
        let arguments = in_project(to_json(input)?, Some(&project.to_string()));
        from_json(&self.call(O::NAME, arguments).await.result?)
    }

    /// For an operation that has several forms of result, and gives this input the plain text.
    pub async fn get_text<O: Op + Serialize>(&self, input: O) -> Result<String> {
        from_json(&self.call(O::NAME, to_json(input)?).await.result?)
    }

    /// The page that the address asks for, of an operation that gives a bare array. Its cursor is
    /// an offset.
    pub async fn get_window<O, T>(&self, input: impl FnOnce(Window) -> O) -> Result<Rows<T>>
    where
        O: Op<Output = Vec<T>> + Serialize,
        T: DeserializeOwned,
    {
        let offset = self.offset();
        let window = Window { limit: Some(PAGE_SIZE + 1), offset: Some(offset) };
        let mut items = self.get(input(window)).await?;
        let has_more = items.len() > PAGE_SIZE;
        items.truncate(PAGE_SIZE);
        let next_cursor = has_more.then(|| offset.saturating_add(PAGE_SIZE).to_string());
        Ok(Rows { items, next_cursor })
    }

    /// The records of one kind, perhaps only those with a status. A card's status is its column.
    pub async fn list<T: Listed>(
        &self,
        status: Option<&str>,
        paging: Paging,
    ) -> Result<ListPage<T>> {
        let status = status.map(str::to_owned);
        let input = ListRecords { kind: T::KIND, status, task_id: None, paging };
        from_json(&self.send(input).await?.result?)
    }

    /// The same, perhaps only those of one task.
    pub async fn list_of_task<T: Listed>(
        &self,
        task_id: Option<Id>,
        paging: Paging,
    ) -> Result<ListPage<T>> {
        let input = ListRecords { kind: T::KIND, status: None, task_id, paging };
        from_json(&self.send(input).await?.result?)
    }

    /// The page of a list that the address asks for.
    pub fn paging(&self) -> Paging {
        self.paging_by(PAGE_SIZE)
    }

    pub fn paging_by(&self, limit: usize) -> Paging {
        Paging { limit: Some(limit), cursor: self.param("cursor").map(str::to_owned) }
    }

    /// An input from arguments that a visitor wrote. It refuses them as the table would.
    pub fn decode<O: Op>(&self, arguments: Arguments) -> Result<O> {
        input::decode(self.visitor.operation(O::NAME)?.own_schema(), arguments, Masking::Off)
    }

    /// The same from texts in an address, which may stand for numbers and booleans.
    pub fn decode_texts<O: Op>(&self, texts: &[(FieldName, Option<&str>)]) -> Result<O> {
        self.decode(texts.iter().map(|&(name, text)| (name.to_string(), text.into())).collect())
    }
}
