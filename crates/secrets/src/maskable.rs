//! Masking a whole value, so that no field of it can be overlooked.

use std::{borrow::Cow, collections::BTreeMap, ops::Range, path::PathBuf};

use crate::masker::Masker;

/// A value whose text can be masked in place. Text that is cut must be masked before the cut too,
/// since half a secret may not look like one.
pub trait Maskable {
    /// Masks every secret in the value.
    fn mask(&mut self, masker: &Masker);
}

/// Implements [`Maskable`] for a struct, given its definition. Each field is masked, so a new one
/// is either covered or does not compile.
#[macro_export]
macro_rules! maskable {
    ($(#[$meta:meta])* $vis:vis struct $name:ident $(<$life:lifetime>)? {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)*
    }) => {
        impl$(<$life>)? $crate::Maskable for $name$(<$life>)? {
            fn mask(&mut self, masker: &$crate::Masker) {
                $($crate::Maskable::mask(&mut self.$field, masker);)*
            }
        }
    };
}

/// Implements [`Maskable`] for types that hold no free text.
#[macro_export]
macro_rules! textless {
    ($($type:ty),*) => {$(
        impl $crate::Maskable for $type {
            fn mask(&mut self, _: &$crate::Masker) {}
        }
    )*};
}

textless!(bool, usize, u64, i64, f32, f64, Range<usize>);

impl Maskable for Cow<'_, str> {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(self) {
            *self = Cow::Owned(masked);
        }
    }
}

impl Maskable for String {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(self) {
            *self = masked;
        }
    }
}

impl Maskable for PathBuf {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(&self.to_string_lossy()) {
            *self = masked.into();
        }
    }
}

impl<T: Maskable> Maskable for Option<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|value| value.mask(masker));
    }
}

impl<T: Maskable> Maskable for Vec<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|item| item.mask(masker));
    }
}

impl<V: Maskable> Maskable for BTreeMap<String, V> {
    fn mask(&mut self, masker: &Masker) {
        let mask = |(mut key, mut value): (String, V)| {
            key.mask(masker);
            value.mask(masker);
            (key, value)
        };
        *self = std::mem::take(self).into_iter().map(mask).collect();
    }
}
