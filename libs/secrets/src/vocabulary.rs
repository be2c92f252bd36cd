//! The words of which people make what is no secret: placeholders, defaults, names and sentences.

use std::{collections::HashMap, sync::LazyLock};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// One of these gives a whole value away as a stand-in.
    Placeholder,
    /// It marks a value that was made up for a test.
    Test,
    /// It speaks of a credential, as a variable's name does.
    Credential,
    /// A default, or what a lazy password is made of.
    Weak,
    /// Of programs and of their resources.
    Technical,
    /// It joins a sentence.
    Grammar,
}

const PLACEHOLDER: &str = "
    your yours changeme changeit changethis change replace replaceme placeholder example dummy fake
    redacted masked hidden omitted todo tbd fixme insert paste here xxx xxxx sample mock mocked stub
    insecure notreal sua seu troque exemplo";
const TEST: &str = "
    test tests testing teste foo bar baz qux quux wrong invalid incorrect bad valid demo bogus
    fixture expired unused whatever something anything dev development local ci e2e needed
    irrelevant matter";
const CREDENTIAL: &str = "
    password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys apikey
    credential credentials cred creds auth oauth jwt bearer senha passwort kennwort wachtwoord
    contrasena mot passe hash hashed salt pin otp adgangskode passord salasana contrasenya haslo
    heslo geslo lozinka parola parool parole jelszo sifre nenosiri pasahitza contrasinal sandi
    slaptazodis geheimnis secreto segredo segreto clave chave chiave";
const WEAK: &str = "
    admin administrator root user username guest default postgres postgresql pg mysql mariadb mongo
    mongodb redis rabbitmq rabbit minio minioadmin elastic oracle neo grafana keycloak airflow
    wordpress laravel sail homestead django rails docker vagrant ubuntu raspberry android qwerty
    qwertyuiop asdf asdfgh asdfghjkl abc abcd abcde abcdef abcdefg abcdefgh xyz def letmein welcome
    hello world super strong secure very top long short weak simple safe my new old some other
    another me app db database master login open sesame correct keyboard cat john jane doe alice
    bob shh";
const TECHNICAL: &str = "
    true false null nil none undefined empty yes no on off enabled disabled required optional auto
    string str text bytes byte int integer number bool boolean char varchar object any unknown void
    option vec box list array map dict type kind struct class enum const let var mut ref self this
    await async return function func fn lambda value values val data input output field form param
    params arg args argv opt opts options config cfg conf configuration settings setting env environ
    environment ctx context req request res response result body payload header headers query props
    state store storage cache session cookie client server service account profile model entity
    row record item entry node element name id uid uuid index idx count len length size min max
    get set read write load parse fetch create update delete reset refresh generate generated make
    build check verify validate confirm confirmation prompt ask enter encode decode encoded decoded
    encrypt decrypt encrypted decrypted plain plaintext cleartext raw digest cipher current previous
    next last first second temp tmp stored saved given provided supplied missing mismatch error err
    failed failure success ok pending file path dir url uri host port proxy address email mail smtp
    api access private public shared signing identity policy provider manager handler helper util
    utils source target src dst dest buf buffer ptr stream reader writer line word ident literal
    symbol keyword operator comma colon paren brace bracket left right start end eof span tree
    tls ssl ssh cert certs certificate ca registry pull image ingress cluster namespace volume
    vault keychain keyring keystore prod production staging stage live main release backend
    frontend web worker gateway webhook aws gcp azure github gitlab google npm sha md utf base hex
    rsa aes hmac bcrypt argon scrypt pbkdf scram basic random rand version v u i f n x
    color colour primary secondary accent neutral surface background foreground border spacing
    font radius shadow gray grey blue red green yellow black white slate light dark brand
    label title message button icon view page screen hint description visible show hide toggle
    forgot strength rule rules pattern regex format mode method flag attr attribute property
    column table schema inherit include omit same origin always never stdin stdout unset usr
    nullable sometimes confirmed numeric alpha between unique minimum maximum characters chars
    letters digits uppercase lowercase case sensitive insensitive files systemd compat bg fg hover
    signed";
const GRAMMAR: &str = "
    a an the is are was were be been not do does did to of in for from with without by at as or and
    if it its that than then must should can cannot will may has have please you we our too least
    only use used see via de da do la le el um uma para que nao ou";

const LONGEST_WORD: usize = 32;

static CLASSES: LazyLock<HashMap<&[u8], Class>> = LazyLock::new(|| {
    let lists = [
        (GRAMMAR, Class::Grammar),
        (TECHNICAL, Class::Technical),
        (WEAK, Class::Weak),
        (CREDENTIAL, Class::Credential),
        (TEST, Class::Test),
        (PLACEHOLDER, Class::Placeholder),
    ];
    let classified = |(list, class): (&'static str, Class)| {
        list.split_ascii_whitespace().map(move |word| (word.as_bytes(), class))
    };
    lists.into_iter().flat_map(classified).collect()
});

pub fn class_of(word: &[u8]) -> Option<Class> {
    let mut buffer = [0; LONGEST_WORD];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    CLASSES.get(&*lower).copied()
}

/// Those of one word, or of the words that it runs together, as `mysecretpassword` does. There are
/// none if any part of it is not listed.
pub fn classes_of(word: &[u8]) -> Vec<Class> {
    if let Some(class) = class_of(word) {
        return vec![class];
    }
    if word.len() > LONGEST_WORD {
        return Vec::new();
    }
    // By length: how that much of the word is made of listed ones.
    let mut splits = vec![None; word.len() + 1];
    splits[0] = Some(Vec::new());
    for end in 2..=word.len() {
        splits[end] = (0..end - 1).find_map(|start| {
            let before: &Vec<_> = splits[start].as_ref()?;
            let class = class_of(&word[start..end])?;
            // Or `maple` would be `map` and `le`.
            let is_chance = end - start < 4 && matches!(class, Class::Grammar | Class::Technical);
            let is_chance = is_chance && !matches!(&word[start..end], b"not" | b"too");
            (!is_chance).then(|| [&before[..], &[class]].concat())
        });
    }
    splits.pop().flatten().unwrap_or_default()
}
