//! Asking one peer for the texts that did not come with their entries, and answering it.

use std::collections::BTreeMap;

use malote_store::{DeviceId, Result, SpaceId, Store, Text, TextId, View};

use super::Message;

const MOST_AT_ONCE: usize = 256;
/// An answer ends at the first text past this.
const ANSWER_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct TextHunt {
    /// `Store::wants` when `queue` was filled.
    read_at: Option<u64>,
    queue: Vec<(SpaceId, TextId)>,
    asked: BTreeMap<TextId, SpaceId>,
    /// The one question that is out.
    awaited: Option<(SpaceId, Vec<TextId>)>,
}

impl TextHunt {
    pub fn is_waiting(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn is_outdated(&self, store: &Store) -> bool {
        self.read_at != Some(store.wants())
    }

    /// Queues what this device lacks in these spaces, and has not asked the peer for.
    pub fn refill(&mut self, store: &Store, spaces: &[SpaceId]) -> Result<()> {
        self.read_at = Some(store.wants());
        self.queue.clear();
        for &space in spaces {
            let wanted = store.view(space).wanted_texts(store.device())?;
            let new = wanted.into_iter().filter(|text| !self.asked.contains_key(text));
            self.queue.extend(new.map(|text| (space, text)));
        }
        Ok(())
    }

    pub fn next_question(&mut self) -> Option<Message> {
        let &(space, _) = self.queue.last().filter(|_| !self.is_waiting())?;
        let mut texts = Vec::new();
        while texts.len() < MOST_AT_ONCE
            && let Some((_, text)) = self.queue.pop_if(|(of, _)| *of == space)
        {
            self.asked.insert(text, space);
            texts.push(text);
        }
        self.awaited = Some((space, texts.clone()));
        Some(Message::WantTexts { space, texts })
    }

    /// Stores the peer's answer. Returns its space, and the texts that were missing until now.
    pub fn take_answer(
        &mut self,
        store: &mut Store,
        texts: Vec<Option<Text>>,
    ) -> Result<Option<(SpaceId, Vec<TextId>)>> {
        let Some((space, asked)) = self.awaited.take() else { return Ok(None) };
        // An empty answer would otherwise be asked again for ever.
        self.ask_again(asked.iter().copied().skip(texts.len().max(1)));
        let mut filled = Vec::new();
        for text in texts.into_iter().take(asked.len()).flatten() {
            let id = text.id();
            if store.receive_text(space, text)? {
                // A later erasure that turns out to be late can take it again.
                self.asked.remove(&id);
                filled.push(id);
            }
        }
        Ok((!filled.is_empty()).then_some((space, filled)))
    }

    /// Queues those of these texts that were asked for in vain.
    pub fn ask_again(&mut self, texts: impl IntoIterator<Item = TextId>) {
        for text in texts {
            self.queue.extend(self.asked.remove(&text).map(|space| (space, text)));
        }
    }

    pub fn start_over(&mut self) {
        *self = Self { awaited: self.awaited.take(), ..Self::default() };
    }
}

/// The first of the texts that `peer` asks for, with none for one that it cannot be given. `view`
/// is none if it may not have their space.
pub(super) fn answer(view: Option<View<'_>>, peer: DeviceId, asked: &[TextId]) -> Result<Message> {
    let mut texts = Vec::new();
    let mut bytes = 0;
    for &id in asked.iter().take(MOST_AT_ONCE) {
        let text = match view {
            Some(view) if view.may_have_text(peer, id)? => view.text_if_sound(id)?,
            _ => None,
        };
        bytes += text.as_ref().map_or(0, Text::size);
        texts.push(text);
        if bytes >= ANSWER_BYTES {
            break;
        }
    }
    Ok(Message::Texts(texts))
}
