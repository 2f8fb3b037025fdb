//! XML elements: `<password>x</password>` and `<entry key="password">x</entry>`.

use bstr::ByteSlice;

use super::{REACH, name::Name};
use crate::{
    margin,
    text::{ByteRange, clip, ends_line, lines_after, skip, trim},
    verdict::Notation,
};

const CDATA: &[u8] = b"<![CDATA[";

/// The secret in the element whose opening tag has `name`.
pub(super) fn element(name: &Name<'_>) -> Option<ByteRange> {
    let tag = name.lead().rsplit_str(">").next()?.rsplit_once_str("<")?.1;
    let text = clip(name.text, name.range.start, REACH);
    let tag_end = skip(text, name.range.end, |byte| !b"<>\n".contains(&byte));
    if tag.starts_with(b"/") || text.get(tag_end) != Some(&b'>') {
        return None;
    }
    // Where an attribute has the name, the text may be a caption.
    let notation = if tag.contains(&b' ') { Notation::Loose } else { Notation::Data };
    let start = tag_end + 1;
    if text[start..].starts_with(CDATA) {
        let start = start + CDATA.len();
        return name.judge(notation, start..skip(text, start, |byte| !b"]\n".contains(&byte)));
    }
    if ends_line(text, start) {
        let mut below =
            lines_after(text, start, REACH).map(|line| margin::content(text, line).range);
        let (value, close) = (below.next()?, below.next()?);
        let is_text = !text[value.clone()].contains(&b'<') && text[close].starts_with(b"</");
        return name.judge(Notation::Loose, value).filter(|_| is_text);
    }
    let end = skip(text, start, |byte| !b"<>\n".contains(&byte));
    let is_text = text[end..].starts_with(b"</") && !text[start..].starts_with(b"\\n");
    name.judge(notation, trim(text, start..end)).filter(|_| is_text)
}
