//! The manual page, in roff.

use std::io;

use clap::Command;
use clap_mangen::Man;

/// One page, with a section for each command. `bare` has the commands without the options that
/// they share with `root`.
pub(crate) fn page(root: Command, mut bare: Command) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let top = Man::new(root);
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        render(&top, &mut page)?;
    }
    bare.build();
    let commands = bare.get_subcommands().flat_map(|outer| {
        let name = format!("sidx {}", outer.get_name());
        let inner: Vec<_> = outer
            .get_subcommands()
            .map(|inner| (format!("{name} {}", inner.get_name()), inner))
            .collect();
        [(name, outer)].into_iter().chain(inner)
    });
    for (name, command) in commands {
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        let mut section = Vec::new();
        for render in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            render(&man, &mut section)?;
        }
        let section = String::from_utf8_lossy(&section)
            .replace(".SH SYNOPSIS", &format!(".SH \"{}\"", name.to_uppercase()));
        page.extend(
            section.replace(".SH DESCRIPTION", ".PP").replace(".SH OPTIONS\n", "").into_bytes(),
        );
    }
    Ok(page)
}
