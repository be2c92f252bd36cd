//! An erasure, in words.

use malote_api::Result;
use malote_base::say;
use malote_store::{Entry, Erasure};

use crate::Context;

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    let erased = entry.facts::<Erasure>().next().map(|erasure| match &erasure.records[..] {
        _ if erasure.everything => language.pick("erased everything", "apagou tudo").to_owned(),
        [record] if erasure.texts.is_empty() => {
            say!(language, "erased {record:.8}", "apagou {record:.8}")
        }
        records => say!(
            language,
            "erased {} texts and files",
            "apagou {} textos e arquivos",
            records.len() + erasure.texts.len()
        ),
    });
    Ok(erased.or_else(|| {
        (entry.kind == "cut").then(|| {
            language
                .pick(
                    "marked where a device's right to write ends",
                    "marcou onde termina o direito de escrita de um dispositivo",
                )
                .to_owned()
        })
    }))
}
