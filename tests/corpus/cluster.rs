use crate::harness::{Folder, Run};
use crate::queries::QUERIES;
use crate::support::*;
use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

/// Writes `hosts` with loopback ports that are free.
fn hosts(folder: &Folder, count: usize) -> Vec<SocketAddr> {
    let listeners = Vec::from_iter((0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()));
    let addresses = Vec::from_iter(listeners.iter().map(|each| each.local_addr().unwrap()));
    let lines = addresses
        .iter()
        .map(|address| format!("{address} # a machine\n\n"));
    folder.write("hosts", String::from_iter(lines));
    addresses
}

fn start(folder: &Folder, process: usize, line: &str) -> Running {
    Running::start(
        folder,
        &format!("loopfacts corpus {line} --hosts hosts --process {process}"),
    )
}

/// What process 0 prints.
fn run_all(folder: &Folder, count: usize, line: &str) -> String {
    hosts(folder, count);
    let all = Vec::from_iter((0..count).map(|process| start(folder, process, line)));
    let mut runs = Vec::from_iter(all.into_iter().map(Running::wait));
    assert!(
        runs.iter().all(|run| run.code == 0 && run.err.is_empty()),
        "{line}: {runs:?}"
    );
    assert!(runs[1..].iter().all(|run| run.out.is_empty()), "{runs:?}");
    runs.remove(0).out
}

/// Waits until timely has its threads in the process.
fn until_joined(process: &mut Running) {
    let tasks = format!("/proc/{}/task", process.child().id());
    let is_timely = |task: fs::DirEntry| {
        fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name.starts_with("timely"))
    };
    until(|| fs::read_dir(&tasks).unwrap().flatten().any(is_timely));
}

#[test]
fn two_and_three_processes_give_the_rows_of_one() {
    let folder = corpus(6);
    folder.write("in/odd/copy.ll", module(0, 10));
    for count in [2, 3] {
        let summary = run_all(&folder, count, &format!("index in --store s{count}"));
        assert!(
            summary.starts_with("7 files: 0 unchanged")
                && summary.ends_with("6 modules with 12 loops\n"),
            "{summary}"
        );
        assert_fresh(&folder, &format!("s{count}"));
    }
    let queries = QUERIES.iter().map(|query| format!("-e '{query}'"));
    for question in queries.chain(["--named blockers".into()]) {
        let alone = folder.ok(&format!("loopfacts corpus query --store fresh {question}"));
        assert!(alone.lines().count() > 2, "{question}");
        for count in [2, 3] {
            assert_eq!(
                run_all(&folder, count, &format!("query --store s3 {question}")),
                alone,
                "{question}"
            );
        }
    }
}

#[test]
fn shards_fill_one_store_together_or_in_turn() {
    let folder = corpus(6);
    (0..4).for_each(|copy| folder.write(&format!("in/copies/{copy}.ll"), module(0, 10)));
    let line = |shard| format!("loopfacts corpus index in --store s --shard {shard}/3");
    let shards = [0, 1, 2].map(|shard| Running::start(&folder, &line(shard)));
    let files = shards.map(Running::wait).map(|Run { code, out, err }| {
        assert_eq!(code, 0, "{err}");
        out.split(' ').next().unwrap().parse::<usize>().unwrap()
    });
    assert!(
        files.iter().sum::<usize>() == 10 && !files.contains(&10),
        "{files:?}"
    );
    assert_fresh(&folder, "s");
    fs::remove_file(folder.path(&name(1))).unwrap();
    fs::rename(folder.path(&name(2)), folder.path("in/moved.ll")).unwrap();
    folder.write(&name(3), module(3, 5));
    (1..=3).for_each(|shard| _ = folder.ok(&line(shard)));
    assert_fresh(&folder, "s");
}

#[test]
fn when_a_peer_dies_the_others_stop_and_a_new_run_resumes() {
    let folder = corpus(3);
    // Neither of these ever ends: nothing writes to the pipe.
    folder.ok("mkfifo pipe.ll");
    let endless = "query --store s --timeout 0 --max-rows 0 -e 'n(0). n(x + 1) :- n(x).'";
    for line in ["index in pipe.ll --store s", endless] {
        let addresses = hosts(&folder, 3);
        let mut all = [0, 1, 2].map(|process| start(&folder, process, line));
        all.iter_mut().for_each(until_joined);
        until(|| files(&folder.path("s/loops")).len() > 1);
        let [first, victim, third] = all;
        victim.kill();
        let message = format!("process 1 ({}) has died", addresses[1]);
        [first, third]
            .into_iter()
            .for_each(|each| assert_fails(&each.wait(), &[&message, "resume"]));
        let summary = run_all(&folder, 3, "index in --store s");
        assert!(!summary.contains("3 modules analysed"), "{summary}");
        assert_fresh(&folder, "s");
    }
}

