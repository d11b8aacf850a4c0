//! What every command can print about itself: shell completions, and a man page.

use std::ffi::OsString;

use anyhow::Result;
use clap::{Arg, ArgAction, Command, value_parser};
use clap_complete::Shell;

/// Adds `--man`, and `--completions` unless it is a subcommand, whose name a shell would not complete by.
pub(crate) fn with_options(command: Command) -> Command {
    let option = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).help(help).exclusive(true).help_heading(None)
    };
    let completions =
        option("completions", "Print completions for a shell").value_name("SHELL").value_parser(value_parser!(Shell));
    let is_subcommand = command.get_name().contains(' ');
    command
        .args((!is_subcommand).then_some(completions))
        .arg(option("man", "Print a man page").action(ArgAction::SetTrue))
}

/// If one of those was asked for, prints it and exits, as `--help` does.
pub(crate) fn answer(command: &Command, words: &[OsString]) -> Result<()> {
    let Ok(given) = command.clone().try_get_matches_from(words) else { return Ok(()) };
    let mut text = Vec::new();
    if let Ok(Some(&shell)) = given.try_get_one::<Shell>("completions") {
        clap_complete::generate(shell, &mut command.clone(), command.get_name(), &mut text);
    } else if !given.get_flag("man") || clap_mangen::Man::new(command.clone()).render(&mut text).is_err() {
        return Ok(());
    }
    bakehouse_files::writing::print(text)?;
    std::process::exit(0)
}
