//! The programs in a simulated task: Hadoop's variables are set by the test. `hadoop.rs` checks
//! the same behaviour in real jobs.

mod groups;
mod mapper_input;

use bstr::ByteSlice;

use crate::sandbox::{Run, records, run};

const MAP_TASK: &str = "export mapreduce_task_attempt_id=attempt_1_m_0 mapreduce_task_ismap=true \
    mapreduce_job_reduces=1 stream_map_streamprocessor=wc-map \
    stream_reduce_streamprocessor=.%2Fwc-reduce+--top+3 \
    mapred_input_format_class=org.apache.hadoop.mapred.TextInputFormat;";

const COMBINE_FORMAT: &str =
    "mapred_input_format_class=org.apache.hadoop.mapred.lib.CombineTextInputFormat";

const WITH_COMBINER: &str = "stream_combine_streamprocessor=wc-reduce";

/// Runs `command` in a map task. `input` is a `printf` format, and `variables` are arguments
/// of `env`.
fn run_task(input: &str, variables: &str, command: &str) -> Run {
    run(&format!("{MAP_TASK} printf '{input}' | env {variables} {command}"))
}

/// Runs wc-map with a custom partitioner, which disables batching.
fn run_mapper(input: &str, variables: &str, options: &str) -> Run {
    run_task(input, variables, &format!("mapred_partitioner_class=Custom wc-map {options}"))
}

#[track_caller]
fn count_fields_in_longest_line(output: &Run) -> usize {
    let lines = output.assert_success().stdout.lines();
    lines.map(|line| line.split_str("\t").count()).max().unwrap()
}

#[test]
fn mapper_combines_only_if_the_result_is_unchanged() {
    for variables in ["", &format!("{WITH_COMBINER} mapred_combiner_class=PipeCombiner")] {
        run_mapper("a a", variables, "")
            .assert_warning("a 2", &["reporter:counter:WordCount,Words read by mappers,2\n"]);
    }
    run_mapper("a a", "", "--no-combine").assert_warning("a 1; a 1", &[]);
    for variables in [
        "mapreduce_job_reduces=0",
        "stream_reduce_streamprocessor=uniq+-c",
        "stream_reduce_streamprocessor=my-wc-reduce",
        "-u stream_reduce_streamprocessor",
        "stream_map_streamprocessor=wrapper.sh",
        "stream_combine_streamprocessor=uniq",
        "mapred_combiner_class=Custom",
        "stream_num_map_output_key_fields=2",
        "stream_map_output_field_separator=,",
    ] {
        run_mapper("a a", variables, "").assert_warning("a 1; a 1", &[]);
    }
}

fn run_reducer_on_batch(variables: &str) -> Run {
    run_task(r"a\t1\tb\t2\na\t3\n", variables, "mapreduce_task_ismap=false wc-reduce")
}

#[test]
fn records_are_batched_with_the_default_shuffle() {
    for variables in [
        "",
        WITH_COMBINER,
        "mapred_partitioner_class=org.apache.hadoop.mapred.lib.HashPartitioner",
        "stream_map_streamprocessor=.%2Fwc-map-run-x1+-l",
    ] {
        let mapper = run_task("a b", variables, "wc-map");
        assert_eq!(count_fields_in_longest_line(&mapper), 4, "{variables}");
        assert_eq!(run_reducer_on_batch(variables).assert_success().stdout, records("a 4; b 2"));
    }
    let combiner = run_task(r"a\t1\tb\t2\nc\t3\n", WITH_COMBINER, "wc-reduce");
    assert_eq!(count_fields_in_longest_line(&combiner), 6);
}

#[test]
fn records_are_not_batched_with_a_custom_shuffle() {
    for variables in [
        "stream_map_streamprocessor=wc-map+--no-combine",
        "stream_map_streamprocessor=wc-map.sh",
        "stream_reduce_streamprocessor=cat",
        "mapreduce_job_reduces=0",
        "mapred_partitioner_class=Custom",
        "mapreduce_job_output_key_comparator_class=Custom",
        "mapreduce_job_output_group_comparator_class=Custom",
        "stream_num_map_output_key_fields=2",
        "stream_reduce_input=typedbytes",
        "stream_combine_streamprocessor=wc-reduce stream_reduce_output_field_separator=,",
    ] {
        let mapper = run_task("a b", variables, "wc-map --combine");
        assert_eq!(count_fields_in_longest_line(&mapper), 2, "{variables}");
        run_reducer_on_batch(variables).assert_failure(&["count"]);
    }
}

