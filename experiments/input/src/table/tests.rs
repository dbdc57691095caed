use super::*;
use tiltyard_core::ErrorKind;

const COLUMNS: [&str; 2] = ["unit_name", "ships"];

/// Reads the `ships` column through both [`Table`] and [`TableReader`], which must agree.
fn read_ships(text: &str) -> Result<Vec<u64>> {
    let sheet = Table::parse("fleet.csv", text, &COLUMNS);
    let ships = sheet.and_then(|sheet| sheet.iter_rows().map(|line| line.parse_integer("ships")).collect());
    assert_eq!(stream_ships(text.as_bytes()).ok(), ships.clone().ok());
    ships
}

fn stream_ships(source: impl Read) -> Result<Vec<u64>> {
    let mut reader = TableReader::new("fleet.csv", source, &COLUMNS)?;
    let mut ships = Vec::new();
    while let Some(line) = reader.read_row()? {
        ships.push(line.parse_required_integer(1)?);
    }
    Ok(ships)
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "expected `{expected}` in: {message}");
}

#[test]
fn separators_titles_and_number_formats_give_the_same_value() {
    for text in [
        "unit_name,ships\nprobe,1200000\n",
        "unit_name;ships\r\nprobe;1.200.000\r\n",
        "Unit Name\tSHIPS\rprobe\t1 200 000",
        "sep=;\nships;note;unit-name\n\n;;\n1200000,00;new;probe\n",
        "My fleet, May 2021\n\n unit_name , ships \n probe ,\"1,200,000\",\n,\n",
        "unit_name,ships\nprobe,1.2E+06\nunit_name,ships\n",
        "unit_name,ships,note\nprobe,1.2m,\"two lines,\r\nwith \"\"quotes\"\"\"",
        "unit_name,ships,note\nprobe,1200000,5\" gun\n",
    ] {
        assert_eq!(read_ships(text), Ok(vec![1_200_000]), "{text:?}");
    }
}

#[test]
fn three_digits_after_a_mark_are_thousands_unless_the_table_has_three_decimals() {
    for (rows, expected) in [
        ("a;24.000", &[24_000][..]),
        ("a;24,000\nb;800", &[24_000, 800]),
        ("a;24.000\nb;1.500", &[24_000, 1500]),
        ("a;24.000\nb;5.000\n1.200.000;7.000", &[24_000, 5000, 7000]),
        ("3.600;24.000\n4.200;5.000", &[24_000, 5000]),
        ("a;24.000\nb;1000.000", &[24, 1000]),
        ("a;24,000\nb;0,000", &[24, 0]),
        ("8000.000;24.000", &[24]),
    ] {
        assert_eq!(read_ships(&format!("unit_name;ships\n{rows}")).as_deref(), Ok(expected), "{rows:?}");
    }
    for rows in ["a;24.000\nb;5.000", "a;24.000\nb;1000.000\nc;1.200.000", "2.5;24.000", "a;24,000\nb;1.200.000"] {
        assert_error(read_ships(&format!("unit_name;ships\n{rows}")), "in `ships` could be thousands or decimals");
    }
}

#[test]
fn an_ambiguous_real_number_needs_evidence_from_the_table() {
    let read_first =
        |text: &str| Table::parse("units.csv", text, &["hull"])?.iter_rows().next().unwrap().parse_real("hull");
    assert_eq!(read_first("hull,id\n1.125,1\n400,2"), Ok(1.125));
    assert_eq!(read_first("hull,id\n3.000,1\n0.000,2"), Ok(3.0));
    assert_eq!(read_first("hull,id\n3.000,1\n9.000.000,2"), Ok(3000.0));
    assert_eq!(read_first("hull,id\n\"3,000\",1"), Ok(3000.0));
    assert_eq!(read_first("id;hull\n1;3.000\n2;0,5"), Ok(3000.0));
    assert_error(read_first("hull,id\n3.000,1\n400,2"), "could be thousands or decimals");
    assert_error(read_first("id;hull\n1;1.125"), "could be thousands or decimals");
}

