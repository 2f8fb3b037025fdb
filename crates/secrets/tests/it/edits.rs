use sidx_secrets::{Masker, is_secret_in, is_secret_replacement, may_be_bare_value};

use crate::samples::{LONG, SHORT};

#[test]
fn the_gate_passes_values_and_stops_code() {
    for line in [SHORT, "hunter2", "\"p@ss-w0rd!\"", "  postgres\n"] {
        assert!(may_be_bare_value(line), "{line}");
    }
    for line in ["", "}", "let a = 1;", "run()", "self.name", "</div>", "break;", "one\ntwo"] {
        assert!(!may_be_bare_value(line), "{line}");
    }
}

#[test]
fn a_replacement_is_secret_by_its_file_or_by_its_looks() {
    for (path, old, new, is_secret) in [
        ("/srv/.env.local", "postgres", "admin123", true),
        ("/srv/.env", "<your key>", SHORT, true),
        ("/home/dev/.aws/credentials", SHORT, LONG, true),
        ("/srv/main.go", SHORT, LONG, true),
        ("/srv/.env", "3000", "8080", false),
        ("/srv/.env", "true", "false", false),
        ("/srv/.env", "localhost", "db.example.org", false),
        ("/srv/.env", "us-east-1", "eu-west-2", false),
        ("/srv/secrets.rs", "before", "after", false),
        ("/srv/main.go", "parseHTTP2Frame", "Secp256k1PrivateKey", false),
        ("/srv/go.mod", "v1.2.3-beta.1", "v1.2.4-beta.2", false),
        ("/srv/lock", "9fceb02d0ae598e95dc970b7", "4767f19372d61af89fceb02d", false),
    ] {
        assert_eq!(is_secret_replacement(path, old, new), is_secret, "{path} {old} {new}");
    }
}

#[test]
fn context_tells_what_a_value_is() {
    let context = "DB_USER=shop\nDB_NAME=postgres\nDB_PASSWORD=postgres\n";
    assert!(is_secret_in("postgres", context));
    assert!(!is_secret_in("shop", context) && !is_secret_in("", context));
}

#[test]
fn known_values_are_masked_as_widely_as_is_safe() {
    let masker = Masker::knowing([SHORT, "admin123", "masked", ""]);
    let masked = masker.mask(&format!("a{SHORT}b\n  admin123 \r\nuser admin123\n\n")).into_owned();
    assert_eq!(masked, "a[masked]b\n  [masked] \r\nuser admin123\n\n");
    assert_eq!(masker.mask(&masked), masked);
    assert!(!format!("{masker:?}").contains("admin123"));
}
