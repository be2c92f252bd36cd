use clap::Args;
use malote_api::{
    Role,
    devices::{GetStatus, ProjectStatus},
    pairing::{AwaitJoiner, CreateTicket, JoinCircle, Joined},
};
use serde_json::Value;

use super::devices::{ROLES, WorkChoice};
use crate::{
    arguments::one_of,
    outcome::{self, Outcome, Result, aside, out, shown},
    render::{self, BOLD, GOOD, WARN, joined, line, paint},
    service,
    session::Session,
};

#[derive(Args)]
pub struct PairCommand {
    /// The ticket that `malote pair` printed on the other device
    #[arg(conflicts_with_all = ["with_work", "without_work"])]
    ticket: Option<String>,
    /// How long a new ticket works, up to 600 [default: 600]
    #[arg(long, value_name = "SECONDS", conflicts_with = "ticket")]
    expires: Option<u32>,
    /// The joiner's role [default: owner; with --only, collaborator]
    #[arg(long, conflicts_with = "ticket", value_parser = one_of(ROLES))]
    role: Option<Role>,
    /// Limit the joiner to this project; repeat it for more
    #[arg(long, value_name = "PROJECT", conflicts_with = "ticket")]
    only: Option<Vec<String>>,
    #[command(flatten)]
    work: WorkChoice,
}

/// The projects that leave the device, in words.
fn travelling(projects: &[ProjectStatus]) -> String {
    let shared = projects.iter().filter(|project| !project.local && project.held_back == 0);
    render::or(joined(shared.map(|project| &project.name)), "no projects yet")
}

impl PairCommand {
    pub async fn run(self, session: &Session) -> Result {
        let here = travelling(&session.call(&GetStatus {}).await?.projects);
        match &self.ticket {
            Some(ticket) => join(session, ticket, &here).await,
            None => invite(session, self, &here).await,
        }
    }
}

async fn invite(session: &Session, pair: PairCommand, here: &str) -> Result {
    let PairCommand { expires, role, only, work, .. } = pair;
    let only = only.or(session.global.project.clone().map(|project| vec![project]));
    let role = role.unwrap_or(if only.is_some() { Role::Collaborator } else { Role::Owner });
    let gets = only
        .as_ref()
        .map_or(format!("all that is here ({here}), and all that comes later"), |only| {
            format!("only {}", joined(only))
        });
    aside(format_args!("The device that joins has the role {}. It gets {gets}.", role.name()));
    aside(match work.given().unwrap_or(role == Role::Owner && only.is_none()) {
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
    let terms = CreateTicket {
        expires_seconds: expires.map(u64::from),
        role: Some(role),
        only,
        with_work: work.given(),
        all_projects: None,
    };
    let issued = session.without_project().call(&terms).await?;
    if !session.global.json {
        if let Some(code) = &issued.recovery_code {
            let code = paint(BOLD, line(code));
            aside(format_args!(
                "\n{} {code}\nKeep it away from your devices. It is shown only this once.",
                paint(WARN, "Recovery code:")
            ));
        }
        aside(format_args!(
            "\nOn the other device, run `malote pair` with this ticket. It works once, and expires \
             {}.\n",
            render::ago(issued.expires_at)
        ));
    }
    let ticket = line(&issued.ticket);
    if !session.is_attended() {
        return shown(issued.json, ticket);
    }
    out(&ticket);
    aside("\nWaiting for it to join. The ticket still works if you press Ctrl-C.");
    let joiner = session.call(&AwaitJoiner { ticket }).await?;
    offering_service(
        session,
        issued.json,
        format!("{} {}.", paint(GOOD, "Paired with"), line(&joiner.name)),
    )
    .await
}

/// Whose trails and snapshots go where, for a device that has just joined.
fn work_terms(circle: &Joined) -> String {
    let gets = match circle.with_work {
        true => "This device gets the others' trails and snapshots.",
        false => "This device does not get the others' trails and snapshots.",
    };
    let earlier = match circle.with_work {
        true => "",
        false => " What it recorded before stays here.",
    };
    match joined(&circle.work_goes_to) {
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
    let circle = session.call_with_progress(&JoinCircle { ticket: ticket.to_owned() }).await?;
    let text = format!(
        "{} {}. In sync: {}.\n{}\nRun `malote init` in each clone here that is not in its project \
         yet.",
        paint(GOOD, "Paired with"),
        line(&circle.peer.name),
        travelling(&circle.projects),
        work_terms(&circle)
    );
    offering_service(session, circle.json, text).await
}

async fn offering_service(session: &Session, result: Value, text: String) -> Result {
    let code = outcome::print(shown(result, text), session.global.json);
    service::offer(session).await;
    Ok(Outcome::Printed(code))
}
