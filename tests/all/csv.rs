//! CSV, with `--csv-column`.

mod property;

use crate::sandbox::{Run, Sandbox, run};

const REVIEWS: &str = "id,stars,text\n1,5,\"red fox,\nred\"\n2,1,hen\n3,5,fox\n";
const REVIEW_COUNTS: &str = "fox 2; hen 1; red 2";

fn count_words(options: &str, table: impl AsRef<[u8]>) -> Run {
    Sandbox::new().file("r.csv", table).run(&format!("wordcount {options} r.csv"))
}

#[test]
fn the_delimiter_and_the_header_are_detected() {
    let semicolons = REVIEWS.replace(',', ";");
    for table in [
        REVIEWS.into(),
        REVIEWS.trim_end().into(),
        semicolons.clone(),
        REVIEWS.replace(',', "\t"),
        REVIEWS.replace(',', "|"),
        REVIEWS.replace('\n', "\r\n"),
        REVIEWS.replace('\n', "\r"),
        format!("\u{feff}{}", REVIEWS.replace("id", "\"i\nd\"")),
        format!("sep=;\n{semicolons}"),
        format!("\"sep=^\"\r\n{}", REVIEWS.replace(',', "^")),
        format!("Reviews, by date\n\n{semicolons}"),
        format!("\"Best\" reviews\n\"unclosed\n{REVIEWS}"),
        format!(",,\n\n{}\n,,,,\n \n", REVIEWS.replace("2,1", "\n,,\n2,1")),
        REVIEWS.replace("text", " Text"),
        semicolons.replace("id;stars;text", "\"id\";\"stars\";\"text\""),
    ] {
        count_words("-w --csv-column text", table).assert_counts(REVIEW_COUNTS);
    }
}

#[test]
fn an_exact_name_has_priority() {
    count_words("--csv-column text", "Text,text,TEXT\na,b,c\n").assert_counts("b 1");
    count_words("--csv-column ÉTÉ", "id,été\n1,a\n").assert_counts("a 1");
    for table in ["text,text\na,b\n", "Text,TEXT\na,b\n"] {
        count_words("--csv-column text", table).assert_failure(&["matches several columns"]);
    }
}

#[test]
fn a_number_selects_a_column_of_a_file_with_no_header() {
    for table in [
        "1,red\n2,fox\n",
        "1;red,\n2;fox\n",
        "1\tred,\n2\tfox,\n",
        "\"1\"|\"red\"\n\"2\"|\"fox\"\n",
    ] {
        count_words("-w --csv-column 2", table).assert_counts("fox 1; red 1");
    }
    count_words("--csv-column 1", "a;b\nc\nd\n").assert_counts("a;b 1; c 1; d 1");
    count_words("--csv-column b --group-by 1", "a,b\nx,red\n").assert_counts("x\tred 1");
    count_words("--csv-column 0", "a,b\n").assert_failure(&["from 1 to 2"]);
}

#[test]
fn the_suggested_delimiter_declaration_works() {
    let table = "1;2,5\n2;3,5\n";
    count_words("--csv-column 2", table).assert_failure(&["ambiguous", "as in: sep=;\n"]);
    count_words("--csv-column 2", format!("sep=;\n{table}")).assert_counts("2,5 1; 3,5 1");

    let one_column = "text\nred,fox\n";
    count_words("--csv-column text", one_column).assert_failure(&["line 2: ", "such as: sep=;\n"]);
    count_words("--csv-column text", format!("sep=;\n{one_column}")).assert_counts("red,fox 1");
}

#[test]
fn the_suggested_argument_for_a_numeric_name_works() {
    let table = "id,2020\n1,red\n";
    let option = "--csv-column ' 2020'";
    count_words("--csv-column 2020", table).assert_failure(&["from 1 to 2", option]);
    count_words(option, table).assert_counts("red 1");
}

#[test]
fn the_error_for_a_missing_column_lists_the_columns() {
    let long_table = REVIEWS.to_owned() + &"4,1,a;b;c;d;e\n5,1,f\n6,1,g\n".repeat(100);
    for table in [REVIEWS.into(), format!("Title\n{}", REVIEWS.replace(',', ";")), long_table] {
        count_words("--csv-column body", table).assert_failure(&[
            "r.csv: ",
            "--csv-column \"body\"",
            "\"id\", \"stars\", \"text\"\n",
        ]);
    }
    count_words("--csv-column text --group-by year", REVIEWS)
        .assert_failure(&["no column for --group-by \"year\"", "\"stars\""]);
}

#[test]
fn a_data_row_or_a_title_with_the_column_name_is_not_the_header() {
    count_words("--csv-column text", "id,type,body\n1,image,red\n2,text,fox\n3,image,hen\n")
        .assert_failure(&["no column for --csv-column \"text\"", "\"id\", \"type\", \"body\""]);
    for table in [
        "Reviews\nid;reviews\n1;red\n",
        "Reviews,\nid,reviews\n1,red\n",
        "Year,2020\nid,reviews\n1,red\n",
        "Sales,\n2020,reviews\n1,red\n",
    ] {
        count_words("--csv-column reviews", table).assert_counts("red 1");
    }
}

