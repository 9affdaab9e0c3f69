//! Measures the gzipped size of the files that the page fetches before it draws a map.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

/// One file name per line. tests/browser/privacy.test.js checks that the map needs no other.
const FIRST_LOAD_FILES: &str = include_str!("../first-load.txt");

/// This limit only catches accidents, such as an unoptimised build.
const MAX_GZIPPED_BYTES: usize = 1_500_000;

/// Prints the size of the first load, and fails if it exceeds [`MAX_GZIPPED_BYTES`].
pub fn check_first_load(site_directory: &Path) -> Result<()> {
    let mut total_bytes = 0;
    for name in FIRST_LOAD_FILES.lines() {
        let path = site_directory.join(name);
        let contents =
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        total_bytes += compute_gzipped_size(&contents)?;
    }
    println!("first load: {total_bytes} bytes gzipped");
    ensure!(
        total_bytes <= MAX_GZIPPED_BYTES,
        "the first load is {total_bytes} bytes gzipped, and the limit is {MAX_GZIPPED_BYTES}"
    );
    Ok(())
}

fn compute_gzipped_size(contents: &[u8]) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(contents)?;
    Ok(encoder.finish()?.len())
}
