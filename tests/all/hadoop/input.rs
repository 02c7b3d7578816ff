//! The input that Hadoop sends to the mapper.

use bstr::ByteSlice;

use super::{COMBINE_FORMAT, Release, SMALL_SPLITS, get_counter};
use crate::sandbox::Sandbox;

fn offsets_are_removed_and_invalid_bytes_are_preserved(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", b"7\ta\n\nb\xe9 a\n").file("in/g", "7");
    for options in [
        COMBINE_FORMAT,
        "-inputformat org.apache.hadoop.mapred.lib.NLineInputFormat",
        "-inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat",
        "-D stream.map.input.ignoreKey=false",
    ] {
        let script = format!("rm -rf out; run_default_job out {options}; cat out/part-*");
        let job = hadoop.run_script(&sandbox, &script);
        assert_eq!(job.assert_success().stdout, b"7\t2\na\t2\nb\xe9\t1\n".as_bstr(), "{options}");
        job.assert_stderr_contains(&["(see --encoding)=1"]);
    }
}

fn ambiguous_offsets_give_correct_counts_or_fail(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", "year\tevent\n2024\tflood\n");
    let expected = "2024 1; event 1; flood 1; year 1";
    for (property, hint) in [
        ("-D 'textinputformat.record.delimiter=###'", "-D stream.map.input.ignoreKey=true"),
        ("-D stream.jobconf.truncate.limit=0", "-D stream.jobconf.truncate.limit=65536"),
    ] {
        hadoop.assert_counts(&sandbox, &format!("wordcount-hadoop {property} in out"), expected);
        let command = format!("run_default_job out {property}");
        hadoop.assert_counts(&sandbox, &command, expected);
        hadoop.assert_failure(&sandbox, &format!("{command} {COMBINE_FORMAT}"), hint);
        hadoop.assert_counts(&sandbox, &format!("{command} {hint} {COMBINE_FORMAT}"), expected);
    }
}

fn non_text_serialization_fails(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", "a");
    for options in ["-io keyonlytext", "-D stream.map.input=typedbytes"] {
        let command = format!("run_default_job out {options}");
        hadoop.assert_failure(&sandbox, &command, "wc-map reads lines of text");
    }
}

fn undecodable_files_fail(hadoop: Release) {
    // In any file order, the invalid file `in/m` is likely to follow a valid one.
    let sandbox = Sandbox::new().file("in/a", "fine").file("in/y", "fine").file("in/z", "fine");
    let create_sequence_file = "run_streaming seq -D stream.map.input.ignoreKey=false \
        -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat -mapper cat -reducer NONE
        cp seq/part-00000 in/m";
    for (create_file, cause) in [
        ("echo hi | iconv -t UTF-16 > in/m", "corrupts UTF-16"),
        ("echo hi | gzip > in/m.gzip", "gzip named *.gz"),
        ("echo hi | xz > in/m.xz", "xz -dc"),
        (create_sequence_file, "SequenceFile"),
    ] {
        let command = format!("rm -f in/m*; {create_file}; run_default_job out");
        hadoop.assert_failure(&sandbox, &command, cause);
        hadoop.assert_failure(&sandbox, "wordcount-hadoop in out", cause);
    }
    let read_sequence_files = "rm -r in; mv seq in; run_default_job out \
        -D stream.map.input.ignoreKey=true -inputformat SequenceFileAsTextInputFormat";
    hadoop.assert_counts(&sandbox, read_sequence_files, "fine 3");
}

fn uppercase_extension_is_decompressed_or_fails(hadoop: Release) {
    let command = "mkdir in; echo hi | gzip > in/m.GZ; wordcount-hadoop in out";
    match hadoop {
        Release::V3_5_0 => hadoop.assert_counts(&Sandbox::new(), command, "hi 1"),
        Release::V2_10_2 => hadoop.assert_failure(&Sandbox::new(), command, "gzip named *.gz"),
    }
}

fn signature_is_ignored_inside_a_file_or_with_the_text_option(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", b"to be\n\xff\xfe junk\nor not\n");
    for command in ["run_default_job out", "wordcount-hadoop in out"] {
        hadoop.assert_counts(&sandbox, command, b"be 1; junk 1; not 1; or 1; to 1; \xff\xfe 1");
    }
    let sandbox = Sandbox::new().file("in/f", b"\xff\xfea\0");
    hadoop.assert_failure(&sandbox, "run_default_job out", "in/f: stdin: Hadoop's line reader");
    hadoop.assert_counts(&sandbox, "wordcount-hadoop --text in out", b"\xff\xfea\0 1");
}

