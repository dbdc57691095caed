//! External bots: the protocol, faults and `check-bot`.

use crate::support::TestDirectory;

fn create_directory_with_faulty_bot() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("cli/tests/cli/fixtures/faulty_bot.py");
    directory
}

#[test]
fn example_bots_pass_check_bot_and_outscore_nearest() {
    let directory = TestDirectory::new();
    for (file, command) in [("examples/bot.py", "python3 bot.py"), ("examples/bot.js", "node bot.js")] {
        directory.copy(file);
        for rules in ["handbook", "live"] {
            assert!(directory.run_text(&format!("check-bot '{command}' --rules {rules}")).contains("ready to play"));
        }
        let summary = directory.run_json(&format!("tournament 'cmd:{command}' nearest --matches 30"));
        assert!(summary["metrics"]["score.bot"]["low"].as_f64().unwrap() > 0.5, "{command}");
    }
}

#[test]
fn a_faulty_bot_forfeits_is_restarted_and_leaves_no_orphan_process() {
    let directory = create_directory_with_faulty_bot();
    for (mode, cause) in [
        ("hang", "no answer within"),
        ("crash", "ended without"),
        ("flood", "over the limit"),
        ("invalid_reply", "surrender"),
    ] {
        let players = format!("'cmd:python3 faulty_bot.py {mode}' idle");
        let summary =
            directory.run_json(&format!("tournament {players} --matches 4 --threads 1 --time-limit 2 --set days=1"));
        assert_eq!((&summary["faults"]["faulty_bot"], &summary["faults"]["idle"]), (&2.into(), &0.into()), "{mode}");
        let evidence = summary["findings"][0]["evidence"].as_str().unwrap();
        assert!(evidence.contains(cause) && evidence.contains(&format!("error output in mode {mode}")), "{evidence}");
    }
    assert!(!directory.path("orphan").exists());
}

#[test]
fn a_failure_before_the_first_reply_aborts_the_run_and_names_the_bot() {
    let directory = create_directory_with_faulty_bot();
    directory.assert_error(
        3,
        "tournament 'mine=cmd:python3 faulty_bot.py crash_at_start' idle",
        "the bot `mine` ended without an answer",
    );
    directory.assert_error(3, "tournament 'cmd:no-such-program' idle", "no-such-program");
}

#[test]
fn requests_omit_the_seed_and_the_destinations_of_other_fleets() {
    let directory = create_directory_with_faulty_bot();
    directory.assert_exit_status(
        0,
        "tournament 'cmd:python3 faulty_bot.py log_requests' nearest --matches 2 --threads 1 --set days=2",
    );
    let requests = directory.read("requests.jsonl");
    assert!(!requests.contains("seed") && !requests.contains(&tiltyard::core::Seed::of_run(1, 0).0.to_string()));
    let last_request: serde_json::Value = serde_json::from_str(requests.lines().last().unwrap()).unwrap();
    let keys: Vec<_> = last_request["other_fleets"][0].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["id", "sender", "owner", "from", "ships", "launch"]);
}

#[test]
fn check_bot_reports_the_first_protocol_violation() {
    let directory = create_directory_with_faulty_bot();
    for (mode, cause) in [
        ("crash_at_start", "At decision 1, the bot ended without an answer"),
        ("illegal_order", "illegal order"),
        ("invalid_reply", "unknown variant `surrender`"),
        ("nondeterministic", "cannot be repeated"),
    ] {
        let report = String::from_utf8(
            directory.assert_exit_status(1, &format!("check-bot 'python3 faulty_bot.py {mode}'")).stdout,
        )
        .unwrap();
        assert!(report.contains(cause), "{report}");
    }
}
