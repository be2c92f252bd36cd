//! What stemming cannot know about English and Portuguese. All words are folded.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

const STOP_WORDS: &str = "
    a about above after again all also am an and any are as at be because been before being both
    but by can could did do does doing done during each for from had has have having he her here
    hers him his how i if in into is it its just many me more most much my no nor not of off on
    once only or other our out over own same she should so some such than that the their them then
    there these they this those through to too under until up us very was we were what when where
    which while who whom whose why will with would you your
    ao aos aquela aquele com como da das de dele dela dos e ela elas ele eles em entre era essa
    esse esta estao este eu foi foram ha isso isto ja lhe mais mas meu minha muito na nao nas nem
    nos nossa nosso num numa o onde os ou para pela pelas pelo pelos por porque pra quais qual
    quando quanta quantas quanto quantos que quem sao se sem ser seu seus sobre sua suas tambem
    tem ter um uma umas uns voce";

/// Each word, and then its irregular forms.
const IRREGULAR: &str = "
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten,
    freeze froze frozen, get got gotten, give gave given, go went gone goes going, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    leave left, lose lost, make made, mean meant, meet met, pay paid, run ran, say said,
    see saw seen, sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken,
    spend spent, stand stood, steal stole stolen, take took taken, teach taught, tell told,
    think thought, throw threw thrown, understand understood, win won, write wrote written,
    child children, person people, abrir aberto aberta, dizer disse dito, escrever escrito escrita,
    fazer fez fiz feito feita fizemos fizeram, trazer trouxe";

pub(crate) fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

pub(crate) fn regular_form(word: &str) -> Option<&'static str> {
    static FORMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let groups = IRREGULAR.split(',').filter_map(|group| group.trim().split_once(' '));
        groups.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    FORMS.get(word).copied()
}
