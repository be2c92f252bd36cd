use clap::Args;
use serde_json::{Value, json};

use super::devices::{ROLES, WorkChoice};
use crate::{
    outcome::{self, Outcome, Result, aside, out, shown},
    render::{self, BOLD, GOOD, WARN, items, line, paint},
    service,
    session::Session,
};

#[derive(Args)]
pub struct Pair {
    /// The ticket that `malote pair` printed on the other device
    #[arg(conflicts_with_all = ["with_work", "without_work"])]
    ticket: Option<String>,
    /// How long a new ticket works, up to 600 [default: 600]
    #[arg(long, value_name = "SECONDS", conflicts_with = "ticket")]
    expires: Option<u32>,
    /// The joiner's role [default: owner; with --only, collaborator]
    #[arg(long, conflicts_with = "ticket", value_parser = ROLES)]
    role: Option<String>,
    /// Limit the joiner to this project; repeat it for more
    #[arg(long, value_name = "PROJECT", conflicts_with = "ticket")]
    only: Option<Vec<String>>,
    #[command(flatten)]
    work: WorkChoice,
}

/// The projects that leave the device, in words.
fn travelling(projects: &Value) -> String {
    let shared: Vec<_> = items(projects)
        .iter()
        .filter(|project| project["local"] != true && project["heldBack"] == 0)
        .map(|project| line(&project["name"]))
        .collect();
    if shared.is_empty() { "no projects yet".to_owned() } else { shared.join(", ") }
}

impl Pair {
    pub async fn run(self, session: &Session) -> Result {
        let here = travelling(&session.call("get_status", json!({})).await?["projects"]);
        match &self.ticket {
            Some(ticket) => join(session, ticket, &here).await,
            None => invite(session, self, &here).await,
        }
    }
}

async fn invite(session: &Session, pair: Pair, here: &str) -> Result {
    let Pair { expires, role, only, work, .. } = pair;
    let only = only.or(session.global.project.clone().map(|project| vec![project]));
    let role =
        role.unwrap_or_else(|| if only.is_some() { "collaborator" } else { "owner" }.to_owned());
    let gets = only
        .as_ref()
        .map_or(format!("all that is here ({here}), and all that comes later"), |only| {
            format!("only {}", render::joined(&json!(only)))
        });
    aside(format_args!("The device that joins has the role {role}. It gets {gets}."));
    aside(match work.given().unwrap_or(role == "owner" && only.is_none()) {
        true => {
            "It also gets your work: trails and snapshots, with your prompts and uncommitted \
             files. --without-work keeps them from it."
        }
        false => {
            "It does not get your work: no trails or snapshots, so none of your prompts or \
             uncommitted files. If the machine is your own, add --with-work."
        }
    });
    session.confirm("Make a ticket?")?;
    let terms = json!({
        "expiresSeconds": expires, "role": role, "only": only, "withWork": work.given(),
        // --project is in `only`, and a ticket takes no other word for a limit.
        "project": null,
    });
    let issued = session.call("create_ticket", terms).await?;
    if !session.global.json {
        if !issued["recoveryCode"].is_null() {
            let code = paint(BOLD, line(&issued["recoveryCode"]));
            aside(format_args!(
                "\n{} {code}\nKeep it away from your devices. It is shown only this once.",
                paint(WARN, "Recovery code:")
            ));
        }
        aside(format_args!(
            "\nOn the other device, run `malote pair` with this ticket. It works once, and expires {}.\n",
            render::ago(&issued["expiresAt"])
        ));
    }
    let ticket = line(&issued["ticket"]);
    if !session.is_attended() {
        return shown(issued, ticket);
    }
    out(&ticket);
    aside("\nWaiting for it to join. The ticket still works if you press Ctrl-C.");
    let joiner = session.call("await_joiner", json!({ "ticket": ticket })).await?;
    offering_service(
        session,
        issued,
        format!("{} {}.", paint(GOOD, "Paired with"), line(&joiner["name"])),
    )
    .await
}

/// Whose trails and snapshots go where, for a device that has just joined.
fn work_terms(joined: &Value) -> String {
    let gets = match joined["withWork"] == true {
        true => "This device gets the others' trails and snapshots.",
        false => "This device does not get the others' trails and snapshots.",
    };
    let earlier = match joined["withWork"] == true {
        true => "",
        false => " What it recorded before stays here.",
    };
    match render::joined(&joined["workGoesTo"]) {
        nobody if nobody.is_empty() => gets.to_owned(),
        devices => format!(
            "{gets}{earlier}\nIts own go to {devices} from now on, unless you run \
             `malote capture trail local` and `malote capture snapshots local`."
        ),
    }
}

async fn join(session: &Session, ticket: &str, here: &str) -> Result {
    if session.is_attended() {
        aside(format_args!(
            "The other devices get the records of all that is here ({here}), and all that comes \
             later. The circle's owners also get your work from now on: trails and snapshots, with \
             your prompts and uncommitted files. If the ticket gives you theirs, they get your \
             earlier work too."
        ));
    }
    session.confirm("Join?")?;
    let joined = session.call_with_progress("join_circle", json!({ "ticket": ticket })).await?;
    let text = format!(
        "{} {}. In sync: {}.\n{}\nRun `malote init` in each clone here that is not in its project yet.",
        paint(GOOD, "Paired with"),
        line(&joined["peer"]["name"]),
        travelling(&joined["projects"]),
        work_terms(&joined)
    );
    offering_service(session, joined, text).await
}

async fn offering_service(session: &Session, result: Value, text: String) -> Result {
    let code = outcome::print(shown(result, text), session.global.json);
    service::offer(session).await;
    Ok(Outcome::Printed(code))
}
