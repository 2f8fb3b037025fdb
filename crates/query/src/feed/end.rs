use crate::corpus::page::Coverage;

/// How a feed ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FeedEnd {
    /// The cursor to go on from, once every line is loaded. The last line has it too.
    pub cursor: String,
    /// How current and complete the data behind the lines is.
    pub coverage: Coverage,
}