#[test]
fn batches_are_accepted_only_from_the_shuffle() {
    // As the mapper of a second job, wc-reduce reads stored results.
    let as_mapper = "stream_map_streamprocessor=wc-reduce";
    assert_eq!(count_fields_in_longest_line(&run_task(r"a\t1\nb\t2\n", as_mapper, "wc-reduce")), 4);
    run_task(r"a\t1\tb\t2\n", as_mapper, "wc-reduce").assert_failure(&["count"]);
    run(r"printf 'a\t1\tb\t2\n' | wc-reduce").assert_failure(&["count"]);
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn batching_for_ten_thousand_reducers_stays_within_the_memory_limit() {
    let script = "export mapreduce_job_reduces=10000; seq 5000000 > text
        /usr/bin/time -f %M -o peak wc-map --memory 16M < text > batches
        mapreduce_task_ismap=false wc-reduce < batches | cmp - <(sort text | sed 's/$/\t1/')
        (($(wc -l < batches) < 100000)) && cat peak";
    let output = run(&format!("set -e; {MAP_TASK} {script}"));
    let peak_kib: u32 = output.assert_success().stdout.trim().to_str().unwrap().parse().unwrap();
    assert!(peak_kib <= (16 + 32) << 10, "{peak_kib} KiB");
}

#[test]
fn reducer_accepts_keys_that_resemble_file_signatures() {
    for key in [r"\x1f\x8b\x08\0", r"\xff\xfea\0", r"SEQ\x06"] {
        let script = format!(
            r"{MAP_TASK} printf '{key}\t1\ta\t2\n' | mapreduce_task_ismap=false wc-reduce 2>/dev/null |
              cmp - <(printf '{key}\t1\na\t2\n' | sort)"
        );
        run(&script).assert_stdout("");
    }
}

#[test]
fn warnings_are_reported_as_counters() {
    let mapper = run_mapper(r"a\xe9 a\xc2\xa0b", "", "");
    mapper.assert_success().assert_stderr_contains(&["(see --encoding),1\n", "(see --words),1\n"]);
    assert!(mapper.stderr.lines().all(|line| line.starts_with(b"reporter:counter:")));
}

#[test]
fn combiner_rejects_options_that_drop_counts() {
    for option in ["--top 3", "--by-count", "--min-count 2", "--chart", "--csv"] {
        for is_map in [true, false] {
            let encoded_option = option.replace(' ', "+");
            let variables =
                format!("mapreduce_task_ismap={is_map} {WITH_COMBINER}+{encoded_option}");
            run_task("", &variables, &format!("wc-reduce {option}"))
                .assert_usage_error(&["combiner"]);
        }
    }
    let variables = format!("mapreduce_task_ismap=false {WITH_COMBINER}");
    let reducer = run_task(r"a\t2\nb\t1\n", &variables, "wc-reduce --top 1");
    assert_eq!(reducer.assert_success().stdout, records("a 2"));
    reducer.assert_stderr_contains(&["Words seen by reducers,3\n", "Distinct words,2\n"]);
}

#[test]
fn heartbeat_is_sent_while_the_task_is_busy() {
    // The input continues until there have been ten status reports.
    let input = r"until (($(grep -c ^reporter:status: log) >= 10)); do seq -f $'%g\t1' 99999; done";
    for program in ["wc-map", "wc-reduce"] {
        let command = format!("mapreduce_task_timeout=500 {program}");
        run(&format!("{MAP_TASK} : > log; {input} | {command} >/dev/null 2>> log"))
            .assert_stdout("");
    }
}

#[test]
fn heartbeat_stops_while_the_task_waits_for_input() {
    // The sleep lasts 30 heartbeat intervals. Startup and exit use the CPU, and may be reported.
    let script = "export mapreduce_task_timeout=500
        sleep 1.5 | wc-map 2> map.log & sleep 1.5 | wc-reduce 2> reduce.log && wait $! &&
        (($(grep -c :status: map.log) < 10 && $(grep -c :status: reduce.log) < 10))";
    run(&format!("{MAP_TASK} {script}")).assert_stdout("");
}

#[test]
fn arguments_may_be_url_encoded() {
    run(r#"echo "a'b\"c，d" | wc-map --url-encoded -d %27%22%EF%BC%8C"#)
        .assert_counts("a 1; b 1; c 1; d 1");
    run("echo a%27b | wc-map -d %27").assert_counts("a 1; b 1");
}
