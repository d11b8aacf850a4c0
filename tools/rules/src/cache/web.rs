//! A cache on an S3-compatible store, or on any server that takes GET and PUT.

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder, SendBody};
use url::Url;

use super::store::{Content, Fault, Store};
use crate::files::lock;

const CONNECT_TIME: Duration = Duration::from_secs(5);
const ANSWER_TIME: Duration = Duration::from_secs(15);
const SLOWEST_BYTES_A_SECOND: u64 = 200_000;
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);
const REGION_HEADER: &str = "x-amz-bucket-region";
const MAX_REDIRECTS: usize = 5;
/// For a server that is busy and does not say for how long.
const DEFAULT_PAUSE: Duration = Duration::from_millis(500);
/// In all, for one object. Past this, baking is quicker than waiting.
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// Of a server that says when to try again. Any other gets one more try.
const MAX_RETRIES: usize = 4;

pub struct Web {
    name: String,
    agent: Agent,
    service: Service,
    /// No thread asks a busy server again before this.
    resume: Mutex<Instant>,
}

enum Service {
    Http { base: Url, authorization: Option<String> },
    S3 { bucket: Box<Bucket>, prefix: String, credentials: Option<Credentials> },
}

type Answer = Response<Body>;

/// The first of these that is set.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
}

impl Web {
    pub fn new(url: Url) -> Result<Self> {
        let (host, prefix) = (url.host_str().unwrap_or_default(), url.path().trim_matches('/'));
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let name = format!("{}://{host}{port}/{prefix}", url.scheme());
        let service = match url.scheme() {
            "http" | "https" => {
                let mut base = url.clone();
                // These fail only for a URL without a host.
                let _ = base.set_username("").and(base.set_password(None));
                Service::Http { base, authorization: authorization(&url) }
            }
            "s3" => {
                let prefix = percent_decode_str(prefix).decode_utf8_lossy();
                let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
                Service::S3 { bucket: Box::new(bucket(host)?), prefix, credentials: Credentials::from_env() }
            }
            other => bail!("--cache: `{other}` is not a kind of cache; give a folder, or a URL with s3, http or https"),
        };
        #[expect(deprecated, reason = "the other provider needs more to build than a C++ compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false).max_redirects(0);
        let config = config.timeout_resolve(Some(CONNECT_TIME)).timeout_connect(Some(CONNECT_TIME));
        Ok(Self {
            name,
            agent: config.max_idle_connections_per_host(16).build().into(),
            service,
            resume: Mutex::new(Instant::now()),
        })
    }

    fn url(&self, name: &str, to_put: bool) -> Url {
        match &self.service {
            Service::Http { base, .. } => {
                let mut url = base.clone();
                url.set_path(&format!("{}/{name}", base.path().trim_end_matches('/')));
                url
            }
            Service::S3 { bucket, prefix, credentials } => match (format!("{prefix}{name}"), to_put) {
                (key, true) => bucket.put_object(credentials.as_ref(), &key).sign(SIGNATURE_LIFE),
                (key, false) => bucket.get_object(credentials.as_ref(), &key).sign(SIGNATURE_LIFE),
            },
        }
    }

    fn prepared<Kind>(&self, request: RequestBuilder<Kind>, url: &Url, bytes: u64) -> RequestBuilder<Kind> {
        let time = ANSWER_TIME + Duration::from_secs(bytes.min(1 << 40) / SLOWEST_BYTES_A_SECOND);
        let request = request.config().timeout_global(Some(time)).build();
        match &self.service {
            Service::Http { base, authorization: Some(value) } if is_same_server(base, url) => {
                request.header("Authorization", value)
            }
            _ => request,
        }
    }

