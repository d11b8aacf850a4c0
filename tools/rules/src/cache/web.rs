//! A cache on an S3-compatible store, or on any server that takes GET and PUT.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder, SendBody};
use url::Url;

use super::store::{Content, Fault, Store};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const ANSWER_TIME: Duration = Duration::from_secs(15);
const SLOWEST_BYTES_A_SECOND: u64 = 200_000;
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);

pub struct Web {
    name: String,
    agent: Agent,
    service: Service,
}

enum Service {
    Http { base: Url, token: Option<String> },
    S3 { bucket: Box<Bucket>, prefix: String, credentials: Option<Credentials> },
}

/// The first of these that is set.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
}

impl Web {
    pub fn new(place: &str) -> Result<Self> {
        let url = Url::parse(place).map_err(|cause| anyhow!("--cache is not a URL: {cause}"))?;
        let (host, prefix) = (url.host_str().unwrap_or_default(), url.path().trim_matches('/'));
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let name = format!("{}://{host}{port}/{prefix}", url.scheme());
        let service = match url.scheme() {
            "http" | "https" => Service::Http { base: url.clone(), token: variable(&["BAKE_CACHE_TOKEN"]) },
            "s3" => {
                let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
                Service::S3 { bucket: Box::new(bucket(host)?), prefix, credentials: Credentials::from_env() }
            }
            other => bail!("--cache: `{other}` is not a kind of cache; give a folder, or a URL with s3, http or https"),
        };
        #[expect(deprecated, reason = "the other provider needs more to build than a C++ compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false);
        let config = config.timeout_resolve(Some(CONNECT_TIME)).timeout_connect(Some(CONNECT_TIME));
        Ok(Self { name, agent: config.max_idle_connections_per_host(16).build().into(), service })
    }

    fn url(&self, name: &str, to_put: bool) -> String {
        match &self.service {
            Service::Http { base, .. } => {
                let mut url = base.clone();
                url.set_path(&format!("{}/{name}", base.path().trim_end_matches('/')));
                url.into()
            }
            Service::S3 { bucket, prefix, credentials } => match (format!("{prefix}{name}"), to_put) {
                (key, true) => bucket.put_object(credentials.as_ref(), &key).sign(SIGNATURE_LIFE).into(),
                (key, false) => bucket.get_object(credentials.as_ref(), &key).sign(SIGNATURE_LIFE).into(),
            },
        }
    }

    fn prepared<Kind>(&self, request: RequestBuilder<Kind>, bytes: u64) -> RequestBuilder<Kind> {
        let time = ANSWER_TIME + Duration::from_secs(bytes.min(1 << 40) / SLOWEST_BYTES_A_SECOND);
        let request = request.config().timeout_global(Some(time)).build();
        match &self.service {
            Service::Http { token: Some(token), .. } => request.header("Authorization", format!("Bearer {token}")),
            _ => request,
        }
    }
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

/// A busy server or a connection that was closed while idle gets a second try.
fn answered(mut send: impl FnMut() -> Result<Response<Body>, ureq::Error>) -> Result<Response<Body>, Fault> {
    let answer = match send() {
        Ok(answer) if answer.status().is_server_error() || answer.status() == 429 => {
            std::thread::sleep(Duration::from_millis(500));
            send()
        }
        Err(ureq::Error::Io(_)) => send(),
        answer => answer,
    };
    // The library's own messages may quote the URL.
    answer.map_err(|error| match error {
        ureq::Error::Io(error) => error.into(),
        ureq::Error::Timeout(_) => Fault::Unusable("timed out".into()),
        ureq::Error::HostNotFound => Fault::Unusable("no such host".into()),
        ureq::Error::Rustls(error) => Fault::Unusable(error.to_string()),
        _ => Fault::Unusable("no valid answer".into()),
    })
}

fn refusal(answer: &Response<Body>) -> Fault {
    let way_out = if matches!(answer.status().as_u16(), 401 | 403) { "; check the credentials" } else { "" };
    Fault::Unusable(format!("HTTP {}{way_out}", answer.status()))
}

impl Store for Web {
    fn name(&self) -> &str {
        &self.name
    }

    fn get(&self, name: &str, expected_bytes: u64) -> Result<Option<Box<dyn Read>>, Fault> {
        let mut answer = answered(|| self.prepared(self.agent.get(self.url(name, false)), expected_bytes).call())?;
        match answer.status().as_u16() {
            200 => Ok(Some(Box::new(answer.into_body().into_reader()))),
            404 => {
                // A connection is only used again once its body has been read.
                let _ = answer.body_mut().read_to_vec();
                Ok(None)
            }
            _ => Err(refusal(&answer)),
        }
    }

    fn put(&self, name: &str, content: &mut dyn Content, bytes: u64) -> Result<(), Fault> {
        let answer = answered(|| {
            content.rewind()?;
            let request = self.prepared(self.agent.put(self.url(name, true)), bytes).header("Content-Length", bytes);
            request.send(SendBody::from_reader(&mut (&mut *content).take(bytes)))
        })?;
        if answer.status().is_success() { Ok(()) } else { Err(refusal(&answer)) }
    }
}
