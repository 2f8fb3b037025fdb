use std::time::{Duration, Instant};

use fastrand::Rng;
use sidx_secrets::{Masker, mask};

use crate::{
    ordinary::ORDINARY,
    samples::{
        ARGUMENT_LISTS, LONG, MARGINS, PRIVATE_KEYS, SETTINGS, SHORT, TOKENS, behind, expand,
    },
};

/// Samples that are cut, repeated and run together, with noise between them.
fn jumble(rng: &mut Rng, n_pieces: usize) -> String {
    const NOISE: &[&str] = &[
        "\n",
        "\n",
        "\n",
        "\r\n",
        " ",
        "",
        "é",
        "→",
        "\\",
        "\\n",
        "\"",
        "'",
        "=",
        ":",
        "\u{1b}[0m",
        "[masked]",
    ];
    let samples = [SETTINGS, ARGUMENT_LISTS, TOKENS, PRIVATE_KEYS, ORDINARY].concat();
    let mut text = String::new();
    for _ in 0..n_pieces {
        let sample = expand(rng.choice(&samples).unwrap()).0;
        let piece = behind(rng.choice(MARGINS).unwrap(), &sample);
        let cut = piece.floor_char_boundary(rng.usize(..=piece.len()));
        match rng.u8(..60) {
            0 => {
                text += &format!("{piece}\n{}", format!("      {LONG}\n").repeat(rng.usize(..700)))
            }
            1 => text += &piece[cut..].repeat(rng.usize(..100)),
            2..12 => text += &piece[..cut],
            12..22 => text += &piece[cut..],
            _ => text += &piece,
        }
        text += rng.choice(NOISE).unwrap();
    }
    text
}

#[test]
fn masking_keeps_lines_and_is_stable() {
    for seed in 0..2000 {
        let text = jumble(&mut Rng::with_seed(seed), 1 + seed as usize % 5);
        let masked = mask(&text);
        assert_eq!(masked.matches('\n').count(), text.matches('\n').count(), "seed {seed}");
        assert_eq!(mask(&masked), masked, "seed {seed}");
        assert_eq!(Masker::default().blank(&text).len(), text.len(), "seed {seed}");
    }
}

#[test]
fn nearby_agrees_with_a_scan_of_the_whole() {
    for seed in 0..15 {
        let mut rng = Rng::with_seed(seed);
        let masker = Masker::knowing([SHORT, "-u"].into_iter().take(seed as usize % 3));
        let text = jumble(&mut rng, 300);
        let all = masker.nearby(&text).overlapping(&(0..text.len())).to_vec();
        assert!(all.is_sorted_by(|a, b| a.end < b.start), "seed {seed}");
        assert!(all.iter().all(|secret| text.get(secret.clone()).is_some()), "seed {seed}");

        let mut nearby = masker.nearby(&text);
        for _ in 0..40 {
            let start = rng.usize(..text.len());
            let place = start..text.len().min(start + rng.usize(1..400));
            let expected =
                all.iter().filter(|secret| secret.start < place.end && place.start < secret.end);
            assert_eq!(
                nearby.overlapping(&place),
                expected.cloned().collect::<Vec<_>>(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn random_keys_are_told_from_words() {
    let mut rng = Rng::with_seed(1);
    let is_shown = |_: &usize| {
        let key: String = (0..24).map(|_| rng.alphanumeric()).collect();
        mask(&format!("connect(token: \"{key}\")")).contains(&key)
    };
    assert!((0..2000).filter(is_shown).count() <= 2);
}

#[test]
fn time_is_linear() {
    let time = |unit: &str, len: usize| {
        let text = unit.repeat(len / unit.len());
        let start = Instant::now();
        mask(&text);
        start.elapsed()
    };
    for unit in [
        "=",
        ":",
        "\\n",
        "key",
        "key=",
        "token=a,",
        "password ",
        "password:\"",
        "://",
        "a:b@tcp(",
        "curl -u ",
        "sk-",
        "cookie:a=b;",
        "auth:bearer ",
        "authorization=",
        "password: |\n",
        "data:\n",
        " data:\n  a\n",
        "sig=",
        "?sig=",
        "BEGIN PRIVATE KEY ",
        "END PRIVATE KEY\n",
        "name=token value=",
        "<key>",
        "--token ",
    ] {
        let (short, long) = (time(unit, 10_000), time(unit, 80_000));
        assert!(
            long < 20 * short + Duration::from_millis(200),
            "{unit:?}: {short:?}, then {long:?}"
        );
    }
}
