//! An agent's words that tell a successor nothing.

/// A longer text says something.
const LONGEST_CHATTER: usize = 160;
const MOST_WORDS_OF_WAITING: usize = 12;
/// A sentence of nothing else names no work and no result.
const EMPTY_WORDS: &str = "
    a acknowledged again ahead all alright and another at back be bit can certainly check checking
    closer continue continuing course dig excellent first for further go going good got great hmm
    hold i i'll i'm in into investigate is it just keep let let's look looking me moment more needed
    next no noted now of ok okay on one perfect please proceed proceeding quick quickly read
    requested response right run sec second see so sure take that the then there these think this
    those to try understood verify wait what what's will
    agora bem certo claro deixa deixe entendido eu isso momento olhar ótimo perfeito um ver
    verificar vou";
/// How a sentence begins that only says that nothing has happened yet.
const WAITING: [&str; 16] = [
    "still waiting",
    "still running",
    "still going",
    "still working",
    "still in progress",
    "waiting for",
    "waiting on",
    "waiting",
    "standing by",
    "i'll wait",
    "let me wait",
    "i'll check back",
    "i'll report back",
    "no change yet",
    "aguardando",
    "ainda aguardando",
];

/// Such as "Still waiting…" or "Let me check.", but not "Let me check the rounding in cart.py."
pub fn is_chatter(agent_text: &str) -> bool {
    if agent_text.len() > LONGEST_CHATTER {
        return false;
    }
    let text = agent_text.to_lowercase().replace('’', "'").replace(". ", "\n");
    text.split(['\n', '!', '…', ';', ':', '—']).all(says_nothing)
}

fn says_nothing(sentence: &str) -> bool {
    let words = sentence.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let begins = |start: &&str| words.starts_with(&start.split(' ').collect::<Vec<_>>());
    // To wait for the person is news.
    let is_waiting = words.len() <= MOST_WORDS_OF_WAITING
        && WAITING.iter().any(begins)
        && !words.iter().any(|word| ["you", "your", "but", "você", "sua", "seu"].contains(word));
    let is_empty = |word: &&str| EMPTY_WORDS.split_ascii_whitespace().any(|empty| empty == *word);
    !sentence.contains('?') && (is_waiting || words.iter().all(is_empty))
}
