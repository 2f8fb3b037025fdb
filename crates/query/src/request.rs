//! What all requests have in common, so that each is defined once for Rust, JSON and its schema.

/// Declares a request, or a part of one. It gets a setter for each field, and its JSON form in
/// camel case. The doc comments are also what an agent reads in a tool's schema.
macro_rules! request {
    ($(#[$($meta:tt)*])* pub struct $name:ident $fields:tt) => {
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, derive_setters::Setters)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$($meta)*])*
        #[serde(default, rename_all = "camelCase")]
        #[setters(strip_option)]
        #[must_use]
        #[non_exhaustive]
        pub struct $name $fields

        impl From<&Self> for $name {
            fn from(request: &Self) -> Self {
                request.clone()
            }
        }
    };
}

/// Gives a request with a `paging` field the setters for that.
macro_rules! paged {
    ($name:ident) => {
        impl $name {
            /// Gives at most `limit` results; 0 is all of them.
            pub fn limit(mut self, limit: usize) -> Self {
                self.paging.limit = limit;
                self
            }

            /// Goes on from the [`Page::next`](crate::Page::next) of the same query.
            pub fn cursor(mut self, cursor: impl Into<String>) -> Self {
                self.paging.cursor = Some(cursor.into());
                self
            }
        }
    };
}

/// Makes a request from the one field that it needs, with `new` or from a string.
macro_rules! made_from {
    ($name:ident.$field:ident) => {
        impl $name {
            #[doc = concat!("Asks about this `", stringify!($field), "`, with defaults for the rest.")]
            pub fn new($field: impl Into<String>) -> Self {
                Self { $field: $field.into().into(), ..Self::default() }
            }
        }

        impl<S: AsRef<str>> From<S> for $name {
            fn from($field: S) -> Self {
                Self::new($field.as_ref())
            }
        }
    };
}
