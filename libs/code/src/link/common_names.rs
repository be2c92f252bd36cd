//! Methods of the languages' standard libraries.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// They return their receiver, or its content, or a collection of the same items.
const KEEP_TYPE: &str = "\
    as_deref as_mut as_ref as_slice borrow borrow_mut by_ref chain clone cloned collect context \
    copied drain expect filter flatten inspect_err into_iter into_values iter iter_mut lock \
    map_err ok ok_or ok_or_else or or_default or_else or_insert or_insert_with peekable read rev \
    skip slice take to_owned to_vec transpose unwrap unwrap_or unwrap_or_default unwrap_or_else \
    values values_mut with_context write";

/// They return one item of a collection.
const TAKE_ITEM: &str = "at back entry find first front get get_mut last last_mut max_by_key \
    min_by_key next pop pop_back pop_front remove shift";

const OTHERS: &str = "\
    abs accept add all and_then any append apply args arg as_bytes as_str assert bind build bytes \
    call cancel catch chars charAt clear close cmp commit compare compareTo compile concat \
    connect constructor contains containsKey contains_key copy count create date debug decode \
    default delete describe digest discard display done emit encode end ends_with endswith \
    endsWith entries enumerate env eq equals err error exec execute exists exit extend fetch fill \
    filter_map finalize findall finish flat_map flatMap flush fmt fold for_each forEach format \
    from getClass getMessage getName getKey getValue group groups has hash hashCode hasNext id \
    includes index indexOf info init insert into is_dir is_empty isEmpty is_err is_file is_none \
    is_ok is_some isoformat it items join json key keys kill kind len length lines list listen \
    load log lower lstrip map match matches max merge metadata min name new now of off on once \
    open output parent parse partition path peek poll position print printf println push push_str \
    put range readline readlines recv reduce release rename replace reset resolve retain reverse \
    rsplit rstrip run search seek send set setdefault size sleep some sort sort_by spawn splice \
    split splitlines start starts_with startswith startsWith status stop stream strftime string \
    strip sub substring sum tell test text then time title to_string toString trim truncate \
    try_from try_into unlock unshift update upper value valueOf wait warn with write_all \
    writelines zip";

static COMMON: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    [KEEP_TYPE, TAKE_ITEM, OTHERS].into_iter().flat_map(str::split_whitespace).collect()
});

/// On a receiver of unknown type, such a name says nothing about which method is meant.
pub fn is_common(name: &str) -> bool {
    // Go's names start with a capital.
    let is_common_in_go = || COMMON.contains(name.to_ascii_lowercase().as_str());
    name.starts_with("__")
        || COMMON.contains(name)
        || (name.starts_with(char::is_uppercase) && is_common_in_go())
}

pub fn keeps_type(name: &str) -> bool {
    KEEP_TYPE.split(' ').any(|known| known == name)
}

pub fn takes_item(name: &str) -> bool {
    TAKE_ITEM.split(' ').any(|known| known == name)
}
