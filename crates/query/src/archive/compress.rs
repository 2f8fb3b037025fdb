//! zstd compression of archived copies.

use std::{fs::File, io, path::Path};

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

/// Reads a copy to its end, which checks its checksum.
pub(super) fn verify(copy: &Path) -> io::Result<()> {
    io::copy(&mut file::open(copy)?, &mut io::sink()).map(drop)
}