#[test]
fn the_header_of_a_single_column_is_not_a_title() {
    count_words("--csv-column word", "Word\nred\nword\nfox\n")
        .assert_counts("fox 1; red 1; word 1");
    count_words("-w --csv-column word", "Word\nred; word\nfox\n")
        .assert_counts("fox 1; red 1; word 1");
}

#[test]
fn a_malformed_row_is_reported_with_its_line() {
    for (row, expected_message) in [
        ("4,1,red,fox", "has 4 fields, but the header has 3"),
        ("4,1,\"red", "not closed"),
        ("4, \"red, fox\"", "a space precedes the opening quote"),
        ("4,1,\"red\" fox", "text after its closing quote"),
        ("4,\"1\"x,fox", "text after its closing quote"),
        ("4,1,\"red\n5,1,\"fox\"", "text after its closing quote"),
    ] {
        let table = format!("{REVIEWS}{row}\n6,1,hen\n");
        for table in [table.replace('\n', "\r\n"), table] {
            count_words("--csv-column text", table)
                .assert_failure(&["r.csv: line 6: ", expected_message]);
        }
    }
    let long_table = format!("a,b\n{}1,2,3\n", "1,\"red\nfox\"\n".repeat(100_000));
    count_words("-j4 --csv-column b", long_table).assert_failure(&["line 200002: "]);
    count_words("--csv-column 1", "\"a\"b\nc\n").assert_failure(&["line 1: ", "closing quote"]);
}

#[test]
fn a_quote_inside_an_unquoted_field_is_text() {
    count_words("--csv-column b", "a,b\n1,a 5\" nail\n").assert_counts("5\" 1; a 1; nail 1");
    count_words("--csv-column b", "a,b\n1,5\"\n2,\"\"\"x\"\"\"\n3,6\"\"\n")
        .assert_counts("\"x\" 1; 5\" 1; 6\"\" 1");
}

#[test]
fn a_short_row_is_a_warning_and_an_empty_file_has_no_words() {
    count_words("--csv-column b", "a,b\n1\n2,red\n3,\n").assert_warning("red 1", &["1 record"]);
    for table in ["", "\n\n", "a,b"] {
        count_words("--csv-column b", table).assert_counts("");
    }
}

#[test]
fn compression_encodings_and_stdin_apply() {
    Sandbox::new()
        .file("f", REVIEWS)
        .run("iconv -t UTF-16 f | gzip | wordcount -w --csv-column text")
        .assert_counts(REVIEW_COUNTS);
    let option = "--encoding windows-1252";
    for table in [&b"id,\xe9t\xe9\n1,caf\xe9\n"[..], b"\nid,\xe9t\xe9\n1,caf\xe9"] {
        count_words("--csv-column été", table).assert_failure(&["r.csv: line ", option]);
        count_words("--csv-column 2", table).assert_failure(&["r.csv: line ", option]);
        count_words(&format!("--csv-column été {option}"), table).assert_counts("café 1");
    }
}

#[test]
fn rows_from_a_slow_pipe_are_processed_as_they_arrive() {
    run(r#"mkfifo reply
           { printf 'id,text\n1,"red\n"\n'; timeout 60 cat reply >&3; } 3>received |
               wc-map --csv-column text | { head -n 1 > reply; }
           cat received"#)
    .assert_counts("red 1");
}

#[test]
fn each_file_of_a_directory_has_its_own_layout() {
    Sandbox::new()
        .file("d/a.csv", REVIEWS)
        .file("d/b.tsv", "TEXT\tstars\nowl, fox\t1\n")
        .run("wordcount -w -j1 --csv-column text --group-by stars d")
        .assert_counts("1\tfox 1; 1\then 1; 1\towl 1; 5\tfox 2; 5\tred 2");
}

#[test]
fn rows_are_records() {
    let table = "q,a\nred fox,red hen\nred,\n";
    count_words("--csv-column a --csv-column q --csv-column Q --once-per record", table)
        .assert_counts("fox 1; hen 1; red 2");
    count_words("--csv-column a --csv-column q -n 2 --within record", table)
        .assert_counts("red fox 1; red hen 1");
    count_words("-w --csv-column text --group-by stars --top 1", REVIEWS)
        .assert_counts("1\then 1; 5\tfox 2");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn an_unclosed_quote_in_an_endless_input_is_an_error() {
    run(r#"wordcount --csv-column b < <(printf 'a,b\n1,x\n2,"'; yes 2>/dev/null)"#)
        .assert_failure(&["stdin: line 3: ", "256 MiB", "not closed"]);
}
