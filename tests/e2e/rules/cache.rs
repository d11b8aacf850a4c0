//! The shared cache, in a folder and on a server.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::stand_ins::{Baking, NOTHING, SHOUT_AND_JOIN, TOOL, project};
use crate::support::{Outcome, Project};

fn option(store: &Project) -> String {
    format!("--cache {}", store.path("cache").display())
}

fn objects(store: &Project) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    inside(store.path("cache")).flat_map(inside).collect()
}

fn checkout() -> Project {
    project(SHOUT_AND_JOIN, &[("src/a.txt", "one"), ("src/'b' $é.txt", "two")])
}

fn warnings(outcome: Outcome) -> usize {
    outcome.succeeds().stderr.matches("warning:").count()
}

#[test]
fn another_checkout_runs_nothing_at_any_thread_count() {
    let store = Project::new();
    let first = checkout();
    let second = checkout();
    assert_eq!(first.baked(&format!("-j 1 {}", option(&store))).len(), 3);
    assert_eq!(second.baked(&format!("-j 16 {}", option(&store))), NOTHING);
    assert_eq!(second.text("out/all"), "TWOONE");
    second.bake("").fails(0, &["nothing to do"]);
    second.write("src/a.txt", "uno");
    assert_eq!(second.baked(&option(&store)), ["out/a.up", "out/all"]);
    second.write("src/a.txt", "one");
    assert_eq!((second.baked(&option(&store)).len(), second.text("out/all").as_str()), (0, "TWOONE"));
}

#[test]
fn discovered_inputs_and_outputs_travel_and_another_content_misses() {
    let store = Project::new();
    let rules = format!("{TOOL}options = {{ split = 2 }}");
    let with =
        |middle: &str, leaf: &str| project(&rules, &[("src/a.txt", "use m"), ("m", middle), ("x", leaf), ("y", "why")]);
    for (middle, leaf, runs, text) in [
        ("use x", "1", 1, "1"),
        ("use y", "1", 1, "WHY"),
        ("use x", "1", 0, "1"),
        ("use x", "2", 1, "2"),
        ("use y", "3", 0, "WHY"),
    ] {
        let project = with(middle, leaf);
        assert_eq!((project.baked(&option(&store)).len(), project.text("out/a_2.up").as_str()), (runs, text));
        project.write("m", "other");
        project.rebakes_because("m changed");
    }
}

#[test]
fn nothing_is_stored_of_a_job_that_was_overtaken_failed_or_told_not_to() {
    let store = Project::new();
    project(TOOL, &[("src/a.txt", "one"), (".do/edit", "src/a.txt")])
        .bake(&option(&store))
        .fails(0, &["changed while"]);
    project(TOOL, &[("src/a.txt", "bad")]).bake(&option(&store)).fails(1, &[]);
    project(&format!("{TOOL}cache = false"), &[("src/a.txt", "one")]).baked(&option(&store));
    project(TOOL, &[("src/a.txt", "one")]).baked(&format!("{} --cache-read-only", option(&store)));
    assert!(!store.exists("cache"));
}

#[test]
fn any_damaged_object_gives_one_warning_the_right_bytes_and_a_mended_cache() {
    let store = Project::new();
    let fresh = || project(TOOL, &[("src/a.txt", "use b"), ("b", "one")]);
    fresh().baked(&option(&store));
    assert_eq!(objects(&store).len(), 3);
    for (object, damage) in objects(&store).into_iter().flat_map(|path| [(path.clone(), &b""[..]), (path, &[7; 90])]) {
        fs::write(object, damage).unwrap();
        let project = fresh();
        assert_eq!((warnings(project.bake(&option(&store))), project.text("out/a.up").as_str()), (1, "ONE"));
        assert_eq!(fresh().baked(&option(&store)), NOTHING);
    }
}

#[test]
fn a_limit_removes_what_was_used_longest_ago_and_nothing_of_the_user_s() {
    let store = Project::new();
    let fresh = |letter: &str| project(TOOL, &[("src/a.txt", &letter.repeat(10_000))]);
    store.write("cache/ab/notes.txt", "mine");
    let runs = |letter| fresh(letter).baked(&format!("{} --cache-limit 25kB", option(&store))).len();
    assert_eq!(["a", "b", "a", "c", "a", "b"].map(runs), [1, 1, 0, 1, 0, 1]);
    assert!(objects(&store).iter().map(|object| object.metadata().unwrap().len()).sum::<u64>() <= 25_004);
    assert!(store.exists("cache/ab/notes.txt"));
}

/// Answers on loopback. `intercept` sees each request's head, and may give a status line's end, headers and a body.
/// Otherwise it keeps what is PUT, and gives it back.
fn serve_with(mut intercept: impl FnMut(&str) -> Option<(String, &'static str)> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let mut kept = BTreeMap::<String, Vec<u8>>::new();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
            let head: Vec<String> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            let path = head[0].split([' ', '?']).nth(1).unwrap().to_owned();
            stream.read_exact(&mut body).unwrap();
            let (status, body) = match (intercept(&head.join("\n")), head[0].starts_with("PUT")) {
                (Some((status, body)), _) => (status, body.into()),
                (None, true) => ("200 X".into(), kept.insert(path, body).map(|_| Vec::new()).unwrap_or_default()),
                (None, false) => {
                    kept.get(&path).map_or(("404 X".into(), Vec::new()), |body| ("200 X".into(), body.clone()))
                }
            };
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            stream.get_mut().write_all(&[head.as_bytes(), &body].concat()).unwrap();
        }
    });
    port
}

fn forbidden(head: &str, password: &str) -> Option<(String, &'static str)> {
    (!head.contains(password)).then(|| ("403 X".into(), ""))
}

