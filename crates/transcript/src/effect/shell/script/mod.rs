//! Reads scripts in languages that have expressions. Each is parsed by tree-sitter and lowered to
//! one small [language](code), whose [evaluation](evaluate) follows only the values that are literal
//! text. A library for each language says what its calls do to files.

mod code;
mod escapes;
mod evaluate;
pub(super) mod javascript;
pub(super) mod powershell;
pub(super) mod python;
mod tree;
mod value;