fn format_detection_is_independent_of_file_order(hadoop: Release) {
    let sandbox = Sandbox::new()
        .file("a.txt", "see\n%PDF-1.4\n1 0 obj\n\0\n")
        .file("b.rtf", r"{\rtf1\ansi red}");
    for inputs in ["a.txt b.rtf", "b.rtf a.txt"] {
        hadoop.assert_failure(&sandbox, &format!("wordcount-hadoop {inputs} out"), "RTF document");
    }
    let expected = "\0 1; %PDF-1.4 1; 0 1; 1 1; obj 1; see 1";
    hadoop.assert_counts(&sandbox, "wordcount-hadoop a.txt out", expected);
}

fn document_units_match_a_local_run_or_fail(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/b", "red hen\r\n\r\nred").file("in/empty", "");
    sandbox.run("seq 30000 | cut -c 1-3 > in/a; seq 9 | gzip > in/c.gz").assert_stdout("");
    for (options, document_count) in [
        ("--once-per file", Some(4)),
        ("-w -n 2", None),
        ("--once-per line --only in/b", Some(30_012)),
    ] {
        let command = format!("wordcount-hadoop {SMALL_SPLITS} {options} in out");
        let log = hadoop.assert_local_result(&sandbox, &command, &format!("{options} in"));
        if let Some(expected) = document_count {
            assert_eq!(get_counter(&log, "Units of --once-per"), expected, "{options}");
        }
    }
    let format_command = |job_options: &str, mapper_options: &str| {
        format!(
            "run_streaming out {job_options} -mapper 'wc-map {mapper_options}' -reducer wc-reduce"
        )
    };
    let hint = "--within line";
    for job_options in [SMALL_SPLITS, COMBINE_FORMAT] {
        hadoop.assert_failure(&sandbox, &format_command(job_options, "-w -n 2"), hint);
    }
    let options = format!("-w -n 2 {hint}");
    let command = format_command(SMALL_SPLITS, &options);
    hadoop.assert_local_result(&sandbox, &command, &format!("{options} in"));
    hadoop.assert_failure(&sandbox, &format_command("", "--parquet-column text"), "Spark");
}

fn bzip2_split_bugs_are_avoided(hadoop: Release) {
    const LINE_COUNT: u64 = 100_000;
    let sandbox = Sandbox::new();
    // CR line terminators trigger HADOOP-18321, and splits within one block HADOOP-18400.
    let create_input = format!(r"mkdir in; seq {LINE_COUNT} | tr '\n' '\r' | bzip2 -1 > in/f.bz2");
    sandbox.run(&create_input).assert_stdout("");
    let tiny_splits = "-D fs.local.block.size=15000 -D mapred.max.split.size=15000";

    let job = hadoop.run_script(&sandbox, &format!("run_default_job out {tiny_splits}"));
    let word_count = get_counter(&job.assert_success().stderr, "Words read by mappers");
    let command = format!("wordcount-hadoop {tiny_splits} in out");
    let submitter_log = hadoop.assert_local_result(&sandbox, &command, "in");
    let is_split = !submitter_log.contains_str("number of splits:1\n");
    match hadoop {
        Release::V3_5_0 => assert!(word_count == LINE_COUNT && is_split, "{word_count} words"),
        Release::V2_10_2 => {
            assert!(word_count > LINE_COUNT && !is_split, "{word_count} words");
            let workaround = "-D mapreduce.input.fileinputformat.split.minsize=9223372036854775807";
            let command = format!("run_default_job out {tiny_splits} {workaround}");
            hadoop.assert_local_result(&sandbox, &command, "in");
        }
    }
}

test_on_each_release!(
    offsets_are_removed_and_invalid_bytes_are_preserved,
    ambiguous_offsets_give_correct_counts_or_fail,
    non_text_serialization_fails,
    undecodable_files_fail,
    uppercase_extension_is_decompressed_or_fails,
    signature_is_ignored_inside_a_file_or_with_the_text_option,
    format_detection_is_independent_of_file_order,
    document_units_match_a_local_run_or_fail,
    bzip2_split_bugs_are_avoided,
);
