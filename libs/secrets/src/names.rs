//! What a name says of its value.

use crate::{
    bytes::{ends_with, is_among},
    vocabulary::class_of,
    words::{is_number, pieces},
};

/// The earlier a role, the more it takes for a value to count under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// As `MAPS_KEY`. Only a long random value counts.
    Vague,
    /// Only a random value counts, since lexers and design systems have tokens too.
    Token,
    /// As `secret`, which often holds the name of one.
    Secret,
    /// As `JWT_SECRET`. It is mostly generated, but a person may have made it up.
    Key,
    Password,
}

/// Every name with a role holds one of these.
pub const STEMS: [&str; 13] = [
    "pass",
    "pw",
    "senha",
    "contrase",
    "kennwort",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
    "salt",
    "psk",
    "sig=",
];

const PASSWORDS: &str = "
    password passwd passphrase passwort kennwort senha contrasena contraseña sshpass requirepass
    storepass keypass masterauth dbpass bindpw rootpw";
/// What may follow the word that counts, as in `DB_PASSWORD_PROD`.
const SUFFIXES: &str = "
    prod production staging stage dev live test local qa value val base b hex string str plain raw
    new old current previous primary secondary admin root ro rw v db banco";
/// With these first, a name asks or tells something about a password.
const QUESTIONS: &str = "
    is has use show hide forgot reset invalid wrong missing require requires need needs allow ask
    enter label error err msg no change confirm";
const PASS_OWNERS: &str = "
    db database mysql pg postgres redis mongo smtp mail email ftp sftp ssh user admin root auth
    ldap login store key my app api mqtt rabbitmq wifi default";
const KEY_OWNERS: &str = "
    api app access account secret private priv encryption signing master auth client consumer
    license licence subscription service admin session shared hmac jwt webhook application
    functions deploy role";
const SECRET_OWNERS: &str = "
    jwt client app api session cookie webhook signing consumer auth oauth shared hmac token key
    nextauth otp totp";
/// With these before it, a key or a token opens nothing.
const HARMLESS: &str = "
    public pub publishable site page next continuation cursor pagination sync cancellation csrf
    xsrf idempotency cache sort partition primary foreign row routing object storage lookup gpg
    host design color";
const GLUED_KEYS: &str = "apikey appkey accesskey secretkey privatekey privkey authkey masterkey";
const GLUED_TOKENS: &str = "authtoken accesstoken apitoken refreshtoken bottoken";

pub fn is_upper_case(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

pub fn role_of(name: &[u8]) -> Option<Role> {
    let mut words: Vec<_> = pieces(name).collect();
    while words.last().is_some_and(|last| is_number(last) || is_among(last, SUFFIXES)) {
        words.pop();
    }
    let last = words.pop()?;
    let ends_in = |list: &str| list.split_ascii_whitespace().any(|end| ends_with(last, end));
    let follows = |list: &str| words.last().is_some_and(|owner| is_among(owner, list));
    let is_variable = is_upper_case(name);
    let role = match () {
        () if ends_in(PASSWORDS) => Role::Password,
        () if is_among(last, "pwd psk") => Role::Password,
        () if is_among(last, "pass pw") => match words.is_empty() {
            true => Role::Secret,
            false if is_variable || follows(PASS_OWNERS) => Role::Password,
            false => Role::Token,
        },
        () if ends_in("secret") && (is_variable || follows(SECRET_OWNERS)) => Role::Key,
        () if ends_in("secret") => Role::Secret,
        () if follows(HARMLESS) => return None,
        // As .NET's `PublicKeyToken`.
        () if follows("key") && words.iter().any(|it| is_among(it, "public")) => return None,
        () if ends_in(GLUED_KEYS) || (is_among(last, "key") && follows(KEY_OWNERS)) => Role::Key,
        () if ends_in("token") && is_variable => Role::Key,
        () if is_among(last, "token") || ends_in(GLUED_TOKENS) => Role::Token,
        () if ends_in("token") => Role::Vague,
        () if is_among(last, "auth") && is_variable => Role::Secret,
        () if is_among(last, "auth credential credentials") => Role::Token,
        () if is_among(last, "key keys salt") && is_variable && !words.is_empty() => Role::Vague,
        () if is_among(last, "keys tokens secrets passwords") && is_variable => Role::Vague,
        // As `PASSWORD_SHOP`, but not `PASSWORD_FILE`.
        () if is_variable && follows("password passwd") && class_of(last).is_none() => Role::Secret,
        () => return None,
    };
    let is_question = words.first().is_some_and(|first| is_among(first, QUESTIONS));
    Some(if is_question { role.min(Role::Token) } else { role })
}
