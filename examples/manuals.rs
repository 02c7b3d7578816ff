//! Writes the man pages and shell completions under a `share` directory, for scripts/package.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use clap_complete::Shell;

fn main() -> Result<()> {
    let share = PathBuf::from(env::args_os().nth(1).context("usage: manuals SHARE")?);
    let create_directory = |name| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    for mut command in wordcount::program::list_commands() {
        clap_mangen::generate_to(command.clone(), create_directory("man/man1")?)?;
        let name = command.get_name().to_owned();
        for (shell, subdirectory) in [
            (Shell::Bash, "bash-completion/completions"),
            (Shell::Zsh, "zsh/site-functions"),
            (Shell::Fish, "fish/vendor_completions.d"),
        ] {
            clap_complete::generate_to(
                shell,
                &mut command,
                &name,
                create_directory(subdirectory)?,
            )?;
        }
    }
    Ok(())
}
