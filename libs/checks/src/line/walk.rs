//! Following a line from command to command, as a shell would.

use super::{
    Call, Command, Exit, Line, MOST_CHECKS, Mark,
    launchers::{Launched, assignment},
    scope::{CODE, Scope},
    syntax::{self, Link, Nesting, Pipeline, Stage},
    view::Filter,
};
use crate::{
    Place,
    paths::{self, program_name},
    tools::{self, Invocation},
    words::is_in,
};

const MOST_MARKS: usize = 64;
/// Of shells that start shells.
const DEEPEST: usize = 4;

const OTHER: Exit = Exit {
    proves: 0,
    blames: 0,
    has_search: false,
    has_other: true,
    is_never_zero: false,
    is_final: false,
};

impl Exit {
    /// Of two commands that must both succeed.
    fn and(self, next: Self) -> Self {
        Self {
            proves: self.proves | next.proves,
            blames: self.blames | next.blames,
            has_search: self.has_search || next.has_search,
            has_other: self.has_other || next.has_other,
            is_never_zero: self.is_never_zero || next.is_never_zero,
            is_final: false,
        }
    }
}

#[derive(Default)]
struct Walk {
    line: Line,
    shells: usize,
    is_stashed: bool,
}

pub(super) fn read(text: &str, place: Place<'_>) -> Line {
    let mut walk = Walk::default();
    walk.line.root = paths::join("", place.root);
    let mut scope = Scope::at(paths::join("", place.start));
    walk.line.exit = walk.list(&syntax::parse(text), &mut scope);
    walk.line
}