#[test]
fn a_peer_that_fails_or_differs_stops_all() {
    let folder = corpus(1);
    folder.ok("loopfacts corpus index in --store s");
    let query = "query --store s --named blockers";
    for (ours, theirs, cause) in [
        (query, "query --store s --named restrict", "the same query"),
        (query, "index in --store s", "the same"),
        (
            "index in --store s",
            "index in plain.ll --store s",
            "the same input files",
        ),
    ] {
        hosts(&folder, 2);
        for process in [start(&folder, 0, ours), start(&folder, 1, theirs)] {
            assert_fails(&process.wait(), &[cause]);
        }
    }
}

#[test]
fn only_a_process_that_can_read_the_store_joins() {
    let folder = corpus(1);
    for store in ["s", "other"] {
        folder.ok(&format!("loopfacts corpus index in --store {store}"));
    }
    let query = |store: &str| format!("query --named blockers --store {store}");
    let addresses = hosts(&folder, 2);
    let first = start(&folder, 0, &query("s --wait 0"));
    until(|| TcpStream::connect(addresses[0]).is_ok());
    for (store, cause) in [
        ("nowhere", "no store here"),
        ("other --wait 1", "the same store"),
    ] {
        assert_fails(&start(&folder, 1, &query(store)).wait(), &[cause]);
    }
    // It claims to be process 1 of 9, with a signature that it made up.
    let mut forger = TcpStream::connect(addresses[0]).unwrap();
    let forged = [&b"lfclstr2\x01\0\0\0\x09\0\0\0"[..], &[0; 48]].concat();
    forger.write_all(&forged).unwrap();
    let mut heard = Vec::new();
    forger.read_to_end(&mut heard).unwrap();
    assert_eq!(heard.len(), 32, "it gets a greeting and no signature");
    assert_eq!(start(&folder, 1, &query("s")).wait().code, 0);
    let answer = first.wait().out;
    assert_eq!(
        answer,
        folder.ok(&format!("loopfacts corpus {}", query("s")))
    );

    fs::remove_file(folder.path("s/cluster.key")).unwrap();
    assert_eq!(run_all(&folder, 2, &query("s")), answer);
    assert!(!folder.path("s/cluster.key").exists());
}

#[test]
fn it_listens_at_its_own_address_alone_and_ignores_strangers() {
    let folder = corpus(1);
    let addresses = hosts(&folder, 2);
    let lonely = start(&folder, 1, "index in --store s --wait 0.2").wait();
    assert_fails(
        &lonely,
        &[&format!("process 0 ({}) did not join", addresses[0])],
    );

    let first = start(&folder, 0, "index in --store s");
    until(|| TcpStream::connect(addresses[0]).is_ok());
    let listening = fs::read_to_string("/proc/net/tcp").unwrap();
    let port = format!(":{:04X} 00000000:0000 0A", addresses[0].port());
    assert!(
        listening.contains(&format!("0100007F{port}")) && listening.matches(&port).count() == 1
    );
    let [mut rude, _silent] = [(); 2].map(|()| TcpStream::connect(addresses[0]).unwrap());
    rude.write_all(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        .unwrap();
    for process in [start(&folder, 1, "index in --store s"), first] {
        assert_eq!(process.wait().code, 0);
    }

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for (text, cause) in [
        (
            "0.0.0.0:2101".into(),
            "line 1: `0.0.0.0:2101` is a wildcard",
        ),
        ("127.0.0.1".into(), "is not a HOST:PORT"),
        (format!("{0}\n{0}", addresses[0]), "is there twice"),
        ("# nothing".into(), "lists no HOST:PORT"),
        (taken.local_addr().unwrap().to_string(), "cannot listen"),
    ] {
        folder.write("hosts", &text);
        assert_fails(&start(&folder, 0, "index in --store s").wait(), &[cause]);
    }
}
