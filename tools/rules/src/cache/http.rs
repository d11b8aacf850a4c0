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

use super::store::{Content, Store, StoreError};
use crate::sync::lock;

/// A server that takes longer counts as down, and the bake goes on without it.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For one request, before the time that its size adds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// The slowest transfer that is waited for.
const MIN_BYTES_PER_SECOND: u64 = 200_000;
/// Caps the size from which a timeout is computed, since a damaged entry may state any.
const MAX_TIMED_BYTES: u64 = 1 << 40;
/// Of a signed S3 URL. It is used at once, but the two clocks may differ.
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);
/// Kept open between requests, so that parallel jobs do not each repeat the handshake.
const MAX_IDLE_CONNECTIONS: usize = 16;
/// How much of an error's body is searched for the bucket's region.
const MAX_ERROR_BODY_BYTES: u64 = 1 << 16;
const REGION_HEADER: &str = "x-amz-bucket-region";
const MAX_REDIRECTS: usize = 5;
/// For a server that is busy and does not say for how long.
const DEFAULT_PAUSE: Duration = Duration::from_millis(500);
/// In all, for one object. Past this, baking is quicker than waiting.
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// Of a server that says when to try again. Any other gets one more try.
const MAX_RETRIES: usize = 4;

pub struct HttpStore {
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

type HttpResponse = Response<Body>;

/// The value of the first of these environment variables that is set.
fn first_variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
}

