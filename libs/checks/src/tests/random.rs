//! Any text is read to its end. Were the cost to grow with its square, these would not finish.

use super::{judge, read};
use crate::{Verdict, gist};

const OF_COMMANDS: &str = "pytest¦go test¦cargo ¦make ¦npm run ¦test¦mvn ¦tsc¦sh -c ¦cd ¦echo ¦\
    exit ¦grep -E ¦tail -¦head ¦timeout ¦env ¦python -m ¦if ¦fi¦for ¦done¦case ¦esac¦git stash¦\
    set -e¦ ¦ ¦ ¦\n¦;¦&¦&&¦|¦||¦(¦)¦{ ¦}¦$(¦${¦$((¦$?¦$A¦A=¦'¦\"¦`¦\\¦<¦<<¦>¦2>&1¦!¦#¦-¦--¦-k ¦\
    -p¦=¦..¦/¦~¦9¦é¦\u{1}";
const OF_OUTPUTS: &str = "1¦0¦99999999999¦4294967295¦ failed¦ passed¦ error¦, ¦ in ¦1s¦FAIL¦\
    FAILED ¦ok ¦not ok ¦--- FAIL: ¦test result: ¦Tests: ¦a.py¦a.go¦::¦:¦: ¦) ¦(¦[¦]¦! - ¦___¦\
    ● ¦ › ¦E  ¦Found ¦error: ¦--> ¦$ ¦tsc¦ ¦ ¦\t¦\n¦\n¦\n¦\r¦\x1b[¦é";

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self, pieces: &[&str], most: usize) -> String {
        (0..self.below(most)).map(|_| pieces[self.below(pieces.len())]).collect()
    }
}

#[test]
fn no_text_is_too_odd() {
    let of_commands: Vec<_> = OF_COMMANDS.split('¦').collect();
    let of_outputs: Vec<_> = OF_OUTPUTS.split('¦').collect();
    for seed in 0..4000 {
        let mut random = Random(seed);
        let command = ["", "pytest ", "make check "][random.below(3)].to_owned();
        let command = command + &random.text(&of_commands, 30);
        let output = random.text(&of_outputs, 120);
        let judgement = judge(&command, random.below(2) as u32, &output);
        assert!(judgement.explanation.len() <= 820, "seed {seed}");
        assert!(gist(&output, 50).len() <= 70, "seed {seed}");
        for run in &judgement.checks {
            assert!(run.check.covers(&run.check) && run.repeats(run), "seed {seed}");
            assert!(judgement.verdict != Verdict::Passed || run.verdict == Verdict::Passed);
            run.faults.iter().for_each(|fault| _ = run.retries(run, fault));
        }
    }
}

#[test]
fn no_text_is_too_long() {
    let repeated = |piece: &str| piece.repeat((32 << 10) / piece.len());
    let nested = ["pytest; ", "pytest | ", "A=$A$A$A; ", "cd a; ", "echo $?; ", "(a) ", "$(a) "];
    for piece in OF_COMMANDS.split('¦').chain(nested) {
        let line = read(&format!("pytest {}", repeated(piece)));
        assert!(line.calls.len() <= 64, "{piece}");
    }
    for piece in OF_OUTPUTS.split('¦').chain(["1 failed\n", "FAILED a.py::b\n", "a.go:1:1: b\n"]) {
        assert_eq!(judge("make check", 2, &repeated(piece)).verdict, Verdict::Failed, "{piece}");
    }
    assert_eq!(judge(&"pytest && ".repeat(70), 0, "").verdict, Verdict::Unknown);
}
