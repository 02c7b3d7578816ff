//! How wc-map recovers the text from the output of Hadoop's record reader.

use super::{COMBINE_FORMAT, MAP_TASK, run_mapper};
use crate::sandbox::{Sandbox, run};

const KEY_VALUE_FORMAT: &str =
    "mapred_input_format_class=org.apache.hadoop.mapred.KeyValueTextInputFormat";

fn format_split_variables(file_name: &str, start_offset: u64) -> String {
    format!("mapreduce_map_input_file={file_name} mapreduce_map_input_start={start_offset}")
}

#[test]
fn offsets_are_removed_and_text_keys_are_counted() {
    let with_keys = "stream_map_input_ignoreKey=false";
    run_mapper(r"0\ta 7\n4\t7\tb\n", COMBINE_FORMAT, "").assert_warning("7 2; a 1; b 1", &[]);
    run_mapper(r"0\ta\n", with_keys, "").assert_warning("a 1", &[]);
    run_mapper(r"0::a\n", &format!("{with_keys} stream_map_input_field_separator=::"), "")
        .assert_warning("a 1", &[]);
    run_mapper(r"0\ta\n", "", "").assert_warning("0 1; a 1", &[]);
    run_mapper(r"0\ta\n", KEY_VALUE_FORMAT, "").assert_warning("0 1; a 1", &[]);
}

#[test]
fn offsets_are_removed_across_read_boundaries() {
    let sandbox = Sandbox::new();
    let create_input = r#"seq 20000 | awk '{ printf "%*s\n", $0 % 70, $0 % 3 ? $0 : "" }' > text
        grep -b '' text | sed 's/:/\t/' > keyed"#;
    sandbox.run(create_input).assert_stdout("");
    for write_size in [7, 33, 4096, 1 << 20] {
        let script = format!(
            "wc-map text > expected; {MAP_TASK} export {COMBINE_FORMAT}
             export stream_map_streamprocessor=wc-map+--no-combine
             dd if=keyed bs={write_size} status=none | wc-map --no-combine 2>/dev/null | cmp - expected"
        );
        sandbox.run(&script).assert_stdout("");
    }
}

#[test]
fn undecodable_input_fails_the_task() {
    run_mapper(r"\xff\xfeh\0i\0\n", "mapreduce_map_input_file=hdfs:/b.txt", "")
        .assert_failure(&["b.txt", "UTF-16", "iconv"]);
    run_mapper(r"0\tfine\n0\t\xfe\xff\0h\n", COMBINE_FORMAT, "--encoding gbk")
        .assert_failure(&["UTF-16"]);
    run_mapper("a", "", "--encoding utf-16le").assert_failure(&["UTF-16"]);
    run_mapper(r"\xfd7zXZ\0\0", "", "").assert_failure(&["xz", ".gz", "--text"]);
    run_mapper("a", "stream_map_input=rawbytes", "--text").assert_failure(&["rawbytes", "-io"]);
}

#[test]
fn suggested_conversion_commands_recover_the_text() {
    for encoder in ["iconv -f UTF-8 -t UTF-16", "gzip"] {
        let script = format!(
            r#"echo café | {encoder} > f; {MAP_TASK} hint=$(wc-map < f 2>&1)
               eval "${{hint##*: }}" < f | wc-map"#
        );
        run(&script).assert_warning("café 1", &[]);
    }
}

#[test]
fn truncated_input_format_fails_the_task() {
    let class = "org.apache.hadoop.mapred.lib.CombineTextInputFormat";
    // A limit of 0 also truncates its own value.
    for (limit, visible_class) in [("", ""), ("40", &class[..40])] {
        let variables = format!(
            "stream_jobconf_truncate_limit={limit} mapred_input_format_class={visible_class}"
        );
        run_mapper(r"0\ta\n", &variables, "").assert_failure(&["truncate.limit"]);
    }
}

#[test]
fn file_prefix_is_checked_at_any_position_in_a_combined_split() {
    // Input is read in blocks of 262,144 bytes.
    for preceding_bytes in [5, 262_138, 262_141, 262_142, 262_143, 600_000] {
        let run_with_rtf_at = |offset: u64| {
            run(&format!(
                r"{MAP_TASK} export {COMBINE_FORMAT}; wc-map >/dev/null < <(
                  yes $'1\ty' | head -c {preceding_bytes}; printf '\n{offset}\t{{\\rtf1\\ansi\n9\tb\n')"
            ))
        };
        run_with_rtf_at(0).assert_failure(&["RTF"]);
        run_with_rtf_at(7).assert_success();
    }
    // The prefix of a short file ends where the next file starts.
    run_mapper(r#"0\t{"a":"b"}\n0\tprose\n"#, COMBINE_FORMAT, "-w").assert_failure(&["JSON Lines"]);
}

#[test]
fn signatures_are_detected_only_at_the_start_of_a_file() {
    let run_split = |input, offset| run_mapper(input, &format_split_variables("f", offset), "-q");
    run_split(r"\x1f\x8b\x08\0\n", 0).assert_failure(&["gzip"]);
    run_split(r"\x1f\x8b\x08\0\n", 9).assert_warning(b"\x1f\x8b\x08\0 1", &[]);
    run_split(r"\xff\xfea\0\n", 9).assert_warning(b"\xff\xfea\0 1", &[]);
    run_split(r"a\n\x1f\x8b\x08\0\n", 0).assert_warning(b"\x1f\x8b\x08\0 1; a 1", &[]);
}

#[test]
fn bom_at_the_start_of_a_split_does_not_change_the_encoding() {
    run_mapper(r"\xef\xbb\xbf\ncaf\xe9", "", "--encoding latin1")
        .assert_warning("café 1; ï»¿ 1", &[]);
}

#[test]
fn csv_and_per_file_counts_need_one_whole_file() {
    let input = r"id,text\n1,red\n";
    for (options, cause) in
        [("--csv-column text", "--csv-column needs"), ("-d , --once-per file", "--once-per file")]
    {
        run_mapper(input, &format_split_variables("f", 0), options).assert_success();
        run_mapper(input, &format_split_variables("f", 9), options).assert_failure(&[
            cause,
            "byte 9",
            "split.minsize",
        ]);
        let combined_split = format!("{} {COMBINE_FORMAT}", format_split_variables("f", 0));
        run_mapper(input, &combined_split, options).assert_failure(&[cause, "several files"]);
    }
}

#[test]
fn word_segmentation_rejects_a_csv_file_by_its_name() {
    let input = r"id,text\n1,red\n2,fox\n";
    run_mapper(input, &format_split_variables("hdfs:/r.csv", 0), "-w")
        .assert_failure(&["--csv-column"]);
}
