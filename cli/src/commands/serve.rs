use std::{net::SocketAddr, path::PathBuf};

use clap::Args;
use malote_api::{
    Code, Config, OpError,
    devices::{DoorState, GetStatus},
};
use serde_json::{Map, Value, json};

use crate::{
    outcome::{Result, shown},
    render::{BOLD, any_value, optional, paint},
    session::Session,
};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7457";

/// Flags add to the door's earlier settings, and --off forgets them.
#[derive(Args, Default, PartialEq)]
pub struct ServeCommand {
    /// The address, with port 0 for any [default: 127.0.0.1:7457]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Serve TLS with this certificate chain, in PEM; it is read again when it changes
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// A host name that it answers to; repeat it for more
    #[arg(long, value_name = "HOST")]
    name: Vec<String>,
    /// A proxy gives it TLS under those names, and adds X-Forwarded-For
    #[arg(long, requires = "name")]
    behind_proxy: bool,
    /// Allow plain HTTP on an address that other machines can reach
    #[arg(long)]
    allow_plain_http: bool,
    /// Requests a second for each token, with bursts of ten times that [default: 250]
    #[arg(long, value_name = "N")]
    rate: Option<u32>,
    /// Turn the door off, and forget its settings; other flags add to them
    #[arg(long, conflicts_with_all = ["listen", "cert", "name", "allow_plain_http", "rate"])]
    off: bool,
}

/// With neither an address nor a fault if it is off.
async fn door(session: &Session) -> Result<DoorState> {
    let door = session.call(&GetStatus {}).await?.value.http;
    Ok(door.unwrap_or(DoorState { url: None, fault: None }))
}

async fn apply(session: &Session, settings: &[(&str, String)]) -> Result<DoorState> {
    let settings: Vec<_> = settings.iter().map(|(key, value)| (*key, value.as_str())).collect();
    Config::read(&session.home)?.set(&session.home, &settings)?;
    malote_api::stop_node(&session.home).await?;
    door(session).await
}

fn failed(door: &DoorState) -> OpError {
    OpError::new(
        Code::HttpFailed,
        optional(&door.fault),
        "Correct that, and run `malote serve` again with its flags.",
    )
}

impl ServeCommand {
    fn settings(
        &self,
        session: &Session,
        before: &Map<String, Value>,
    ) -> [(&'static str, String); 7] {
        let path = |given: &PathBuf| session.folder.join(given).to_string_lossy().into_owned();
        let flag = |is_on: bool| is_on.then(|| "true".to_owned());
        let listen = self.listen.map(|address| address.to_string());
        // Plain HTTP was allowed for one address only.
        let is_moved = listen.as_ref().is_some_and(|address| before["http"] != *address);
        let mut names = self.name.clone();
        let earlier = any_value(&before["http_names"]);
        names.extend(
            earlier
                .split(',')
                .filter(|it| !it.is_empty() && !self.name.iter().any(|name| name == it))
                .map(str::to_owned),
        );
        [
            ("http", listen.or_else(|| before["http"].is_null().then(|| DEFAULT_ADDRESS.into()))),
            ("http_cert", self.cert.as_ref().map(path)),
            ("http_key", self.key.as_ref().map(path)),
            ("http_names", Some(names.join(","))),
            ("http_proxy", flag(self.behind_proxy)),
            ("http_plain", flag(self.allow_plain_http).or(is_moved.then(String::new))),
            ("http_rate", self.rate.map(|rate| rate.to_string())),
        ]
        .map(|(key, given)| match self.off {
            true => (key, String::new()),
            false => (key, given.unwrap_or_else(|| any_value(&before[key]))),
        })
    }

    /// Leaves the door as it was if the new settings do not work.
    async fn open(&self, session: &Session) -> Result<DoorState> {
        let before = Config::read(&session.home)?.values();
        if *self == Self::default() && !before["http"].is_null() {
            let door = door(session).await?;
            return if door.url.is_none() { Err(failed(&door)) } else { Ok(door) };
        }
        let settings = self.settings(session, &before);
        let door = apply(session, &settings).await?;
        if door.fault.is_some() {
            apply(session, &settings.map(|(key, _)| (key, any_value(&before[key])))).await?;
            return Err(failed(&door));
        }
        // The port that was picked is kept, so that the URL outlasts a restart.
        let port = door.url.as_ref().and_then(|url| url.rsplit(':').next()?.parse().ok());
        if let Some((any, port)) = self.listen.filter(|address| address.port() == 0).zip(port) {
            return apply(session, &[("http", SocketAddr::new(any.ip(), port).to_string())]).await;
        }
        Ok(door)
    }

    pub async fn run(self, session: &Session) -> Result {
        let url = self.open(session).await?.url;
        let settings = Config::read(&session.home)?.values();
        let names = any_value(&settings["http_names"]);
        let proxy =
            names.split(',').next().filter(|_| any_value(&settings["http_proxy"]) == "true");
        let outside = proxy.map_or(optional(&url), |name| format!("https://{}", name.trim()));
        let text = match url.is_none() {
            true => "The HTTP door is off.".into(),
            false => format!(
                "Serving on {}, whenever the node runs.\n  MCP: {outside}/mcp\n  \
                 API: {outside}/api/v1/openapi.json\n\
                 Each caller needs a token: malote token create NAME --role agent",
                paint(BOLD, optional(&url))
            ),
        };
        shown(json!({ "url": url }), text)
    }
}
