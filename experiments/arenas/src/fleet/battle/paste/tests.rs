use super::*;
use crate::fleet::GameConfig;
use proptest::prelude::*;
use tiltyard_core::Rules;

fn parse_side(rules: &str, side: Side, text: &str) -> Result<ParsedText> {
    parse_text(&GameConfig::load_defaults(&Rules::named(rules)).unwrap().0.builder_game, side, text)
}

fn parse_defenders(text: &str) -> Vec<ParsedFleet> {
    parse_side("classic", Side::Defender, text).unwrap_or_else(|error| panic!("{text}: {error}")).fleets
}

#[test]
fn every_layout_gives_the_same_fleet() {
    let expected = parse_defenders("24000 light_fighter, 1200000 rocket_launcher, weapons 16, shielding 15, armour 14");
    assert_eq!(expected[0].fleet.units, [(2, 24_000), (17, 1_200_000)]);
    for text in [
        "24,000 Light Fighters, 1,200,000 missile launchers, 16-15-14",
        "Light Fighter\t24.000\r\nRocket Launcher\t1.200.000\r\n160% 150% 140%\r\n",
        "LF: 24'000; RL: 1 200 000 (16/15/14)",
        "24k x lf\n1.2M   RL\nArmor: 140% Weapons: 160% Shields: 150%",
        "204 24000\n1 200 000\t401\nResearch: 160%, 150%, 140%",
        "LF,24000\nRL;1200000\n16 - 15 - 14",
        "24 k LF and 1 200 000 RL\n160% weapons 150% shields 140% armour",
        "L.Fighter 24.000\tR.Launcher 1.200.000\nWeapons 160% - Shields 150% - Armour 140%",
        "160% - 150% - 140%\nLF\tRL\n24000\t1200000",
        "160%-150%-140%\nLight Fighter Rocket Launcher\n24.000 1.200.000",
        "| LF | RL |\n|---|---|\n| 24 000 | 1 200 000 |\nWeapons  Shields  Armour\n160%  150%  140%",
        "Fleets\n24.000\nLight Fighter\n1.200.000\nRocket Launcher\n16-15-14",
        "Defender Reaper 2 [1:203:8] Weapons:160% Shields:150% Armour:140%\nType\tL.Fighter\tR.Launcher\n\
         Total\t24.000\t1.200.000\nWeapons:\t130\t208\nShields\t25\t50\nArmour\t960\t480",
        "Defender Bob\n160% 150% 140%\nDefence: 24k LF, 1.2m RL",
        "Ships\nLight Fighter\n24.000\nDefense\nRocket Launcher\n1.200.000\nResearch\nWeapons Technology 16\n\
         Shielding Technology 15\nArmour Technology 14",
        "Flotten\nLeichter Jäger 24.000\nVerteidigung\nRaketenwerfer 1.200.000\nAbfangrakete 5\nGebäude\nMetallmine 20\n\
         Forschung\nSpionagetechnik 8 Waffentechnik 16\nSchildtechnik 15\nRaumschiffpanzerung 14\nPlasmatechnik 7",
        "Flottes\nChasseurs legers\n24\u{202f}000\nDéfense\nLanceur de missiles\n1 200 000\nRecherche\nTechnologie Armes 16\n\
         Technologie Bouclier 15\nTechnologie Protection des vaisseaux spatiaux 14\nPropulsion hyperespace 6",
        "Armes : 160 % Bouclier : 150 % Coque : 140 %\nCh.léger 24000 Lance-missiles 1200000",
    ] {
        assert_eq!(parse_defenders(text), expected, "{text}");
    }
}

#[test]
fn spy_report_lists_exactly_the_skipped_text() {
    let text = "Espionage report from Home [1:203:8] at 01-08 12:30:05\nPlayer: Bob\nLoot: 50%\n\
                Chance of counter-espionage: 0%\nYour espionage does not show abnormalities, so the planet is idle.\n\
                Metal: 90.000 Crystal: 40.000 Deuterium: 500 Energy: -20\nDebris field\nMetal 7.000\nFleets: 120\n\
                Large Cargo\n120\nDefence\nAnti-Ballistic Missiles\n20\nBuilding\nMetal Mine\n25\nMetal Refinery\n3\n\
                Research\nNeutron Technology 4\nWeapons Technology\n11\nAPI key: sr-en-123-0a1b";
    let parsed = parse_side("classic", Side::Defender, text).unwrap();
    assert_eq!(parsed.fleets, parse_defenders("120 LC, weapons 11, 90k metal, 40k crystal, 500 deut"));
    let line_numbers = parsed.skipped.iter().map(|(number, _)| *number).collect_vec();
    assert_eq!(line_numbers, [1, 2, 3, 4, 5, 6, 8, 9, 13, 16, 18, 21, 24]);
    assert_eq!(parsed.skipped[5].1, "Energy: -20");
    assert_eq!(parsed.skipped[9].1, "Metal Mine: 25");
}

