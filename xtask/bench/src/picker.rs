//! Times the picker on a pseudo-terminal, from a key's press to its letter on the screen.

use std::{io::Read, sync::mpsc, thread, time::Duration};

use anyhow::Result;
use fastrand::Rng;
use portable_pty::{CommandBuilder, PtySize};

use crate::{
    home::Home,
    queries::{CLASSES, Sample},
    timing::{self, Times, rounded},
};

/// A fast typist's.
const KEY_INTERVAL: Duration = Duration::from_millis(30);

pub(crate) fn run(rng: &mut Rng, home: &Home, sample: &Sample) -> Result<()> {
    let terminal = portable_pty::native_pty_system().openpty(PtySize {
        rows: 50,
        cols: 200,
        ..PtySize::default()
    })?;
    let mut command = CommandBuilder::new(&home.tools[0].program);
    command.env_clear();
    command.env("HOME", home.path());
    let mut child = terminal.slave.spawn_command(command)?;
    let (mut output, mut keys) =
        (terminal.master.try_clone_reader()?, terminal.master.take_writer()?);
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while output
            .read(&mut buffer)
            .is_ok_and(|len| len > 0 && sender.send(buffer[..len].to_vec()).is_ok())
        {}
    });
    let mut screen = vt100::Parser::new(50.try_into()?, 200.try_into()?, 0);
    let mut press = |key: &str, shown: &str| {
        thread::sleep(KEY_INTERVAL);
        timing::once(|| {
            keys.write_all(key.as_bytes())?;
            while !screen
                .screen()
                .rows(0, 200)
                .next()
                .unwrap_or_default()
                .starts_with(&format!("text> {shown}  "))
            {
                screen.process(&chunks.recv_timeout(Duration::from_secs(10))?);
            }
            anyhow::Ok(())
        })
    };
    let mut times = Times::default();
    press("", "")?;
    for (_, _, draw) in CLASSES[..7].iter().cycle().take(24) {
        let query = sample.query(rng, *draw)?;
        for (at, letter) in query.char_indices() {
            let time = press(&letter.to_string(), query[..=at].trim_end())?;
            times.0.extend((letter != ' ').then_some(time));
        }
        press("\x15", "")?;
    }
    child.kill()?;
    let [median, high, worst] = [50, 95, 100].map(|percent| rounded(times.percentile(percent)));
    println!(
        "\nPicker, key to redraw over {} keys: median {median} ms, 95th percentile {high} ms, worst {worst} ms.",
        times.0.len()
    );
    Ok(())
}