    /// Sends a request, and the same again wherever the server redirects it. The library would make a GET of a PUT.
    fn follow(
        &self,
        mut url: Url,
        is_put: bool,
        mut send: impl FnMut(&Url) -> Result<Answer, ureq::Error>,
    ) -> Result<Answer, Fault> {
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.retry(|| send(&url))?;
            // "See other" asks for a GET, and does not say that anything was stored.
            let is_moved =
                matches!(answer.status().as_u16(), 301 | 302 | 307 | 308) || (answer.status() == 303 && !is_put);
            let next = header(&answer, "Location").and_then(|location| url.join(location).ok());
            match next.filter(|_| is_moved && self.other_region(header(&answer, REGION_HEADER)).is_none()) {
                Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => url = next,
                Some(_) => return Err(Fault::Unusable("redirected to a URL without TLS".into())),
                None => return Ok(answer),
            }
        }
        Err(Fault::Unusable(format!("redirected over {MAX_REDIRECTS} times")))
    }

    /// A busy server, or a connection that was closed while idle, gets another try.
    fn retry(&self, mut send: impl FnMut() -> Result<Answer, ureq::Error>) -> Result<Answer, Fault> {
        let mut paused = Duration::ZERO;
        for retries in 0.. {
            let resume = *lock(&self.resume);
            std::thread::sleep(resume.saturating_duration_since(Instant::now()));
            let answer = match send() {
                Err(ureq::Error::Io(_)) if retries == 0 => continue,
                answer => answer.map_err(without_url)?,
            };
            let is_busy = answer.status().is_server_error() || answer.status() == 429;
            let asked = retry_after(&answer).filter(|_| retries < MAX_RETRIES);
            let Some(pause) = asked.or((retries == 0).then_some(DEFAULT_PAUSE)).filter(|_| is_busy) else {
                return Ok(answer);
            };
            paused = paused.saturating_add(pause);
            if paused > MAX_PAUSE {
                return Err(Fault::Unusable(format!(
                    "HTTP {}; it asks to wait {} s",
                    answer.status(),
                    pause.as_secs()
                )));
            }
            let mut resume = lock(&self.resume);
            *resume = (*resume).max(Instant::now() + pause);
        }
        unreachable!("the retries are counted")
    }

    /// The region that S3 has named, if it is not the one that was asked.
    fn other_region<'a>(&self, named: Option<&'a str>) -> Option<&'a str> {
        let Service::S3 { bucket, .. } = &self.service else { return None };
        let is_name = |name: &&str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
        named.filter(is_name).filter(|name| *name != bucket.region())
    }

    fn refusal(&self, mut answer: Answer) -> Fault {
        let body = answer.body_mut().with_config().limit(1 << 16).read_to_string().unwrap_or_default();
        let in_body = body.split_once("<Region>").and_then(|(_, rest)| rest.split('<').next());
        let way_out = match self.other_region(header(&answer, REGION_HEADER).or(in_body)) {
            Some(region) => format!("; the bucket is in the region {region}, so set AWS_REGION to that"),
            None if matches!(answer.status().as_u16(), 401 | 403) => "; check the credentials".to_owned(),
            None if answer.status() == 301 && matches!(self.service, Service::S3 { .. }) => {
                "; set AWS_REGION to the bucket's region".to_owned()
            }
            None => String::new(),
        };
        Fault::Unusable(format!("HTTP {}{way_out}", answer.status()))
    }
}

/// A token wins over a user and password, which a URL holds percent-encoded and RFC 7617 sends as they are.
fn authorization(url: &Url) -> Option<String> {
    let user = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let basic =
        || (user != ":").then(|| format!("Basic {}", STANDARD.encode(Vec::from_iter(percent_decode_str(&user)))));
    variable(&["BAKE_CACHE_TOKEN"]).map(|token| format!("Bearer {}", token.trim())).or_else(basic)
}

/// Credentials go only to the origin that was named, or from there to its host's own TLS.
fn is_same_server(base: &Url, url: &Url) -> bool {
    let is_upgrade = url.scheme() == "https" && base.host() == url.host() && (base.port(), url.port()) == (None, None);
    base.origin() == url.origin() || is_upgrade
}

fn header<'a>(answer: &'a Answer, name: &str) -> Option<&'a str> {
    answer.headers().get(name)?.to_str().ok()
}

/// RFC 9110, 10.2.3: seconds, or a date.
fn retry_after(answer: &Answer) -> Option<Duration> {
    let value = header(answer, "Retry-After")?.trim();
    let until_date =
        || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

fn bucket(name: &str) -> Result<Bucket> {
    let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or_else(|| "us-east-1".to_owned());
    let (endpoint, style) = match variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]) {
        Some(endpoint) => (endpoint, UrlStyle::Path),
        // Amazon's certificate does not cover a bucket with dots in its name.
        None => (
            format!("https://s3.{region}.amazonaws.com"),
            if name.contains('.') { UrlStyle::Path } else { UrlStyle::VirtualHost },
        ),
    };
    let bucket = endpoint.parse().ok().and_then(|endpoint| Bucket::new(endpoint, style, name.to_owned(), region).ok());
    bucket.context("the S3 endpoint is not an http or https URL; check AWS_ENDPOINT_URL and AWS_REGION")
}

/// The library's own messages may quote the URL.
fn without_url(error: ureq::Error) -> Fault {
    match error {
        ureq::Error::Io(error) => error.into(),
        ureq::Error::Timeout(_) => Fault::Unusable("timed out".into()),
        ureq::Error::HostNotFound => Fault::Unusable("no such host".into()),
        ureq::Error::Rustls(error) => Fault::Unusable(error.to_string()),
        _ => Fault::Unusable("no valid answer".into()),
    }
}

impl Store for Web {
    fn name(&self) -> &str {
        &self.name
    }

    fn get(&self, name: &str, expected_bytes: u64) -> Result<Option<Box<dyn Read>>, Fault> {
        let get = |url: &Url| self.prepared(self.agent.get(url.as_str()), url, expected_bytes).call();
        let mut answer = self.follow(self.url(name, false), false, get)?;
        match answer.status().as_u16() {
            200 => Ok(Some(Box::new(answer.into_body().into_reader()))),
            404 => {
                // A connection is only used again once its body has been read.
                let _ = answer.body_mut().read_to_vec();
                Ok(None)
            }
            _ => Err(self.refusal(answer)),
        }
    }

    fn put(&self, name: &str, content: &mut dyn Content, bytes: u64) -> Result<(), Fault> {
        let answer = self.follow(self.url(name, true), true, |url| {
            content.rewind()?;
            let request = self.prepared(self.agent.put(url.as_str()), url, bytes).header("Content-Length", bytes);
            request.send(SendBody::from_reader(&mut (&mut *content).take(bytes)))
        })?;
        if answer.status().is_success() { Ok(()) } else { Err(self.refusal(answer)) }
    }
}
