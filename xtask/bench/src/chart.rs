//! The median search times as bars on a logarithmic scale.

use crate::{search::Medians, timing::rounded};

const COLOURS: [&str; 5] = ["#d9480f", "#1971c2", "#2f9e44", "#9c36b5", "#868e96"];
const LEFT: f64 = 170.0;
const PIXELS_PER_DECADE: f64 = 170.0;
const BAR: usize = 11;

pub(crate) fn svg(medians: &Medians) -> String {
    let tools = medians.first().map_or(&[][..], |(_, tools)| tools);
    let group = (tools.len() + 1) * BAR;
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{}" font-family="sans-serif" font-size="12">"#, 56 + medians.len() * group),
        r#"<rect width="100%" height="100%" fill="white"/><text x="10" y="18">Median time of a whole process, in ms, on a logarithmic scale</text>"#.to_owned(),
    ];
    for (nth, ((tool, _), colour)) in tools.iter().zip(COLOURS).enumerate() {
        parts.push(format!(
            r#"<text x="{}" y="38" fill="{colour}">■ {tool}</text>"#,
            LEFT as usize + nth * 100
        ));
    }
    for (row, (class, times)) in medians.iter().enumerate() {
        let top = 52 + row * group;
        parts.push(format!(r#"<text x="10" y="{}">{class}</text>"#, top + group / 2));
        for (nth, (&(_, time), colour)) in
            times.iter().zip(COLOURS).enumerate().filter(|(_, ((_, time), _))| !time.is_nan())
        {
            let (y, width) = (top + nth * BAR, (time / 0.5).log10().max(0.0) * PIXELS_PER_DECADE);
            let bar = format!(
                r#"<rect x="{LEFT}" y="{y}" width="{width:.0}" height="{}" fill="{colour}"/>"#,
                BAR - 2
            );
            parts.push(format!(
                r#"{bar}<text x="{:.0}" y="{}" font-size="10">{}</text>"#,
                LEFT + width + 4.0,
                y + 8,
                rounded(time)
            ));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