/// Serves those who send these words among their headers.
fn serve(password: &'static str) -> u16 {
    serve_with(|head| forbidden(head, password))
}

/// Bakes a new checkout through a server, and gives its warnings and how many jobs ran.
fn through(url: &str, port: u16, token: &str) -> (String, usize) {
    let project = checkout();
    let mut command = project.bake_command("-j 1");
    command.env("BAKE_CACHE", url.replace("HOST", &format!("127.0.0.1:{port}"))).env("BAKE_CACHE_TOKEN", token);
    command.env("AWS_ENDPOINT_URL_S3", format!("http://127.0.0.1:{port}")).env("NO_PROXY", "*");
    let said = Outcome::of(command.env("AWS_REGION", "us-east-1")).succeeds().stderr;
    (said, project.ran().len())
}

#[track_caller]
fn assert_shared(url: &str, port: u16, token: &str) {
    assert_eq!([(); 2].map(|()| through(url, port, token)), [(String::new(), 3), (String::new(), 0)], "{url}");
}

#[test]
fn a_password_is_sent_as_it_is_and_an_s3_prefix_is_encoded_once() {
    for url in ["http://me:p=a@s@HOST", "http://me:p%3Da%40s@HOST"] {
        assert_shared(url, serve("Basic bWU6cD1hQHM="), "");
    }
    for url in ["s3://bucket/my é#", "s3://bucket/my%20é%23"] {
        assert_shared(url, serve(" /bucket/my%20%C3%A9%23/"), "");
    }
}

fn redirect(head: &str, status: u16, to: &str) -> Option<(String, &'static str)> {
    let rest = head.split(' ').nth(1)?.strip_prefix("/old")?;
    Some((format!("{status} X\r\nLocation: {to}/new{rest}"), ""))
}

#[test]
fn a_redirect_keeps_the_method_and_on_the_same_server_the_credentials() {
    for status in [301, 302, 307, 308] {
        let port = serve_with(move |head| redirect(head, status, "").or(forbidden(head, "Bearer secret")));
        assert_shared("http://HOST/old", port, "secret");
    }
    let other = serve_with(|head| head.contains("secret").then(|| ("400 X".into(), "")));
    let port = serve_with(move |head| redirect(head, 307, &format!("http://127.0.0.1:{other}")));
    assert_shared("http://HOST/old", port, "secret");

    assert!(through("http://HOST/old", serve_with(|head| redirect(head, 303, "")), "").0.contains("written (HTTP 303"));
    let endless = serve_with(|_| Some(("307 X\r\nLocation: /".into(), "")));
    assert!(through("http://HOST", endless, "").0.contains("redirected over"));
}

#[test]
fn a_busy_server_is_given_the_time_that_it_asks_for_within_reason() {
    let mut first = None;
    let port = serve_with(move |_| {
        let is_early = first.get_or_insert_with(Instant::now).elapsed() < Duration::from_secs(1);
        is_early.then(|| ("429 X\r\nRetry-After: 1".into(), ""))
    });
    assert_shared("http://HOST", port, "");
    let port = serve_with(|_| Some(("503 X\r\nRetry-After: Fri, 31 Dec 2100 23:59:59 GMT".into(), "")));
    assert!(through("http://HOST", port, "").0.contains("it asks to wait"));
}

#[test]
fn a_bucket_s_region_is_named() {
    for answer in
        [("301 X\r\nx-amz-bucket-region: eu-west-2", ""), ("400 X", "<Error><Region>eu-west-2</Region></Error>")]
    {
        let port = serve_with(move |_| Some((answer.0.into(), answer.1)));
        assert!(through("s3://bucket", port, "").0.contains("region eu-west-2, so set AWS_REGION"));
    }
}

#[test]
fn credentials_without_a_scheme_are_refused_unquoted() {
    let project = checkout();
    let said = project.bake("--cache me:secret@127.0.0.1/a").fails(2, &["no scheme"]).stderr;
    assert!(!said.contains("secret") && !project.exists("me:secret@127.0.0.1"));
}

#[test]
fn a_server_is_shared_with_each_kind_of_credentials_which_are_never_printed() {
    for (expected, url) in [
        ("Basic bWU6c2VjcmV0", "http://me:WORD@HOST/a"),
        ("Bearer secret", "http://HOST"),
        ("Credential=secret", "s3://bucket/a"),
    ] {
        let host = format!("127.0.0.1:{}", serve(expected));
        let bake = |word: &str| {
            let project = checkout();
            let mut command =
                project.bake_command(&format!("--cache {}", url.replace("HOST", &host).replace("WORD", word)));
            command.env("AWS_ENDPOINT_URL_S3", format!("http://{host}")).env("NO_PROXY", "*");
            command.envs(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| (name, word)));
            command.envs((url == "http://HOST").then_some(("BAKE_CACHE_TOKEN", word)));
            let outcome = Outcome::of(&mut command);
            assert!(
                !outcome.stdout.contains(word) && !outcome.stderr.contains(word) && project.text("out/all") == "TWOONE"
            );
            (warnings(outcome), project.ran().len())
        };
        assert_eq!(["secret", "secret", "mistaken"].map(bake), [(0, 3), (0, 0), (1, 3)], "{url}");
    }
}

#[test]
fn a_cache_that_hangs_up_or_is_no_folder_gives_one_warning() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for place in [format!("http://{address}"), format!("https://{address}"), "src/a.txt/cache".to_owned()] {
        let project = checkout();
        let outcome = Outcome::of(project.bake_command(&format!("--cache {place}")).env("NO_PROXY", "*"));
        assert_eq!((warnings(outcome), project.text("out/all").as_str()), (1, "TWOONE"));
    }
}
