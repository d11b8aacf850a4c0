//! What GNU make tells the commands of a recipe that begins with `+`.

use jobserver::{Acquired, Client};

/// An option under which make runs no recipe, except those that begin with `+`. Those must then change nothing.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum DryRun {
    /// `-n`.
    Print,
    /// `-q`: exit 1 says that something is out of date.
    Question,
    /// `-t`.
    Touch,
}

fn flags() -> String {
    std::env::var("MAKEFLAGS").unwrap_or_default()
}

/// Whether make was told to run nothing.
pub fn dry_run() -> Option<DryRun> {
    dry_run_in(&flags())
}

/// Options of one letter are the first word, without a dash. If there are none, the text begins with a space.
fn dry_run_in(flags: &str) -> Option<DryRun> {
    let letters = flags.split(' ').next().filter(|word| word.chars().all(|it| it.is_ascii_alphabetic()))?;
    let kinds = [('q', DryRun::Question), ('n', DryRun::Print), ('t', DryRun::Touch)];
    kinds.into_iter().find(|(letter, _)| letters.contains(*letter)).map(|(_, kind)| kind)
}

/// The number after make's `-j`.
pub fn jobs() -> Option<usize> {
    flags().split(' ').find_map(|flag| flag.strip_prefix("-j")?.parse().ok())
}

/// The jobserver of the make that started this process, if it shares one. Call it before any file is left open.
pub fn jobserver() -> Option<Client> {
    // SAFETY: make's C interface names inherited descriptors by number. None of ours is open yet, so they are either
    // make's, which nothing else here uses, or closed, which is found out.
    #[expect(unsafe_code)]
    unsafe { Client::from_env_ext(true) }.client.ok()
}

/// A token, if one is free.
pub fn spare_token(client: &Client) -> Option<Acquired> {
    // Older kernels cannot try a pipe. There, another process may be quicker, and this one waits for the next token.
    client
        .try_acquire()
        .unwrap_or_else(|_| client.available().ok().filter(|&count| count > 0).and_then(|_| client.acquire().ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_word_holds_letters() {
        assert_eq!(["n", "kns -j2", "qn"].map(dry_run_in), [DryRun::Print, DryRun::Print, DryRun::Question].map(Some));
        for flags in ["", "ks", " -j2 --no-print-directory", "--no-print-directory", "name=tint", " -- n=1"] {
            assert_eq!(dry_run_in(flags), None, "{flags}");
        }
    }
}
