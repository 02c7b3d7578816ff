//! Grouped records in a task.

use bstr::ByteSlice;

use super::{COMBINE_FORMAT, WITH_COMBINER, count_fields_in_longest_line, run_mapper, run_task};
use crate::sandbox::{Run, records};

const GROUPED_JOB: &str = "stream_map_streamprocessor=wc-map+--json-field+t+--group-by%3Dg \
    stream_reduce_streamprocessor=wc-reduce+--grouped";

const TWO_KEY_FIELDS: &str = "stream_num_map_output_key_fields=2";

fn run_grouped_mapper(variables: &str) -> Run {
    let input = r#"{"t":"1 1 2"}\n{"t":"1","g":5}\n"#;
    run_task(input, &format!("{GROUPED_JOB} {variables}"), "wc-map --json-field t --group-by g")
}

#[test]
fn grouped_records_are_combined_and_batched() {
    for variables in ["", TWO_KEY_FIELDS, &format!("{TWO_KEY_FIELDS} {WITH_COMBINER}+--grouped")] {
        let mapper = run_grouped_mapper(variables);
        assert_eq!(count_fields_in_longest_line(&mapper), 9, "{variables}");
        let reducer = run_task(
            &mapper.stdout.to_str_lossy().repeat(2),
            &format!("{GROUPED_JOB} {variables} mapreduce_task_ismap=false"),
            "wc-reduce --grouped",
        );
        assert_eq!(reducer.assert_success().stdout, records("\t1 4; \t2 2; 5\t1 2"));
    }
}

#[test]
fn grouped_records_are_not_batched_unless_every_phase_is_grouped() {
    for variables in [
        "stream_reduce_streamprocessor=wc-reduce",
        WITH_COMBINER,
        // The limit hides --group-by, so the reducer cannot know the layout.
        "stream_jobconf_truncate_limit=60 stream_reduce_streamprocessor=wc-reduce \
         stream_map_streamprocessor=wc-map+--json-field+t+--memory+1000000000+--threads+1000+--gr",
    ] {
        let mapper = run_grouped_mapper(variables);
        assert_eq!(mapper.assert_success().stdout, records("\t1 2; \t2 1; 5\t1 1"), "{variables}");
    }
}

#[test]
fn grouped_records_are_not_combined_if_the_key_includes_the_count() {
    let mapper = run_grouped_mapper("stream_num_map_output_key_fields=3");
    assert_eq!(mapper.assert_success().stdout, records("\t1 1; \t1 1; \t2 1; 5\t1 1"));
}

#[test]
fn file_group_is_the_given_path_or_else_the_uri() {
    let file = r"mapreduce_map_input_file='hdfs://nn/user/me/in/a\b'";
    let prefixes = "mapreduce_job_working_dir=hdfs://nn/user/me \
                    wordcount_input_prefix_0='other;' wordcount_input_prefix_1='%2E%2Fin;'";
    run_mapper("x x", file, "--group-by-file")
        .assert_warning("hdfs://nn/user/me/in/a\\\\b\tx 2", &[]);
    run_mapper("x x", &format!("{file} {prefixes}"), "--group-by-file")
        .assert_warning("./in/a\\\\b\tx 2", &[]);
}

#[test]
fn task_that_cannot_identify_its_file_fails() {
    let long_uri = format!("mapreduce_map_input_file=file:/{}", "a".repeat(94));
    for (variables, cause) in [
        (String::new(), "one input file"),
        (format!("mapreduce_map_input_file=file:/a {COMBINE_FORMAT}"), "TextInputFormat"),
        ("mapreduce_map_input_file=file:/a mapreduce_task_ismap=false".into(), "map task"),
        ("mapreduce_map_input_file='file:/caf??'".into(), "UTF-8 locale"),
        (format!("{long_uri} stream_jobconf_truncate_limit=100"), "truncate.limit"),
        ("mapreduce_map_input_file=file:/a wordcount_input_prefix_0=i".into(), "truncate.limit"),
    ] {
        run_mapper("x", &variables, "--group-by-file").assert_failure(&["--group-by-file", cause]);
    }
}