impl Walk {
    fn list(&mut self, list: &[Pipeline<'_>], scope: &mut Scope) -> Exit {
        let outer = scope.flow.clone();
        // Of the earlier chains whose failure would have ended the shell.
        let mut guards = Exit::default();
        let mut last = Exit::default();
        for chain in list.chunk_by(|_, next| next.link != Link::Start) {
            let is_background = chain.last().is_some_and(|it| it.is_background);
            let mut is_guard = scope.stops_at_error && chain.len() == 1 && !chain[0].is_negated;
            for (index, pipeline) in chain.iter().enumerate() {
                let link = if index == 0 { Link::Start } else { pipeline.link };
                scope.flow = outer.clone();
                scope.flow.needs |= guards.proves | if link == Link::And { last.proves } else { 0 };
                scope.flow.is_unsure |= is_background || link == Link::Or;
                if link == Link::Or {
                    scope.flow.follows_failure = Some(last);
                }
                let exit = self.pipeline(pipeline, scope);
                is_guard |= link == Link::Or && exit.is_never_zero && exit.is_final;
                last = match link {
                    Link::Start => exit,
                    Link::And => last.and(exit),
                    Link::Or if exit.is_never_zero => last,
                    Link::Or => Exit { proves: 0, ..exit },
                };
                scope.last = last;
            }
            if is_background {
                last = Exit::default();
            } else if last.is_final {
                break;
            } else if is_guard {
                guards = guards.and(last);
            } else if scope.stops_at_error {
                guards = guards.and(Exit { proves: 0, is_never_zero: false, ..last });
            }
        }
        scope.flow = outer;
        Exit { is_final: last.is_final, ..guards.and(last) }
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'_>, scope: &mut Scope) -> Exit {
        let outer = scope.flow.view.clone();
        let later = &pipeline.stages[1..];
        let filters: Vec<_> =
            later.iter().map(|it| Filter::of(Launched::of(&it.words).words)).collect();
        let file = pipeline.stages.last().and_then(|it| it.stdout.as_ref());
        let file = file.map(|file| scope.expand(file, &self.line.root));
        let mut exit = Exit::default();
        let mut first = exit;
        for (index, stage) in pipeline.stages.iter().enumerate() {
            let mut view = outer.after(&filters[index..]);
            view.file = file.clone().or(view.file);
            view.joins_stderr |= stage.joins_stderr;
            view.hides_stderr |= stage.hides_stderr;
            scope.flow.view = view;
            let own = self.stage(stage, index > 0, scope);
            first = if index == 0 { own } else { first };
            exit = if scope.has_pipefail && index > 0 { exit.and(own) } else { own };
        }
        scope.last_first = first;
        if pipeline.is_negated { OTHER } else { exit }
    }

    fn stage(&mut self, stage: &Stage<'_>, is_piped_to: bool, scope: &mut Scope) -> Exit {
        let mut exit = Exit::default();
        for (nesting, list) in &stage.nested {
            exit = match nesting {
                Nesting::Braces => self.list(list, scope),
                Nesting::Subshell => {
                    Exit { is_final: false, ..self.list(list, &mut scope.clone()) }
                }
                Nesting::Block => {
                    scope.flow.is_unsure = true;
                    scope.flow.is_in_block = true;
                    Exit { blames: self.list(list, scope).blames, ..OTHER }
                }
                Nesting::Substitution => {
                    let mut inner = scope.clone();
                    inner.flow.view = inner.flow.view.after(&[Filter::Other]);
                    Exit { is_final: false, ..self.list(list, &mut inner) }
                }
            };
        }
        let root = &self.line.root;
        let mut words: Vec<_> = stage.words.iter().map(|it| scope.expand(it, root)).collect();
        let writes = stage.writes.iter().map(|it| scope.expand(it, root)).collect();
        if stage.typed.starts_with('$') && words.first().is_some_and(|it| it.contains(' ')) {
            let whole = words.remove(0);
            words.splice(..0, whole.split_whitespace().map(str::to_owned));
        }
        let launched = Launched::of(&words);
        let folder = match launched.folder {
            Some(folder) => paths::join(&scope.folder, folder),
            None => scope.folder.clone(),
        };
        self.line.commands.push(Command { folder, words: launched.words.to_vec(), writes });
        if launched.words.is_empty() {
            let assigned = launched.variables.iter().filter_map(|it| assignment(it));
            assigned.for_each(|(name, value)| scope.assign(name, value));
            return exit;
        }
        self.built_in(launched.words, scope)
            .or_else(|| self.shell(&launched, scope))
            .or_else(|| self.checks(&launched, stage.typed, scope))
            .unwrap_or_else(|| self.other(launched.words, is_piped_to, scope))
    }

    fn position(&self) -> usize {
        self.line.commands.len() - 1
    }

    fn built_in(&mut self, words: &[String], scope: &mut Scope) -> Option<Exit> {
        let (program, arguments) = words.split_first()?;
        match program.as_str() {
            "cd" | "pushd" | "Set-Location" | "Push-Location" => {
                scope.go(arguments.last().map_or("~", String::as_str));
            }
            "popd" | "Pop-Location" => scope.go("-"),
            "set" | "setopt" => scope.set(arguments),
            "export" | "local" | "declare" => {
                let assigned = arguments.iter().filter_map(|it| assignment(it));
                assigned.for_each(|(name, value)| scope.assign(name, value));
            }
            "echo" | "Write-Host" | "Write-Output" => self.mark(arguments, scope),
            "true" | ":" | "unset" | "source" | "." => {}
            "false" => return Some(Exit { is_never_zero: true, ..OTHER }),
            "exit" => {
                let exit = match arguments.first() {
                    None => Some(scope.last),
                    Some(code) => scope.code_at(code),
                };
                let is_never_zero = match exit {
                    Some(_) => scope.flow.follows_failure.is_some(),
                    None => arguments[0].parse::<u8>().is_ok_and(|code| code > 0),
                };
                return Some(Exit { is_never_zero, is_final: true, ..exit.unwrap_or(OTHER) });
            }
            _ => return None,
        }
        Some(Exit::default())
    }

    fn mark(&mut self, arguments: &[String], scope: &Scope) {
        let flow = &scope.flow;
        let text = arguments.join(" ");
        let text = text.trim_start_matches("-e ").trim_start_matches("\\n").trim_start();
        let (start, rest) = text.split_at(text.find(['$', '`', '\n', CODE]).unwrap_or(text.len()));
        let shows = scope.code_at(rest);
        if !rest.is_empty() && shows.is_none() {
            self.line.others.push(self.position());
        }
        let is_telling = shows.is_some() || start.trim().len() >= 2;
        if is_telling
            && flow.view.is_plain()
            && !flow.is_in_block
            && self.line.marks.len() < MOST_MARKS
        {
            self.line.marks.push(Mark {
                position: self.position(),
                text: start.trim().to_owned(),
                is_whole: rest.is_empty(),
                shows,
                needs: flow.needs,
                follows_failure: flow.follows_failure,
            });
        }
    }

    fn shell(&mut self, launched: &Launched<'_>, scope: &Scope) -> Option<Exit> {
        let (script, flags) = launched.script().filter(|_| self.shells < DEEPEST)?;
        let mut inner = scope.clone();
        inner.has_pipefail = false;
        inner.stops_at_error = false;
        inner.set(flags);
        inner.go(launched.folder.unwrap_or("."));
        inner.flow.is_unsure |= launched.has_time_limit;
        let assigned = launched.variables.iter().filter_map(|it| assignment(it));
        assigned.for_each(|(name, value)| inner.assign(name, value));
        self.shells += 1;
        let exit = self.list(&syntax::parse(&script), &mut inner);
        self.shells -= 1;
        Some(Exit { is_final: false, ..exit })
    }

    fn checks(&mut self, launched: &Launched<'_>, typed: &str, scope: &Scope) -> Option<Exit> {
        let position = self.position();
        let invocation = Invocation {
            words: launched.words,
            folder: &self.line.commands[position].folder,
            root: &self.line.root,
        };
        let own = launched.variables.iter().filter_map(|it| assignment(it));
        let set = scope.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let found = tools::identify(&invocation, set.chain(own));
        if found.is_empty() {
            return None;
        }
        let typed = match paths::relative(&scope.folder, &self.line.root) {
            "" => typed.to_owned(),
            folder if folder.contains(' ') => format!("cd '{folder}' && {typed}"),
            folder => format!("cd {folder} && {typed}"),
        };
        let mut exit = Exit::default();
        for (check, profile) in found {
            if self.line.calls.len() == MOST_CHECKS {
                self.line.has_more_checks = true;
                return Some(exit.and(OTHER));
            }
            let bit = 1 << self.line.calls.len();
            exit = exit.and(Exit { proves: bit, blames: bit, ..Exit::default() });
            self.line.calls.push(Call {
                check,
                profile,
                typed: typed.clone(),
                position,
                view: scope.flow.view.clone(),
                needs: scope.flow.needs,
                is_sure: !scope.flow.is_unsure && !launched.has_time_limit,
                is_aside: self.is_stashed,
            });
        }
        Some(exit)
    }

    fn other(&mut self, words: &[String], is_piped_to: bool, scope: &Scope) -> Exit {
        let program = program_name(&words[0]);
        if program == "git" && words.get(1).is_some_and(|it| it == "stash") {
            let action = words.get(2).map_or("push", String::as_str);
            if !is_in("list show drop", action) {
                self.is_stashed = !is_in("pop apply", action);
            }
        }
        let filter = Filter::of(words);
        let mut is_filter = is_piped_to && !matches!(filter, Filter::Other);
        // A check's output may be put in a file, and then shown from there.
        for call in &mut self.line.calls {
            let is_read = call.view.file.as_ref().is_some_and(|file| words[1..].contains(file));
            if is_read && !is_piped_to && is_in("cat tail head grep rg", program) {
                let joins_stderr = call.view.joins_stderr;
                call.view = scope.flow.view.after(std::slice::from_ref(&filter));
                call.view.joins_stderr = joins_stderr;
                call.position = self.line.commands.len() - 1;
                is_filter = true;
            }
        }
        if !is_filter {
            self.line.others.push(self.position());
        }
        match filter {
            Filter::Tail(_) | Filter::Copy if is_filter => Exit::default(),
            // When `head` has had enough, the command before it is ended.
            Filter::Head(_) if is_filter => {
                Exit { has_search: scope.has_pipefail, ..Exit::default() }
            }
            _ if is_filter || is_in("grep rg", program) => {
                Exit { has_search: true, ..Exit::default() }
            }
            _ => OTHER,
        }
    }
}
