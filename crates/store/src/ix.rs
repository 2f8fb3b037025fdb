/// Declares an index type for one kind of table, so that it cannot be taken for another's. A `Vec`
/// can be indexed by it.
#[macro_export]
macro_rules! index_type {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        #[allow(dead_code, reason = "not every table needs each of these")]
        impl $name {
            /// Wraps `number`, which counts from 0.
            $vis fn new(number: usize) -> Self {
                Self(number as u32)
            }

            /// The index as a plain number.
            $vis fn get(self) -> usize {
                self.0 as usize
            }

            /// The indices with these numbers.
            $vis fn range(numbers: std::ops::Range<usize>) -> std::iter::Map<std::ops::Range<usize>, fn(usize) -> Self> {
                numbers.map(Self::new)
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, place: $name) -> &T {
                &self[place.get()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, place: $name) -> &mut T {
                &mut self[place.get()]
            }
        }
    )*};
}
