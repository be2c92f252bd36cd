mod lines;
mod outputs;
mod random;
mod verdicts;

use crate::{Ending, Judgement, Line, Place};

fn read(command: &str) -> Line {
    Line::read(command, Place { root: "/shop", start: "/shop" })
}

fn judge(command: &str, code: u32, output: &str) -> Judgement {
    read(command).judge(Ending::exited(code, output), 800)
}
