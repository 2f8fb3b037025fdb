//! The systems that sidx is released for.

use std::env::consts;

use clap::ValueEnum;
use strum::{Display, IntoStaticStr};

/// A system and a processor. It is written as Rust's target triple.
#[derive(Clone, Copy, PartialEq, Eq, Display, IntoStaticStr)]
pub(crate) enum Target {
    #[strum(to_string = "x86_64-unknown-linux-gnu")]
    LinuxX86,
    #[strum(to_string = "aarch64-unknown-linux-gnu")]
    LinuxArm,
    #[strum(to_string = "x86_64-apple-darwin")]
    MacX86,
    #[strum(to_string = "aarch64-apple-darwin")]
    MacArm,
    #[strum(to_string = "x86_64-pc-windows-msvc")]
    WindowsX86,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    Mac,
    Windows,
}

impl Target {
    pub(crate) fn triple(self) -> &'static str {
        self.into()
    }

    pub(crate) fn system(self) -> System {
        match self {
            Self::LinuxX86 | Self::LinuxArm => System::Linux,
            Self::MacX86 | Self::MacArm => System::Mac,
            Self::WindowsX86 => System::Windows,
        }
    }

    pub(crate) fn processor(self) -> &'static str {
        match self {
            Self::LinuxX86 | Self::MacX86 | Self::WindowsX86 => "x86_64",
            Self::LinuxArm | Self::MacArm => "aarch64",
        }
    }

    /// Whether its binaries run on this machine.
    pub(crate) fn is_host(self) -> bool {
        self.system().is_host() && self.processor() == consts::ARCH
    }

    /// The name of the variable that gives the `cc` crate a tool, such as `CC`, for this target.
    pub(crate) fn c_variable(self, tool: &str) -> String {
        format!("{tool}_{}", self.triple().replace('-', "_"))
    }
}

impl ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::LinuxX86, Self::LinuxArm, Self::MacX86, Self::MacArm, Self::WindowsX86]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.triple().into())
    }
}

impl System {
    pub(crate) fn is_host(self) -> bool {
        match self {
            Self::Linux => cfg!(target_os = "linux"),
            Self::Mac => cfg!(target_os = "macos"),
            Self::Windows => cfg!(windows),
        }
    }
}
