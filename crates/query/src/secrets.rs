//! Masks the events of a session.

use std::borrow::Cow;

use sidx_secrets::Masker;
pub(crate) use sidx_secrets::{MASK, mask};
use sidx_transcript::Json;

pub(crate) static RULES: std::sync::LazyLock<Masker> = std::sync::LazyLock::new(Masker::default);

pub(crate) fn mask_in_place(text: &mut Cow<'_, str>) {
    if let Cow::Owned(masked) = mask(text) {
        *text = Cow::Owned(masked);
    }
}

/// Masks every string in `value`, and the whole of one whose key says that it is a secret.
pub(crate) fn mask_json(value: &mut Json<'_>) {
    match value {
        Json::Text(text) => mask_in_place(text),
        Json::Array(items) => items.iter_mut().for_each(mask_json),
        Json::Object(members) => {
            for (key, value) in members {
                if value.as_str().is_some_and(|text| sidx_secrets::is_secret_member(key, text)) {
                    *value = Json::Text(MASK.into());
                }
                mask_json(value);
            }
        }
        Json::Raw(_) => {
            *value = value.parsed().into_owned().into_owned();
            mask_json(value);
        }
        _ => {}
    }
}
