//! Grouped jobs and CSV input.

use super::{
    COMBINE_FORMAT, REDUCE_SIDE_COMBINING, Release, SMALL_SPLITS, get_counter, parse_counter_values,
};
use crate::sandbox::Sandbox;

const GROUP_OPTIONS: &str = "--json-field t --group-by g";

/// Writes about 170 KB of JSON Lines. The words are numbers, so that a batch split at the wrong
/// fields would still parse.
fn create_grouped_records() -> Sandbox {
    let groups = ["null", "5", "5", r#""é\t\\\r\n""#];
    let json_lines: String = (0..6000usize)
        .map(|index| {
            let group = groups[index % groups.len()];
            format!("{{\"g\":{group},\"t\":\"{} {}\"}}\n", index * index % 997, index % 7)
        })
        .collect();
    Sandbox::new().file("in/f", json_lines)
}

fn submitter_spreads_each_group_over_the_reducers(hadoop: Release) {
    let sandbox = create_grouped_records();
    let command = format!("wordcount-hadoop {SMALL_SPLITS} --reducers 3 {GROUP_OPTIONS} in out");
    let log = hadoop.assert_local_result(&sandbox, &command, &format!("{GROUP_OPTIONS} in"));
    assert!(get_counter(&log, "Map output records") <= 12, "the mapper did not batch its output");
    sandbox
        .run("for part in out/part-*; do cut -f1 $part | uniq | wc -l; done")
        .assert_stdout("3\n3\n3\n");
}

fn top_applies_within_each_group_across_two_jobs(hadoop: Release) {
    let sandbox = create_grouped_records();
    for result_options in ["--top 10", "--chart --top 10"] {
        let options = format!("{GROUP_OPTIONS} {result_options}");
        let command = format!("wordcount-hadoop --reducers 2 {options} in out");
        let log = hadoop.assert_local_result(&sandbox, &command, &format!("{options} in"));
        // Ten rows for each of three groups, from each of two reducers.
        assert!(parse_counter_values(&log, "Reduce output records").contains(&60));
    }
}

fn streaming_job_is_correct_with_one_or_two_key_fields(hadoop: Release) {
    let sandbox = create_grouped_records();
    let combiner = format!("{REDUCE_SIDE_COMBINING} -combiner 'wc-reduce --grouped'");
    for options in [String::new(), format!("-D stream.num.map.output.key.fields=2 {combiner}")] {
        let command = format!(
            "run_streaming out {SMALL_SPLITS} -D mapreduce.job.reduces=3 {options} \
             -mapper 'wc-map {GROUP_OPTIONS}' -reducer 'wc-reduce --grouped'"
        );
        let log = hadoop.assert_local_result(&sandbox, &command, &format!("{GROUP_OPTIONS} in"));
        assert!(get_counter(&log, "Map output records") <= 12, "{options}");
    }
    let command = format!("run_streaming out -mapper 'wc-map {GROUP_OPTIONS}' -reducer wc-reduce");
    hadoop.assert_failure(&sandbox, &command, "--grouped");
}

fn files_are_named_as_their_paths_were_given(hadoop: Release) {
    let sandbox = Sandbox::new()
        .file("in/sub/a b%20é", "red red")
        .file("in/large", "fox hen\n".repeat(20_000))
        .file("more/1.txt", "red")
        .file("absolute", "fox");
    let command = format!(
        "LC_ALL=C.UTF-8 wordcount-hadoop {SMALL_SPLITS} --group-by-file in './more/*.txt' $PWD/absolute out"
    );
    hadoop.assert_local_result(&sandbox, &command, "--group-by-file in ./more/*.txt $PWD/absolute");
}

fn streaming_job_names_files_by_uri_or_fails(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/a", "red");
    let programs = "-mapper 'wc-map --group-by-file' -reducer 'wc-reduce --grouped'";
    let command = format!("run_streaming out {COMBINE_FORMAT} {programs}");
    let hint = "-inputformat org.apache.hadoop.mapred.TextInputFormat";
    hadoop.assert_failure(&sandbox, &command, hint);
    let expected =
        format!("file:{}\tred 1", sandbox.path("in/a").canonicalize().unwrap().display());
    hadoop.assert_counts(&sandbox, &format!("run_streaming out {hint} {programs}"), expected);
}

fn each_csv_file_is_read_whole_by_one_task(hadoop: Release) {
    let rows = "1,5,\"red fox,\r\nred\"\r\n2,1,hen\r\n".repeat(4000);
    let sandbox = Sandbox::new()
        .file("in/a.csv", format!("\u{feff}id,stars,text\r\n{rows}"))
        .file("in/b.csv", "text;stars\nfox;\n");
    let options = "-w --csv-column text --group-by stars";
    let local_arguments = format!("{options} in");
    let command = format!("wordcount-hadoop {SMALL_SPLITS} {options} in out");
    hadoop.assert_local_result(&sandbox, &command, &local_arguments);

    let programs = format!("-mapper 'wc-map {options}' -reducer 'wc-reduce --grouped'");
    let hint = "-D mapreduce.input.fileinputformat.split.minsize=9223372036854775807";
    hadoop.assert_failure(&sandbox, &format!("run_streaming out {SMALL_SPLITS} {programs}"), hint);
    let command = format!("run_streaming out {SMALL_SPLITS} {hint} {programs}");
    hadoop.assert_local_result(&sandbox, &command, &local_arguments);
}

test_on_each_release!(
    submitter_spreads_each_group_over_the_reducers,
    top_applies_within_each_group_across_two_jobs,
    streaming_job_is_correct_with_one_or_two_key_fields,
    files_are_named_as_their_paths_were_given,
    streaming_job_names_files_by_uri_or_fails,
    each_csv_file_is_read_whole_by_one_task,
);
