//! Run directories: no result is lost, overwritten or mixed with another.

use crate::own_game::{TOY, create_toy_directory};
use crate::support::{GAME, TestDirectory};
use rand::{RngExt, SeedableRng};
use std::{
    fs,
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "the condition did not hold within 60 s");
        sleep(Duration::from_millis(5));
    }
}

#[test]
fn run_directory_holds_every_documented_file_and_its_experiment_repeats_it() {
    let directory = create_toy_directory();
    let summary = directory.run_json(&format!("sweep x=0,1 --set seat=0.1 --matches 101 --seed 7 --out run {TOY}"));
    assert_eq!(summary["matches"], 104);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&directory.read("run/summary.json")).unwrap(), summary);
    assert!(fs::read(directory.path("run/matches.parquet")).unwrap().starts_with(b"PAR1"));
    assert_eq!(directory.run_json("run run/experiment.toml --out again")["digest"], summary["digest"]);
    assert_ne!(directory.run_json("run run/experiment.toml --seed 8")["digest"], summary["digest"]);

    let page: serde_json::Value = serde_json::from_str(&directory.read("run/report.json")).unwrap();
    let printed = page["command"].as_str().unwrap().strip_prefix("tiltyard ").unwrap();
    assert_eq!(directory.run_json(printed)["digest"], summary["digest"]);
}

#[test]
fn report_and_merge_start_no_program() {
    let directory = create_toy_directory();
    let command = format!("sweep x=0..1:3 --matches 90 {TOY}");
    let whole = directory.run_json(&format!("{command} --out whole"));
    for shard in 0..3 {
        directory.assert_exit_status(0, &format!("{command} --shard {shard}/3 --out s{shard}"));
    }
    directory.write("toy.py", "open('started', 'w')");
    let page = directory.read("whole/report.html");
    fs::remove_file(directory.path("whole/report.html")).unwrap();
    assert_eq!(directory.run_json("report whole"), whole);
    assert_eq!(directory.read("whole/report.html"), page);
    let merged = directory.run_json("merge s2 s0 s1 --out merged");
    assert_eq!((&merged["digest"], &merged["points"]), (&whole["digest"], &whole["points"]));
    assert!(!directory.path("started").exists());
}

#[test]
fn merge_refuses_missing_repeated_and_foreign_shards() {
    let directory = create_toy_directory();
    for (name, options) in [("a", "0/2"), ("b", "1/2"), ("seed", "1/2 --seed 2"), ("split", "1/3")] {
        directory.assert_exit_status(0, &format!("tournament a b --matches 20 {TOY} --out {name} --shard {options}"));
    }
    for (shards, cause) in
        [("a", "1/2 is missing"), ("a b a", "repeated"), ("a seed", "another experiment"), ("a split", "another split")]
    {
        directory.assert_error(2, &format!("merge {shards} --out whole"), cause);
    }
    assert!(!directory.path("whole").exists());
}

#[test]
fn directory_with_other_content_is_not_modified() {
    let directory = create_toy_directory();
    let format_command = |options: &str| format!("tournament a b {TOY} {options}");
    directory.write("mine/report.html", "my notes");
    directory.assert_error(2, &format_command("--out mine"), "not a Tiltyard run");
    assert_eq!(fs::read_dir(directory.path("mine")).unwrap().count(), 1);
    directory.assert_error(2, &format_command("--out mine/report.html/below"), "cannot write");

    directory.assert_exit_status(0, &format_command("--matches 40 --out run"));
    let summary = directory.read("run/summary.json");
    directory.assert_error(2, &format_command("--matches 40 --seed 2 --out run"), "another experiment");
    directory.assert_error(2, &format_command("--matches 20 --out run"), "more matches");
    directory.write("toy.py", directory.read("toy.py") + "# changed\n");
    directory.assert_error(2, &format_command("--matches 80 --out run"), "has changed");
    assert_eq!(directory.read("run/summary.json"), summary);

    directory.write("run/run.json", r#"{"format": 99}"#);
    directory.assert_error(2, "report run", "upgrade Tiltyard");
}

#[test]
fn more_matches_extend_a_run_and_a_damaged_part_is_played_again() {
    let directory = create_toy_directory();
    let format_command = |options: &str| format!("tournament a bb {TOY} {options}");
    let whole = directory.run_json(&format_command("--matches 600 --out whole"));
    directory.assert_exit_status(0, &format_command("--matches 300 --out run"));
    let mut journal = fs::read(directory.path("run/played.journal")).unwrap();
    let middle = journal.len() / 2;
    journal[middle] ^= 1;
    journal.truncate(journal.len() - 3);
    directory.write("run/played.journal", &journal);
    assert_eq!(directory.run_json(&format_command("--matches 600 --out run"))["digest"], whole["digest"]);
    assert!(fs::read(directory.path("run/played.journal")).unwrap().starts_with(&journal));
}

#[cfg(unix)]
#[test]
fn directory_in_use_is_locked_and_an_interrupted_run_exits_with_130() {
    let directory = create_toy_directory();
    let command = format!("tournament a b --set sleep_seconds=0.01 --matches 100000 --out run {TOY}");
    let mut first = directory.build_command(&command).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| fs::metadata(directory.path("run/played.journal")).is_ok_and(|journal| journal.len() > 0));
    let second = directory.build_command(&command).output().unwrap();
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", first.id())]).status().unwrap();
    assert_eq!(first.wait().unwrap().code(), Some(130));
    assert!(String::from_utf8_lossy(&second.stderr).contains("in use by another run"));
    directory.assert_error(2, "report run", "has not finished");
}

