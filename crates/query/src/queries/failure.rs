/// Whether a text has one of the words with which programs report that something went wrong.
pub(super) fn names_failure(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["error", "fail", "panic", "exception", "fatal"].iter().any(|word| text.contains(word))
}
