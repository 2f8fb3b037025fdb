//! How providers' tokens are built.

use bstr::ByteSlice;

use crate::{
    shape::{has_digit, has_mixed_case, is_hex, is_random, is_wordy, stretches},
    text::{Words, skip},
};

/// How tokens begin, grouped by the letters and digits that must follow in one stretch. A stretch
/// is shorter than the token where `-` and `_` are among the random characters.
#[rustfmt::skip]
const PREFIXES: &[(usize, Words)] = &[
    (8, Words(
        "AIza GOCSPX- ya29. sk-ant- sk-proj- sk-admin- sk-svcacct- glpat- glrt- gldt- glft- \
         glcbt- glffct- glimt- glagent- gloas- glsoat- glptt- GR1348941 xoxa- xoxb- xoxe- xoxo- \
         xoxp- xoxr- xoxs- xoxc- xoxd- xoxe. xapp- pypi-Ag dckr_pat_ dckr_oat_ sq0atp- sq0csp- \
         HRKU- fio-u- tk-us- duffel_live_ duffel_test_ pscale_tkn_ pscale_pw_ pscale_oauth_ \
         sb_secret_ sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ FLWSECK- FLWSECK_TEST- \
         fo1_ sha256~",
    )),
    (16, Words(
        "SG. hvs. hvb. hvr. figd_ nvapi- tskey- whsec_ sk-or- sm_aat_ sm_pat_ sm_sat_ ATATT ATCTT \
         ops_eyJ sntrys_ sntryu_ github_pat_ dt0c01. PMAK- glc_ glsa_ fm1a_ fm1r_ fm2_ lsv2_ \
         pcsk_ scauth_ authress_ bedrock-api-key- sk.eyJ eyJhdXRocyI6",
    )),
    (20, Words("ghp_ gho_ ghr_ ghs_ ghu_ sk- lin_api_ tvly- LTAI NRAK- NRII- NRJS- dnkey- cio_")),
    (30, Words(
        "hf_ api_org_ npm_ ntn_ secret_ gsk_ xai- pplx- r8_ sbp_ dapi doo_v1_ dop_v1_ dor_v1_ \
         shpat_ shpca_ shppa_ shpss_ p8e- ico- pnu_ pul- rdme_ rubygems_ xkeysib- shippo_live_ \
         shippo_test_ sgp_ squ_ sqp_ sqa_ tfp_ nfp_ bkua_ CFPAT- CLOJARS_ dp.pt. dp.st. dp.sa. \
         s-s4t2ud- s-s4t2af- AGE-SECRET-KEY- ATBB",
    )),
    (50, Words("AKCp cmVmdGtu EZAK EZTK EAAA EAAM EAAC EAAB EAAG ABSK eyJrIjoi ZXlKaGJHY2lPaU")),
];

/// Bit `n` of entry `b` is set if some prefix starts with byte `b` and then a byte that is `n`
/// modulo 128. Nearly every word fails this test.
static OPENINGS: [u128; 256] = {
    let mut openings = [0; 256];
    let mut group = 0;
    while group < PREFIXES.len() {
        let list = PREFIXES[group].1.0.as_bytes();
        let mut at = 0;
        while at < list.len() {
            if at == 0 || list[at - 1] == b' ' {
                openings[list[at] as usize] |= 1 << list[at + 1];
            }
            at += 1;
        }
        group += 1;
    }
    openings
};

/// Whether `word`, which has at least two bytes, starts with a provider's token.
pub(super) fn is_token(word: &[u8]) -> bool {
    has_prefix(word)
        || is_aws_key_id(word)
        || is_jwt(word)
        || is_key_opening(word)
        || has_layout(word)
}

/// Whether `word` starts as the base64 of a private key does, for when its markers were left out.
fn is_key_opening(word: &[u8]) -> bool {
    const OPENINGS: Words = Words("b3BlbnNzaC1rZXktdjE MHcCAQEE MC4CAQAwBQYDK2V MIGHAgEAMBMG");
    match word {
        // RSA's length comes before the version.
        [b'M', b'I', b'I', _, _, _, b'I', b'B', b'A', b'A' | b'D', ..] => true,
        [b'M', ..] | [b'b', b'3', ..] => OPENINGS.iter().any(|opening| word.starts_with(opening)),
        _ => false,
    }
}

