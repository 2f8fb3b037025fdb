use std::{fmt, process::Command, time::Instant};

use anyhow::{Result, ensure};

/// Times in milliseconds.
#[derive(Clone, Default)]
pub(crate) struct Times(pub(crate) Vec<f64>);

impl Times {
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted
            .get((sorted.len() * percent / 100).min(sorted.len().saturating_sub(1)))
            .copied()
            .unwrap_or(f64::NAN)
    }

    pub(crate) fn median(&self) -> f64 {
        self.percentile(50)
    }

    pub(crate) fn geometric_mean(&self) -> f64 {
        (self.0.iter().map(|time| time.ln()).sum::<f64>() / self.0.len() as f64).exp()
    }
}

impl FromIterator<f64> for Times {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        Self(times.into_iter().collect())
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, "{} / {}", rounded(self.median()), rounded(self.percentile(100)))
        }
    }
}

pub(crate) fn rounded(time: f64) -> String {
    let decimals = if time < 1.0 { 2 } else { usize::from(time < 10.0) };
    if time.is_nan() { String::new() } else { format!("{time:.decimals$}") }
}

pub(crate) fn once<T, E: Into<anyhow::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<f64> {
    let start = Instant::now();
    std::hint::black_box(work().map_err(Into::into)?);
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The median of three runs.
pub(crate) fn thrice<T, E: Into<anyhow::Error>>(
    mut work: impl FnMut() -> Result<T, E>,
) -> Result<f64> {
    Ok((0..3).map(|_| once(&mut work)).collect::<Result<Times>>()?.median())
}

/// Runs a command to its end. Finding nothing is no failure.
pub(crate) fn finish(command: &mut Command) -> Result<()> {
    ensure!(matches!(command.status()?.code(), Some(0 | 1)), "{command:?} failed");
    Ok(())
}

pub(crate) fn process(command: &mut Command) -> Result<f64> {
    thrice(|| finish(command))
}

pub(crate) fn cold(command: &mut Command) -> Result<f64> {
    finish(&mut Command::new("sync"))?;
    std::fs::write("/proc/sys/vm/drop_caches", "3")?;
    once(|| finish(command))
}

pub(crate) fn header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub(crate) fn row(name: &str, cells: impl IntoIterator<Item = impl ToString>) {
    println!(
        "| {name} | {} |",
        cells.into_iter().map(|cell| cell.to_string()).collect::<Vec<_>>().join(" | ")
    );
}