#[test]
fn combat_report_gives_each_side_its_fleets_before_the_first_round() {
    let text = "Attacker: Ann, Cy\nDefender: Bob\nRound 1\nAttacker Ann [1:2:3]\n100% 90% 80%\nType Cruiser\nTotal 50\n\
                Weapons 800\nAttacker Cy [1:2:4]\n5 bomber\nDefender Bob [4:5:6]\nRL\tLL\n900\t300\n\
                The attacking fleet fires 70 times.\nAttacker Ann [1:2:3]\nType Cruiser\nTotal 41\nDefender Bob [4:5:6]\n\
                Destroyed\nThe attacker has won the battle!\nHe captured\n5.000 metal, 300 crystal and 20 deuterium";
    let parse_report = |side| parse_side("classic", side, text).unwrap().fleets;
    let attackers = ["50 cruiser, 10-9-8", "5 bomber"].into_iter().flat_map(parse_defenders).collect_vec();
    assert_eq!(parse_report(Side::Attacker), attackers);
    assert_eq!(parse_report(Side::Defender), parse_defenders("900 RL, 300 LL"));
    for later_round in ["Defender Bob\n9 RL\nDefender Bob\n4 RL", "9 RL\nRound 2\n4 RL"] {
        assert_eq!(parse_defenders(later_round), parse_defenders("9 RL"), "{later_round}");
    }
    assert_eq!(parse_defenders("Attacker Ann\n5 LF\nDefender Bob\nDestroyed"), [ParsedFleet::default()]);
}

#[test]
fn any_percentage_is_a_fractional_level() {
    let research = parse_defenders("165% 152,5% 3%, hyperspace 50%")[0].fleet.research;
    assert_eq!(Technology::ALL.map(|technology| research.get_level(technology)), [16.5, 15.25, 0.3, 0.0, 0.0, 10.0]);
}

#[test]
fn third_unnamed_level_depends_on_the_rule_set() {
    let parsed = parse_side("mwarfare", Side::Defender, "3-2-1").unwrap();
    assert_eq!(parsed.fleets[0].fleet.research[Technology::Defense], 1);
}

#[test]
fn invalid_text_is_refused_with_its_cause() {
    for (text, expected) in [
        ("5 000 crusier", "unknown unit `crusier`. Did you mean `cruiser`?"),
        ("Fleets\nLarge Cargo\n120\nCrusier\n5", "line 4: in `Crusier: 5`: unknown unit"),
        ("Research\nEspionage Technology 8\n500 batleships", "unknown unit `batleships`"),
        ("Research\nWepons Technology 8", "Did you mean `weapons`?"),
        ("Research\nWeapons Tecnology 8", "unknown research"),
        ("RL\tGaus\tLL\n5\t6\t7", "unknown unit `Gaus`"),
        ("RL\tGauss\tLL\n5\t\t7", "has 3 names"),
        ("Defence: 500 xyzzy", "each entry needs"),
        ("Attacker: 10 crusier, 5 LF", "each entry needs"),
        ("I have 500 crusiers at home.", "each entry needs"),
        ("500 laser", "unknown unit"),
        ("cruiser -5", "negative"),
        ("2.5 cruisers", "not a whole count"),
        ("cruiser", "needs a unit and a whole count"),
        ("LF 100 50 cruiser", "needs a unit and a whole count"),
        ("204 206", "either number"),
        ("sr-en-123-0a1b2c", "game's server"),
        ("16-15", "one level each"),
        ("16-15-16, weapons 3", "twice"),
        ("weapons 1.200%", "invalid percentage"),
        ("weapons -10%", "invalid percentage"),
        ("weapons 10010%", "from 0 to 1000"),
    ] {
        let error = parse_side("classic", Side::Defender, text).expect_err(text).to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn random_text_is_parsed_or_refused_as_invalid_input(
        text in "(lf|204|weapons|Attacker|Defender|Type|Research|1:2:3|[0-9]{1,4}|[-,.;:%ekx×’ \t\n]|[ \n]|\\PC){0,14}",
    ) {
        let error = parse_side("mwarfare-s2", Side::Attacker, &text).err();
        prop_assert!(error.is_none_or(|error| error.kind().is_input_error()));
    }
}
