//! Matching words and simple patterns. A hook has no time to compile a regular expression.

/// A pattern with more ways to match is read only that far.
const MOST_CHOICES: usize = 64;

/// Whether a list of words, with spaces between them, has this one.
pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word) && !word.is_empty()
}

/// The ways to match a pattern: `a(b|c)|d` has `ab`, `ac` and `d`.
pub(crate) fn choices(pattern: &str) -> Vec<String> {
    // For each open bracket: what stands before it, and the choices that were finished then.
    let mut open = Vec::<(Vec<String>, Vec<String>)>::new();
    let mut done = Vec::new();
    let mut current = vec![String::new()];
    let mut letters = pattern.chars().take(2000);
    while let Some(letter) = letters.next() {
        match letter {
            '|' => done.append(&mut std::mem::replace(&mut current, vec![String::new()])),
            '(' => {
                let before = std::mem::replace(&mut current, vec![String::new()]);
                open.push((before, std::mem::take(&mut done)));
            }
            ')' if !open.is_empty() => {
                let (before, outer) = open.pop().unwrap_or_default();
                let mut inside = std::mem::replace(&mut done, outer);
                inside.append(&mut current);
                let joined = |start| inside.iter().map(move |end| format!("{start}{end}"));
                current = before.iter().flat_map(joined).take(MOST_CHOICES).collect();
            }
            _ => {
                let letter = match (letter == '\\').then(|| letters.next()).flatten() {
                    Some('s') => ' ',
                    Some('b') => continue,
                    escaped => escaped.unwrap_or(letter),
                };
                current.iter_mut().for_each(|it| it.push(letter));
            }
        }
        done.truncate(MOST_CHOICES);
    }
    done.append(&mut current);
    done
}

/// Whether a text has one choice of a pattern. Of the signs, only `^`, `$` and `*` are known.
pub(crate) fn matches(choice: &str, text: &str) -> bool {
    let start = choice.strip_prefix('^');
    let choice = start.unwrap_or(choice);
    let end = choice.strip_suffix('$');
    let choice = end.unwrap_or(choice);
    let mut rest = text;
    for (index, piece) in choice.split('*').enumerate() {
        let piece = if choice.contains('*') { piece.trim_end_matches(['.', ' ']) } else { piece };
        match rest.find(piece) {
            Some(at) if at == 0 || index > 0 || start.is_none() => rest = &rest[at + piece.len()..],
            _ => return false,
        }
    }
    end.is_none() || rest.is_empty()
}