/// Whether the token that `word` starts with is base64, and so may go on past a `+` or a `/`.
pub(super) fn is_base64(word: &[u8]) -> bool {
    const STARTS: Words =
        Words("ABSK ATATT ATCTT ops_ glc_ fm1 fm2 sntrys_ eyJrIjoi eyJhdXRo ZXlK bedrock");
    is_key_opening(word) || STARTS.iter().any(|start| word.starts_with(start))
}

fn has_prefix(word: &[u8]) -> bool {
    OPENINGS[usize::from(word[0])] >> (word[1] % 128) & 1 == 1
        && PREFIXES.iter().any(|&(min_len, prefixes)| {
            let mut tails = prefixes
                .iter()
                .filter(|prefix| prefix[0] == word[0])
                .filter_map(|prefix| word.strip_prefix(prefix));
            tails.any(|tail| is_tail(tail, min_len))
        })
}

fn is_tail(tail: &[u8], min_stretch: usize) -> bool {
    // Chance can put dashes so that no stretch is long enough.
    let is_broken_up = || min_stretch <= 16 && has_mixed_case(tail) && is_random(tail, 20);
    stretches(tail).any(|stretch| stretch.len() >= min_stretch && is_filled_in(stretch))
        || is_broken_up()
}

/// Whether `stretch` is more than the `xxxxxxxx` or the `yourtokenhere` of an example.
fn is_filled_in(stretch: &[u8]) -> bool {
    !stretch.iter().all(|byte| b"xX0".contains(byte)) && (has_digit(stretch) || !is_wordy(stretch))
}

pub(super) fn is_aws_key_id(word: &[u8]) -> bool {
    matches!(word.first_chunk(), Some(b"AKIA" | b"ASIA" | b"ABIA" | b"ACCA"))
        && skip(word, 0, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) == 20
        && !word.get(20).is_some_and(u8::is_ascii_lowercase)
        && !word[4..20].iter().all(|&byte| byte == b'X')
}

/// A signed token has three parts, of which two are JSON. An encrypted one has five.
fn is_jwt(word: &[u8]) -> bool {
    let parts = || word.split(|&byte| byte == b'.');
    word.starts_with(b"eyJ")
        && (parts().nth(1).is_some_and(|claims| claims.starts_with(b"ey") && claims.len() >= 8)
            || parts().count() == 5)
}

/// Tokens whose prefix is too short to tell them by, or whose mark is further in.
fn has_layout(word: &[u8]) -> bool {
    let lengths = |separator: u8| word.split(move |&byte| byte == separator).map(<[u8]>::len);
    let is_jumble = || is_random(word, 20) && has_mixed_case(word);
    match word {
        // Twilio and Mailgun.
        [b'S', b'K', key @ ..] | [b'k', b'e', b'y', b'-', key @ ..] if key.len() == 32 => {
            is_hex(key)
        }
        // 1Password and Octopus Deploy.
        [b'A', b'3', b'-', ..] => matches!(word.len(), 40 | 41) && lengths(b'-').count() >= 6,
        [b'A', b'P', b'I', b'-', key @ ..] => {
            key.len() >= 26 && stretches(key).count() == 1 && is_random(key, 26)
        }
        // Cloudflare's origin keys, and Vault's older tokens.
        [b'v', b'1', b'.', b'0', b'-', ..] => lengths(b'-').eq([4, 24, 146]),
        [b's', b'.', ..] => lengths(b'.').eq([1, 24]) && has_digit(word) && is_jumble(),
        // Airtable and Harness.
        [b'p' | b's', b'a', b't', ..]
            if lengths(b'.').eq([17, 64]) || lengths(b'.').eq([3, 22, 24, 20]) =>
        {
            true
        }
        // Microsoft Entra.
        [_, _, _, b'0'..=b'9', b'Q', b'~', ..] => (37..=40).contains(&word.len()),
        // Discord's bots.
        [b'M' | b'N' | b'O', ..] if lengths(b'.').nth(1) == Some(6) => {
            word.len() >= 59 && lengths(b'.').count() == 3 && is_jumble()
        }
        // Terraform Cloud, Mailchimp and MaxMind.
        _ if word.len() < 36 => false,
        _ if word[14..].starts_with(b".atlasv1.") => true,
        _ if word[32..].starts_with(b"-us") => word.len() <= 37 && is_hex(&word[..32]),
        _ => word.ends_with_str("_mmk") && lengths(b'_').eq([6, 29, 3]),
    }
}
