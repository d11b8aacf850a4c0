//! Tells a folder from a URL in `--cache`. No error quotes the text, which may hold a password.

use anyhow::{Result, anyhow, bail};
use url::Url;

pub enum Location {
    Folder,
    Url(Url),
}

impl Location {
    pub fn parse(written: &str) -> Result<Self> {
        let Some((scheme, rest)) = written.split_once("://") else {
            if has_credentials(written) {
                bail!("--cache holds a user or password but no scheme; begin it with https://, or a folder with ./");
            }
            return Ok(Self::Folder);
        };
        // Such a character ends the host, so the password's start would be taken for one, and its end printed.
        if rest
            .rsplit_once('@')
            .is_some_and(|(before, _)| before.contains(':') && before.contains(['/', '\\', '?', '#']))
        {
            bail!("--cache is ambiguous; in a password write / as %2F, ? as %3F and # as %23, and in a path @ as %40");
        }
        // In the name of an S3 object they are ordinary characters.
        let is_s3 = scheme.eq_ignore_ascii_case("s3");
        let escaped = if is_s3 { written.replace('#', "%23").replace('?', "%3F") } else { written.to_owned() };
        Url::parse(&escaped).map(Self::Url).map_err(|cause| anyhow!("--cache is not a URL: {cause}"))
    }
}

/// Whether it reads as `user:password@host` or `token@host.name`, rather than as a folder.
fn has_credentials(written: &str) -> bool {
    let Some((user, host)) = written.rsplit_once('@') else { return false };
    let is_folder = match written.as_bytes() {
        [b'/', b'/', ..] => false,
        [b'/' | b'\\' | b'.', ..] | [_, b':', b'/' | b'\\', ..] => true,
        _ => false,
    };
    let host = host.split('/').next().unwrap_or_default();
    !is_folder && (user.contains(':') || (!user.contains(['/', '\\']) && host.contains(['.', ':'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_may_hold_a_password_is_neither_a_folder_nor_quoted() {
        let bare =
            ["me:s3cret@host", "me:s3/cret@host/a", "//me:s3cret@host", "http:/me:s3cret@host", "s3cret@host.lan"];
        for written in bare.into_iter().chain(["http://me:12/s3cret@host", "https://me:1#s3cret@host"]) {
            let error = Location::parse(written).err().expect(written).to_string();
            assert!(!error.contains("cret"), "{error}");
        }
        for written in ["cache", "cache@2", "jobs/a@b.c/cache", r"C:\a@b.c", "./me:x@y", "/mnt/share:user=a@b"] {
            assert!(matches!(Location::parse(written), Ok(Location::Folder)), "{written}");
        }
    }
}
