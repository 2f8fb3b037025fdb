//! Finds passwords, tokens and keys in text, so that no answer shows them.
//!
//! ```
//! assert_eq!(sidx_secrets::mask("DB_PASSWORD=hunter2 make"), "DB_PASSWORD=[masked] make");
//! assert_eq!(sidx_secrets::mask("s.password = password"), "s.password = password");
//! ```
//!
//! A secret is told by its own shape (a provider's token, a private key), by its place (a URL's
//! password, the word after `mysql -p`) or by its name. Source code uses the same names as settings
//! do, so the less a line looks like a setting, the more its value must look like a secret.
//!
//! | Module | The question it answers |
//! |---|---|
//! | `names` | What does this name say that it holds? |
//! | `shape`, `stand_ins` | Is this value random, made of words, or a placeholder? |
//! | `verdict` | Is this value, so named and so written, a secret? |
//! | `rules` | Where does each notation keep its values? |
//! | `margin` | Where does a line start, behind its number or its diff mark? |
//! | `cues`, `escapes`, `scan` | Which rules run where? |
//! | `edits`, `known` | Is a value that an edit shows without its name a secret? |
//!
//! The rules are plain scans because compiling them as regexes takes longer than a whole query.

mod cues;
mod edits;
mod escapes;
mod known;
mod margin;
mod maskable;
mod masker;
mod member;
mod names;
mod nearby;
mod rules;
mod scan;
mod shape;
mod stand_ins;
mod text;
mod verdict;

pub use self::{
    edits::{
        is_secret_in, is_secret_replacement, may_be_bare_value, may_hold_settings, secrets_of_edit,
    },
    maskable::Maskable,
    masker::{Masker, mask},
    member::is_secret_member,
    names::names_secret,
    nearby::Nearby,
    text::MASK,
};
