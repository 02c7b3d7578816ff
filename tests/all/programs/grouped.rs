//! `wc-reduce --grouped` and stored format 2.

use crate::sandbox::{Sandbox, run};

const RECORDS: &str = "5\tred\t2\n\t7\t1\r\n5\tfox\t1\n\n1\then\t1\n5\tred\t1\t\n5\tden\t1\n";

#[test]
fn rows_are_summed_and_selected_within_each_group() {
    let sandbox = Sandbox::new().file("f", RECORDS);
    for (options, expected) in [
        ("", "\t7 1; 1\then 1; 5\tden 1; 5\tfox 1; 5\tred 3"),
        ("--by-count", "\t7 1; 1\then 1; 5\tred 3; 5\tden 1; 5\tfox 1"),
        ("--top 2", "\t7 1; 1\then 1; 5\tred 3; 5\tden 1"),
        ("--min-count 2", "5\tred 3"),
    ] {
        sandbox.run(&format!("wc-reduce --grouped {options} f")).assert_counts(expected);
        sandbox.run(&format!("sort f | wc-reduce --grouped {options}")).assert_counts(expected);
    }
}

#[test]
fn sorted_and_spilled_input_gives_the_result_of_sort_and_awk() {
    let records: String = (0..30_000)
        .map(|index| format!("books/volume/{}.txt\t{}\t{}\n", index % 7, index % 3001, index % 5))
        .collect();
    let sandbox = Sandbox::new().file("unsorted", records);
    sandbox
        .run(
            r#"sort unsorted > sorted
               awk '{ totals[$1 "\t" $2] += $3 } END { for (key in totals) print key "\t" totals[key] }' sorted | sort > by_word
               sort -s -k1,1 -k3,3nr by_word | awk 'row_counts[$1]++ < 900' > top"#,
        )
        .assert_stdout("");
    for input in ["sorted", "unsorted"] {
        for memory in ["1G", "1K"] {
            let command = format!("wc-reduce --grouped --memory {memory} {input}");
            sandbox
                .run(&format!("{command} | cmp - by_word && {command} --top 900 | cmp - top"))
                .assert_stdout("");
        }
    }
}

#[test]
fn the_wrong_column_count_is_an_error_that_names_the_option() {
    run(r"printf 'a\t1\ng\t5\t1\n' | wc-reduce").assert_failure(&["line 2:", "add --grouped"]);
    run(r"printf 'g\ta\t1\na\t1\n' | wc-reduce --grouped")
        .assert_failure(&["line 2:", "omit --grouped"]);
    run("echo text | wc-reduce --grouped").assert_failure(&["line 1:", "--grouped requires"]);
    run(r"printf 'g\ta\t1\n' | wc-reduce --grouped --csv | wc-reduce")
        .assert_failure(&["without --csv"]);
}

#[test]
fn csv_has_an_unescaped_group_and_no_formulas() {
    let sandbox =
        Sandbox::new().file("f", "\t=a\t1\n@g\ta,b\t2\nx\\ny\\\\\tb\t2\nx\\ny\\\\\tc\t1\n");
    sandbox
        .run("wc-reduce --grouped --csv --top 1 f")
        .assert_stdout("\u{feff}group,word,count\n,'=a,1\n'@g,\"a,b\",2\n\"x\ny\\\",b,2\n");
}

#[test]
fn each_group_has_a_chart_with_its_own_scale() {
    let sandbox = Sandbox::new().file("f", "g\x1b\ta\t4\ng\x1b\tb\t8\ng\x1b\tc\t1\n\tx\t1\n");
    let full_bar = "█".repeat(75);
    let half_bar = "█".repeat(37) + "▌";
    sandbox.run("wc-reduce --grouped --chart --top 2 f").assert_stdout(format!(
        "(empty group):\nx 1 {full_bar}\n\ng\\x1b:\nb 8 {full_bar}\na 4 {half_bar}\n"
    ));
}
