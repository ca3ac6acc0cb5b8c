//! The machines and systems for which there is native code.

use std::fmt;

use super::aarch64::AArch64;
use super::machine::Machine;
use super::x86_64::X86_64;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// x86-64, in AT&T syntax, with the System V calling convention.
    X86_64,
    /// 64-bit Arm, with the AAPCS64 calling convention.
    AArch64,
}

/// An operating system, which decides the assembler's dialect and details of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// ELF objects.
    Linux,
    /// Mach-O objects, and Apple's rules for arguments.
    MacOs,
}

/// What assembly is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Its instruction set.
    pub architecture: Architecture,
    /// Its operating system.
    pub system: System,
}

impl Target {
    /// The machine that this compiler was built for, or else the nearest thing.
    pub const HOST: Target = Target {
        architecture: if cfg!(target_arch = "aarch64") {
            Architecture::AArch64
        } else {
            Architecture::X86_64
        },
        system: if cfg!(target_os = "macos") { System::MacOs } else { System::Linux },
    };

    /// Every target.
    pub const ALL: [Target; 4] = [
        Target { architecture: Architecture::X86_64, system: System::Linux },
        Target { architecture: Architecture::AArch64, system: System::Linux },
        Target { architecture: Architecture::X86_64, system: System::MacOs },
        Target { architecture: Architecture::AArch64, system: System::MacOs },
    ];

    /// Its name for `--target`.
    pub fn name(self) -> &'static str {
        match (self.architecture, self.system) {
            (Architecture::X86_64, System::Linux) => "x86_64",
            (Architecture::AArch64, System::Linux) => "aarch64",
            (Architecture::X86_64, System::MacOs) => "x86_64-macos",
            (Architecture::AArch64, System::MacOs) => "aarch64-macos",
        }
    }

    /// The target with this name.
    pub fn named(name: &str) -> Option<Target> {
        Target::ALL.into_iter().find(|target| target.name() == name)
    }

    /// How many registers the allocator has, unless it is limited.
    pub fn max_colors(self) -> usize {
        self.machine().registers().allocatable.len()
    }

    pub(super) fn machine(self) -> &'static dyn Machine {
        match self.architecture {
            Architecture::X86_64 => &X86_64,
            Architecture::AArch64 => &AArch64,
        }
    }
}

impl Default for Target {
    fn default() -> Target {
        Target::HOST
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
