//! zstd compression of archived copies.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use sidx_transcript::file;

const ZSTD_LEVEL: i32 = 3;

/// The most that the header of a zstd frame takes.
const MAX_HEADER_BYTES: u64 = 18;

pub(super) fn encoder(
    file: &mut File,
    len: Option<u64>,
) -> io::Result<zstd::Encoder<'static, &mut File>> {
    let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL)?;
    encoder.include_checksum(true)?;
    encoder.set_pledged_src_size(len)?;
    Ok(encoder)
}

/// The length that a copy's [`encoder`] was given, if it was given one.
pub(super) fn original_len(copy: &Path) -> Option<u64> {
    let mut header = Vec::new();
    File::open(copy).ok()?.take(MAX_HEADER_BYTES).read_to_end(&mut header).ok()?;
    zstd::zstd_safe::get_frame_content_size(&header).ok()?
}

/// Reads a copy to its end, which checks its checksum.
pub(super) fn verify(copy: &Path) -> io::Result<()> {
    io::copy(&mut file::open(copy)?, &mut io::sink()).map(drop)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_copy_tells_the_length_that_it_was_given() {
        for len in [None, Some(300_000)] {
            let mut copy = tempfile::NamedTempFile::new().unwrap();
            let mut encoder = encoder(copy.as_file_mut(), len).unwrap();
            encoder.write_all(&vec![b'x'; 300_000]).unwrap();
            encoder.finish().unwrap();
            assert_eq!(original_len(copy.path()), len);
        }
    }
}
