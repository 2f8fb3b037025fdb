//! zstd compression of archived copies.

use std::{fs::File, io, path::Path};

use sidx_projector::Seal;
use sidx_transcript::file;

const ZSTD_LEVEL: i32 = 3;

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
    Seal::of(copy).map(|seal| seal.len)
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