#[cfg(target_os = "linux")]
#[test]
fn hangup_interrupts_a_run_unless_it_was_started_with_nohup() {
    for (launcher, expected_status) in [("nohup", 0), ("env", 130)] {
        let directory = TestDirectory::new();
        directory.write_game("[open('started', 'w').close(), __import__('wait')] and [1, 0]");
        directory.write("wait.py", "import os, time\nwhile not os.path.exists('signalled'): time.sleep(0.01)");
        let mut command = std::process::Command::new(launcher);
        command.args((launcher == "env").then_some("--default-signal=HUP")).arg(env!("CARGO_BIN_EXE_tiltyard"));
        command.args(shell_words::split(&format!("tournament a b --matches 20 {GAME}")).unwrap());
        let mut run =
            command.current_dir(directory.path("")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| directory.path("started").exists());
        std::process::Command::new("sh").args(["-c", &format!("kill -HUP {}", run.id())]).status().unwrap();
        directory.write("signalled", "");
        assert_eq!(run.wait().unwrap().code(), Some(expected_status), "{launcher}");
    }
}

#[test]
fn runs_killed_at_fifty_random_moments_resume_to_the_right_digest() {
    let directory = TestDirectory::new();
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(9);
    let studies = [
        ("tournament rusher turtle --matches 100", 20),
        ("duel rusher rusher:without=exiting --matches 100", 15),
        ("tune attackers=50..200 --target score.attacker=0.7 --arena waves --matches 4000", 15),
    ];
    for (study, (command, kills)) in studies.into_iter().enumerate() {
        let started = Instant::now();
        let whole = directory.run_json(&format!("{command} --out whole-{study}"));
        let duration = started.elapsed();
        for attempt in 0..kills {
            let command = format!("{command} --out run-{study}-{attempt}");
            let mut run =
                directory.build_command(&command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            sleep(duration.mul_f64(rng.random()));
            run.kill().unwrap();
            run.wait().unwrap();
            assert_eq!(directory.run_json(&command)["digest"], whole["digest"], "{command}");
        }
    }
}

#[test]
fn game_that_writes_a_log_named_in_its_command_is_extended_after_a_sample() {
    let directory = create_toy_directory();
    for matches in [2000, 2010] {
        directory.assert_exit_status(
            0,
            &format!("tournament a b --arena 'cmd:tee -a asked.log | python3 toy.py' --matches {matches} --out run"),
        );
    }
    assert_eq!(directory.read("asked.log").lines().count(), 2010 + 300);
}

#[cfg(target_os = "linux")]
#[test]
fn a_hung_bot_does_not_outlive_a_killed_run() {
    let directory = TestDirectory::new();
    directory.write(
        "hang.py",
        "import os, time\nopen('p', 'w').write(str(os.getpid()))\nos.rename('p', 'pid')\ntime.sleep(100)",
    );
    let command = "tournament 'cmd:python3 hang.py' idle --threads 1 --time-limit 90";
    let mut run = directory.build_command(command).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| directory.path("pid").exists());
    run.kill().unwrap();
    run.wait().unwrap();
    // A process that has ended has no command line, even before it is reaped.
    wait_until(|| fs::read(format!("/proc/{}/cmdline", directory.read("pid"))).unwrap_or_default().is_empty());
}
