use crate::support::*;
use std::time::{Duration, Instant};
use std::{fs, thread};

const INDEX: &str = "loopfacts corpus index in --store s";

#[test]
fn killed_at_twenty_random_moments_it_ends_with_the_rows_of_one_whole_run() {
    let (folder, mut random) = (corpus(8), fastrand::Rng::with_seed(8));
    let (mut kills, mut round) = (0, 0);
    while kills < 20 {
        // Later rounds have changed, moved and removed files, so that parts are being rewritten.
        for number in (0..8).filter(|number| round > 0 && number % 2 == round % 2) {
            folder.write(&name(number), module(number, 100 * round));
        }
        fs::remove_dir_all(folder.path("in/a")).ok();
        folder.write(&format!("in/a/{round}.ll"), module(7, 17));
        let began = Instant::now();
        folder.ok("loopfacts corpus index in --store fresh --rebuild");
        let whole = began.elapsed();
        for attempt in 1.. {
            let running = Running::start(&folder, INDEX);
            thread::sleep(whole.mul_f64(random.f64() * f64::from(attempt) / 6.0));
            let run = running.kill();
            if run.code != -1 {
                assert_eq!(run.code, 0, "{run:?}");
                break;
            }
            kills += 1;
            let loops = select(&folder, "s/loops", "loop_id");
            assert!(loops.is_sorted_by(|a, b| a < b), "a glob gives a row twice");
            let query =
                folder.run("loopfacts corpus query --store s -e 'r(d) :- loop_depth(_, d).'");
            let is_unborn =
                query.err.contains("no store here") || query.err.contains("nothing yet");
            assert!(query.code == 0 || round == 0 && is_unborn, "{query:?}");
        }
        assert_same(&dump(&folder, "s"), &dump(&folder, "fresh"));
        assert_eq!(fs::read_dir(folder.path("s/staging")).unwrap().count(), 0);
        round += 1;
    }
}

/// A random moment seldom falls between a commit and the moves that follow it.
#[test]
fn a_commit_whose_files_were_not_moved_yet_is_read_and_then_finished() {
    let folder = corpus(1);
    folder.ok(INDEX);
    let mut loops = files(&folder.path("s/loops")).into_iter();
    let file = loops
        .find(|path| !path.ends_with("constants.parquet"))
        .unwrap();
    let staged = folder.path("s/staging").join(file.file_stem().unwrap());
    fs::create_dir(&staged).unwrap();
    // `functions` is the second table.
    let functions = folder.path("s/functions").join(file.file_name().unwrap());
    fs::rename(functions, staged.join("1")).unwrap();
    folder.write("s/staging/0123456789abcdef/0", "half a file");
    let query = "loopfacts corpus query --store s --distinct --format csv -e 'r(n) :- n = count : natural_loop(_, _).'";
    assert_eq!(folder.ok(query), "n\n2\n");
    assert!(folder.ok(INDEX).contains("0 modules analysed"));
    assert_fresh(&folder, "s");
}

#[test]
fn a_full_disk_loses_nothing_that_was_stored() {
    let folder = corpus(2);
    folder.ok(INDEX);
    let before = dump(&folder, "s");
    folder.write(&name(2), module(2, 12));
    // A limit on the size of files makes writes fail as a full disk does, at the first or a later one.
    for blocks in [0, 4] {
        let mut limited = folder.command("sh -c");
        limited.arg(format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" corpus index in --store s"
        ));
        let run = crate::harness::finished(limited.arg(crate::harness::BINARY));
        assert_fails(&run, &["s/", "cannot write it"]);
        assert_same(&dump(&folder, "s"), &before);
        assert_eq!(fs::read_dir(folder.path("s/staging")).unwrap().count(), 0);
    }
    assert!(folder.ok(INDEX).contains("1 module analysed"));
    assert_fresh(&folder, "s");
}

#[test]
fn two_writers_take_turns() {
    let folder = corpus(4);
    let runs = [(); 2]
        .map(|()| Running::start(&folder, INDEX))
        .map(Running::wait);
    assert!(runs.iter().all(|run| run.code == 0), "{runs:?}");
    assert!(
        runs.iter()
            .any(|run| run.out.contains(" 0 modules analysed")),
        "{runs:?}"
    );
    assert_fresh(&folder, "s");
}

#[test]
fn a_signal_is_quiet_and_records_no_failure() {
    let folder = corpus(3);
    folder.ok("mkfifo pipe.ll");
    let mut running = Running::start(&folder, "loopfacts corpus index in pipe.ll --store s");
    until(|| !files(&folder.path("s/loops")).is_empty());
    thread::sleep(Duration::from_millis(100));
    folder.ok(&format!("sh -c 'kill -TERM {}'", running.child().id()));
    let run = running.wait();
    assert_eq!((run.code, &*run.out, &*run.err), (-1, "", ""));
    assert_eq!(fs::read_dir(folder.path("s/staging")).unwrap().count(), 0);
    folder.ok(INDEX);
    assert_fresh(&folder, "s");
}