#[test]
fn a_malformed_table_is_rejected_with_its_line_number() {
    for (text, expected) in [
        ("unit_name,ships\nprobe,24,000", "line 2: more cells than the header"),
        ("unit_name,ships,note\na,1,\nprobe,24,500,\n", "line 3: more cells than the header"),
        ("unit_name,ships,id\na,1,1\nb,2,2\nc,3", "line 4: fewer cells than the header"),
        ("unit_name,ships,note\nprobe,024", "must be a whole number"),
        ("unit_name,ships\r\n\r\nprobe,-1", "fleet.csv, line 3: `ships` must be a whole number"),
        ("unit_name,ships\r\"a\rb\",1\r\rprobe,1.5", "line 5: `ships` must be a whole number"),
        ("unit_name,ships,Ships\nprobe,1,2", "two columns are named"),
        ("unit_name,shps\nprobe,1", "no column `ships`"),
        ("probe,1\nunit_name,ships\nprobe,2", "line 1: a data row precedes the header on line 2"),
        ("\n\n", "is empty"),
    ] {
        assert_error(read_ships(text), expected);
    }
}

#[test]
fn an_unclosed_quote_is_rejected_even_if_a_later_quote_closes_it() {
    for (text, line_number) in [
        ("unit_name,ships,note\na,1,\"open\nb,2,\nc,3,\n", 2),
        ("unit_name,ships,note\r\n\r\na,1,\r\nb,2,\"open", 4),
        ("unit_name,ships,note\na,1,\"open\nb,2,\nc,3,\"quoted\"\nd,4,\n", 2),
        ("unit_name,ships,note\na,1,\"open\nb,2,5\"\n", 2),
        ("unit_name;ships\n\"a;1\nb\";2\n", 2),
        ("unit_name,ships,\"note\na,1,x\"\nb,2,\n", 1),
        ("\"title\nunit_name,ships\na,1\n", 1),
    ] {
        assert_error(read_ships(text), &format!("line {line_number}: unclosed quote"));
    }
}

#[test]
fn errors_beyond_the_lookahead_name_their_line() {
    let prefix = format!("unit_name,ships\r\n{}", "a,24.500\r\n".repeat(40_000));
    assert!(prefix.len() as u64 > PREFIX_BYTES);
    let stream_with = |suffix: &[u8]| stream_ships(prefix.as_bytes().chain(suffix));
    assert_eq!(stream_with(b"b,1.200.000").unwrap().iter().sum::<u64>(), 40_000 * 24_500 + 1_200_000);
    assert_error(stream_with(b"b,1000.000"), "line 40002: `1000.000` has a different number format");
    assert_error(stream_with(b"b,1,2"), "line 40002: more cells");
    assert_error(stream_with(b"\xE9,1"), "line 40002: invalid UTF-8");
}

#[test]
fn an_endless_row_is_rejected() {
    let error = stream_ships(b"unit_name,ships\n".chain(std::io::repeat(b'x'))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    assert_error(stream_ships(b"unit_name,ships\na,\"".chain(std::io::repeat(b'\n'))), "line 2: unclosed quote");
}

#[test]
fn a_misspelt_optional_column_is_rejected_and_an_unrelated_one_is_listed() {
    let parse_with = |column: &str| Table::parse("fleet.csv", &format!("Unit Name,ships,{column}"), &COLUMNS).unwrap();
    for column in ["verison", "Game version", "ver"] {
        assert_error(
            parse_with(column).header().check_optional_columns(&COLUMNS, &["version"]),
            "Did you mean `version`",
        );
    }
    let sheet = parse_with("Note");
    assert_eq!(sheet.header().check_optional_columns(&COLUMNS, &["version"]), Ok(()));
    assert_eq!(sheet.header().find_unknown_columns(&COLUMNS), ["Note"]);
}

#[test]
fn an_unnamed_column_is_unknown_if_it_has_values_and_is_not_a_row_index() {
    for (text, expected_count) in [("unit_name,,ships\na,5,1", 1), (",unit_name,ships,\n0,a,1,", 0)] {
        let sheet = Table::parse("fleet.csv", text, &COLUMNS).unwrap();
        assert_eq!(sheet.header().find_unknown_columns(&COLUMNS), vec![""; expected_count], "{text:?}");
    }
}