impl HttpStore {
    pub fn new(url: Url) -> Result<Self> {
        let host = url.host_str().unwrap_or_default();
        let prefix = url.path().trim_matches('/');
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
                Service::S3 { bucket: Box::new(open_bucket(host)?), prefix, credentials: Credentials::from_env() }
            }
            other => bail!("--cache: `{other}` is not a kind of cache; give a folder, or a URL with s3, http or https"),
        };
        #[expect(deprecated, reason = "the other provider needs more to build than a C++ compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false).max_redirects(0);
        let config = config.timeout_resolve(Some(CONNECT_TIMEOUT)).timeout_connect(Some(CONNECT_TIMEOUT));
        Ok(Self {
            name,
            agent: config.max_idle_connections_per_host(MAX_IDLE_CONNECTIONS).build().into(),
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

    fn prepare<State>(&self, request: RequestBuilder<State>, url: &Url, bytes: u64) -> RequestBuilder<State> {
        let time = REQUEST_TIMEOUT + Duration::from_secs(bytes.min(MAX_TIMED_BYTES) / MIN_BYTES_PER_SECOND);
        let request = request.config().timeout_global(Some(time)).build();
        match &self.service {
            Service::Http { base, authorization: Some(value) } if is_same_server(base, url) => {
                request.header("Authorization", value)
            }
            _ => request,
        }
    }

    /// Sends a request, and the same again wherever the server redirects it. The library would make a GET of a PUT.
    fn follow_redirects(
        &self,
        mut url: Url,
        is_put: bool,
        mut send: impl FnMut(&Url) -> Result<HttpResponse, ureq::Error>,
    ) -> Result<HttpResponse, StoreError> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.retry(|| send(&url))?;
            // "See other" asks for a GET, and does not say that anything was stored.
            let is_moved =
                matches!(response.status().as_u16(), 301 | 302 | 307 | 308) || (response.status() == 303 && !is_put);
            let next = header(&response, "Location").and_then(|location| url.join(location).ok());
            match next.filter(|_| is_moved && self.other_region(header(&response, REGION_HEADER)).is_none()) {
                Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => url = next,
                Some(_) => return Err(StoreError::Unusable("redirected to a URL without TLS".into())),
                None => return Ok(response),
            }
        }
        Err(StoreError::Unusable(format!("redirected over {MAX_REDIRECTS} times")))
    }

    /// A busy server, or a connection that was closed while idle, gets another try.
    fn retry(&self, mut send: impl FnMut() -> Result<HttpResponse, ureq::Error>) -> Result<HttpResponse, StoreError> {
        let mut paused = Duration::ZERO;
        for retries in 0.. {
            let resume = *lock(&self.resume);
            std::thread::sleep(resume.saturating_duration_since(Instant::now()));
            let response = match send() {
                Err(ureq::Error::Io(_)) if retries == 0 => continue,
                response => response.map_err(without_url)?,
            };
            let is_busy = response.status().is_server_error() || response.status() == 429;
            let asked = retry_after(&response).filter(|_| retries < MAX_RETRIES);
            let Some(pause) = asked.or((retries == 0).then_some(DEFAULT_PAUSE)).filter(|_| is_busy) else {
                return Ok(response);
            };
            paused = paused.saturating_add(pause);
            if paused > MAX_PAUSE {
                return Err(StoreError::Unusable(format!(
                    "HTTP {}; it asks to wait {} s",
                    response.status(),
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
        let is_name = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        named.filter(is_name).filter(|name| *name != bucket.region())
    }

    fn to_error(&self, mut response: HttpResponse) -> StoreError {
        let body = response.body_mut().with_config().limit(MAX_ERROR_BODY_BYTES).read_to_string().unwrap_or_default();
        let in_body = body.split_once("<Region>").and_then(|(_, rest)| rest.split('<').next());
        let way_out = match self.other_region(header(&response, REGION_HEADER).or(in_body)) {
            Some(region) => format!("; the bucket is in the region {region}, so set AWS_REGION to that"),
            None if matches!(response.status().as_u16(), 401 | 403) => "; check the credentials".to_owned(),
            None if response.status() == 301 && matches!(self.service, Service::S3 { .. }) => {
                "; set AWS_REGION to the bucket's region".to_owned()
            }
            None => String::new(),
        };
        StoreError::Unusable(format!("HTTP {}{way_out}", response.status()))
    }
}

/// A token wins over a user and password, which a URL holds percent-encoded and RFC 7617 sends as they are.
fn authorization(url: &Url) -> Option<String> {
    let user = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let basic =
        || (user != ":").then(|| format!("Basic {}", STANDARD.encode(Vec::from_iter(percent_decode_str(&user)))));
    first_variable(&["BAKE_CACHE_TOKEN"]).map(|token| format!("Bearer {}", token.trim())).or_else(basic)
}

/// Credentials go only to the origin that was named, or from there to its host's own TLS.
fn is_same_server(base: &Url, url: &Url) -> bool {
    let is_upgrade = url.scheme() == "https" && base.host() == url.host() && (base.port(), url.port()) == (None, None);
    base.origin() == url.origin() || is_upgrade
}

fn header<'a>(response: &'a HttpResponse, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// RFC 9110, 10.2.3: seconds, or a date.
fn retry_after(response: &HttpResponse) -> Option<Duration> {
    let value = header(response, "Retry-After")?.trim();
    let until_date =
        || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

fn open_bucket(name: &str) -> Result<Bucket> {
    let region = first_variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or_else(|| "us-east-1".to_owned());
    let custom_endpoint = first_variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]);
    // Amazon's certificate does not cover a bucket with dots in its name.
    let style = if custom_endpoint.is_some() || name.contains('.') { UrlStyle::Path } else { UrlStyle::VirtualHost };
    let endpoint = custom_endpoint.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com"));
    let bucket = endpoint.parse().ok().and_then(|endpoint| Bucket::new(endpoint, style, name.to_owned(), region).ok());
    bucket.context("the S3 endpoint is not an http or https URL; check AWS_ENDPOINT_URL and AWS_REGION")
}

/// The library's own messages may quote the URL.
fn without_url(error: ureq::Error) -> StoreError {
    match error {
        ureq::Error::Io(error) => error.into(),
        ureq::Error::Timeout(_) => StoreError::Unusable("timed out".into()),
        ureq::Error::HostNotFound => StoreError::Unusable("no such host".into()),
        ureq::Error::Rustls(error) => StoreError::Unusable(error.to_string()),
        _ => StoreError::Unusable("no valid answer".into()),
    }
}

impl Store for HttpStore {
    fn name(&self) -> &str {
        &self.name
    }

    fn get(&self, name: &str, expected_bytes: u64) -> Result<Option<Box<dyn Read>>, StoreError> {
        let get = |url: &Url| self.prepare(self.agent.get(url.as_str()), url, expected_bytes).call();
        let mut response = self.follow_redirects(self.url(name, false), false, get)?;
        match response.status().as_u16() {
            200 => Ok(Some(Box::new(response.into_body().into_reader()))),
            404 => {
                // A connection is only used again once its body has been read.
                let _ = response.body_mut().read_to_vec();
                Ok(None)
            }
            _ => Err(self.to_error(response)),
        }
    }

    fn put(&self, name: &str, content: &mut dyn Content, bytes: u64) -> Result<(), StoreError> {
        let response = self.follow_redirects(self.url(name, true), true, |url| {
            content.rewind()?;
            let request = self.prepare(self.agent.put(url.as_str()), url, bytes).header("Content-Length", bytes);
            request.send(SendBody::from_reader(&mut (&mut *content).take(bytes)))
        })?;
        if response.status().is_success() { Ok(()) } else { Err(self.to_error(response)) }
    }
}
