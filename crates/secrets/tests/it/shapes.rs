use sidx_secrets::{Masker, is_secret_member, mask, names_secret};

use crate::samples::{
    ARGUMENT_LISTS, LONG, MARGINS, PRIVATE_KEYS, SETTINGS, SHORT, TOKENS, behind, expand,
};

/// Checks each sample as `dress` rewrites it, and reports all that fail.
#[track_caller]
fn check(samples: &[&str], dress: impl Fn(&str) -> String) {
    let wrong =
        samples.iter().map(|sample| expand(&dress(sample))).filter_map(|(text, expected)| {
            let masked = mask(&text);
            (masked != expected).then(|| format!("\n{masked:?} should be {expected:?}"))
        });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn secrets_are_masked_and_nothing_else() {
    check(&[SETTINGS, ARGUMENT_LISTS, TOKENS, PRIVATE_KEYS].concat(), str::to_owned);
}

#[test]
fn margins_change_nothing() {
    let samples = [SETTINGS, TOKENS, PRIVATE_KEYS].concat();
    let dressed: Vec<_> = MARGINS
        .iter()
        .flat_map(|margin| samples.iter().map(|sample| behind(margin, sample)))
        .collect();
    check(&dressed.iter().map(String::as_str).collect::<Vec<_>>(), str::to_owned);
}

#[test]
fn line_ends_change_nothing() {
    let samples = [SETTINGS, ARGUMENT_LISTS, TOKENS, PRIVATE_KEYS].concat();
    check(&samples, |sample| format!("{sample}\n").replace('\n', "\r\n"));
}

#[test]
fn secrets_are_masked_inside_a_json_string() {
    check(SETTINGS, |sample| {
        let escaped = sample.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        format!(r#"{{"content":"first\n{escaped}\nlast"}}"#)
    });
}

#[test]
fn blanking_keeps_offsets() {
    assert_eq!(Masker::default().blank("PASS=päss1 && ls"), "PASS=\0\0\0\0\0\0 && ls");
}

#[test]
fn members_are_judged_by_name_and_value() {
    for (name, value) in [
        ("password", "postgres"),
        ("SECRET_KEY_BASE", SHORT),
        ("API_KEY_PROD", LONG),
        ("clientSecret", SHORT),
        ("x-api-key", SHORT),
        ("Authorization", &format!("Bearer {SHORT}")),
    ] {
        assert!(names_secret(name) && is_secret_member(name, value), "{name}");
        assert!(!mask(&format!("{name}=\"{value}\"")).contains(value), "{name}");
    }
    for (name, value) in [("key", "Enter"), ("token", "identifier"), ("password", "${PASSWORD}")] {
        assert!(!is_secret_member(name, value), "{name}");
    }
    for name in ["file_path", "command", "author", "bypass", "keyword", "token_type", "publicKey"] {
        assert!(!names_secret(name), "{name}");
    }
}
