//! The routes that the table of operations has besides `/api/v1`.

use axum::{
    Extension, Router,
    extract::Request,
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use malote_api::{
    Code, OpError, Result,
    http::{
        replies,
        request::{self, PathParameters, query},
        routes::{Route, Verb},
    },
};

use super::visitor::HttpVisitor;

async fn serve(
    visitor: HttpVisitor,
    route: Route,
    path: PathParameters,
    request: Request,
) -> Result<Response> {
    let (head, body) = request.into_parts();
    let body = request::arguments(body).await?;
    let mut arguments = (route.arguments)(query(&head.uri), body);
    arguments.extend(request::parameters(&path)?.map(|(name, value)| (name.into(), value.into())));
    let wants_markdown = head.method == Method::GET
        && arguments.get("format").is_some_and(|format| format == "markdown");
    let reply = visitor.request(&head.headers, route.operation, arguments.into()).await;
    let markdown = reply
        .result
        .as_ref()
        .ok()
        .filter(|_| wants_markdown)
        .and_then(|value| value.as_str().or(value["markdown"].as_str()));
    match (markdown, &reply.result) {
        (Some(text), _) => {
            Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], text.to_owned())
                .into_response())
        }
        (_, Err(error)) if error.code == Code::Forbidden && route.forbidden != error.code => {
            Err(OpError { code: route.forbidden, ..error.clone() })
        }
        _ if route.verb == Verb::Create => Ok(replies::reply(reply, StatusCode::CREATED)),
        _ => Ok(replies::reply(reply, StatusCode::OK)),
    }
}

pub(super) fn router() -> Router {
    malote_engine::routes().fold(Router::new(), |router, route| {
        let method = match route.verb {
            Verb::Get => MethodFilter::GET,
            Verb::Delete => MethodFilter::DELETE,
            Verb::Post | Verb::Create => MethodFilter::POST,
        };
        let pattern = route.path.clone();
        let handler =
            move |Extension(visitor): Extension<HttpVisitor>,
                  path: PathParameters,
                  request: Request| serve(visitor, route, path, request);
        router.route(&pattern, on(method, handler))
    })
}

#[test]
fn each_route_names_an_operation_and_a_get_never_writes() {
    for route in malote_engine::routes() {
        let operation = malote_engine::operation(route.operation).unwrap();
        assert!(route.verb != Verb::Get || operation.read_only, "{}", route.path);
    }
}
