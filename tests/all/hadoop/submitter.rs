//! `wordcount-hadoop` on the local runner.

use bstr::ByteSlice;

use super::{COMBINE_FORMAT, Release, get_counter, parse_counter_values};
use crate::sandbox::{Sandbox, records};

const JSON_RECORD: &str = "{\"text\": \"a\"}\n";

/// Gives a separate task to each file of the size of [`JSON_RECORD`].
const TASK_PER_FILE: &str = "-D mapreduce.input.fileinputformat.split.maxsize=14";

/// Selects a site configuration that logs no counters and always runs three reducers.
const RESTRICTED_SITE: &str = r#"mkdir -p ../site
    sed s/=INFO/=WARN/ "$HADOOP_HOME/etc/log4j.properties" > ../site/log4j.properties
    sed '1a <property><name>mapreduce.job.reduces</name><value>3</value><final>true</final></property>' \
        "$HADOOP_CONF_DIR/mapred-site.xml" > ../site/mapred-site.xml
    HADOOP_CONF_DIR=$PWD/../site"#;

fn result_matches_a_local_run_for_any_option(hadoop: Release) {
    let text = "It's \"one\",two;one|two? One!\n你好，世界。你好 ${user.name} 5% a+b\r\
                reporter:counter:a,b,1 $(x) The the\n";
    let sandbox = Sandbox::new()
        .file("my in/sub/a b", text)
        .file("my in/c", text)
        .file("my stop, list.txt", "\u{feff}THE\r\n");
    for (options, hadoop_options) in [
        (r#"-d "'.;,?| \"""#, ""),
        (r"-d '，。\x20%+${user.name}' --min-count 2", "--reducers 3"),
        (r#"-l -e "[\w']+" -n 2 --stop-words 'my stop, list.txt'"#, "-D mapreduce.job.name='a b'"),
        ("-wl --by-count", "--reducers 3"),
        ("-d '' --chart --top 2", ""),
        ("--csv", "--reducers 3"),
        ("-wl -s english --language fr --stop-words <(echo two) --stop-words <(echo one)", ""),
        ("-e one -e two -d , -d ';'", ""),
    ] {
        let command = format!("wordcount-hadoop {options} {hadoop_options} 'my in' out");
        hadoop.assert_local_result(&sandbox, &command, &format!("{options} 'my in'"));
        sandbox.run("ls").assert_stdout("my in\nmy stop, list.txt\nout\n");
    }
}

fn program_and_output_paths_may_have_special_characters(hadoop: Release) {
    let script = "cp -rL ../bin 'my #1, bin'; mkdir 'a,[b]'
        my*/wordcount-hadoop --top 1 --reducers 2 -D mapreduce.output.textoutputformat.separator=, in 'a,[b]/_top'
        cat a*/_top/part-*; ls . a*";
    let job = hadoop.run_script(&Sandbox::new().file("in/f", "b a b"), script);
    assert_eq!(job.assert_success().stdout, "b,2\n.:\na,[b]\nin\nmy #1, bin\n\na,[b]:\n_top\n");
}

fn small_files_share_a_task(hadoop: Release) {
    let script = "mkdir in; seq 2000 | split -a 4 -l 1 - in/; echo 1 | gzip > in/z.gz
                  wordcount-hadoop in/* out; wc-reduce --top 1 out";
    let job = hadoop.run_script(&Sandbox::new(), script);
    assert_eq!(job.assert_success().stdout, "1\t2\n");
    job.assert_stderr_contains(&["number of splits:1\n"]);
    assert_eq!(get_counter(&job.stderr, "Distinct words"), 2000);
}

fn first_job_keeps_the_top_words_of_each_reducer(hadoop: Release) {
    let script = "mkdir in; { seq 30000; echo 7; } > in/f
        wordcount-hadoop --top 2 --reducers 3 -D mapreduce.output.fileoutputformat.compress=true \
            -D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec in out
        zcat out/part-00000.gz";
    let job = hadoop.run_script(&Sandbox::new(), script);
    assert_eq!(job.assert_success().stdout, records("7 2; 1 1"));
    assert_eq!(get_counter(&job.stderr, "Words read by mappers"), 30_001);
    assert!(parse_counter_values(&job.stderr, "Distinct words").contains(&30_000));
    // The second job receives two words from each of three reducers.
    assert_eq!(get_counter(&job.stderr, "Distinct words"), 6);
}

fn both_jobs_of_a_full_top_k_batch_their_records(hadoop: Release) {
    let command = "mkdir in; { seq 30000; echo 7; } > in/f
                   wordcount-hadoop --by-count --reducers 3 in out";
    let log = hadoop.assert_local_result(&Sandbox::new(), command, "--by-count in");
    let record_counts = parse_counter_values(&log, "Map output records");
    assert!(record_counts.len() >= 2 && record_counts.iter().all(|&count| count <= 30));
    assert_eq!(get_counter(&log, "Words seen by reducers"), 30_001);
}

fn json_field_is_extracted(hadoop: Release) {
    let record = "{\"id\": 1, \"text\": \"red\\nred caf\\u00e9\"}\r\n";
    let sandbox = Sandbox::new().file("in/a.jsonl", format!("\u{feff}{record}{{}}\n{record}"));
    let command = "gzip -k in/a.jsonl; wordcount-hadoop -w --json-field text in out";
    hadoop.assert_counts(&sandbox, command, "café 4; red 8");
    hadoop.assert_failure(&sandbox, "wordcount-hadoop -w in out", "--json-field");
}

fn misspelled_field_fails_the_job(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/a", JSON_RECORD).file("in/b", JSON_RECORD);
    for command in [
        &format!("{RESTRICTED_SITE}; wordcount-hadoop {TASK_PER_FILE} --json-field txet in out"),
        "run_streaming out -mapper 'wc-map --json-field txet' -reducer wc-reduce",
    ] {
        hadoop.assert_failure(&sandbox, command, "no record has");
    }
}

fn each_task_needs_the_field_unless_the_text_option_is_given(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/a", JSON_RECORD).file("in/b", "{\"text\":null}\n");
    let command = format!("wordcount-hadoop {TASK_PER_FILE} --json-field text in out");
    hadoop.assert_counts(&sandbox, &command, "a 1");
    let sandbox = sandbox.file("in/c", "{\"body\": \"b\"}\n");
    hadoop.assert_counts(&sandbox, &format!("{command} -a"), "a 1");
    hadoop.assert_failure(&sandbox, &command, "-a continues");
}

fn job_with_no_words_has_an_empty_result(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", r#"{"text":"the of"}"#).file("run1/f", "kept\n");
    let script =
        "wordcount-hadoop -s en --json-field text in 'run[1]'; ls 'run[1]'; cat run*/[fp]*";
    let job = hadoop.run_script(&sandbox, script);
    assert_eq!(job.assert_success().stdout, "_SUCCESS\npart-00000\nkept\n");
}

fn omitting_the_output_argument_deletes_no_input(hadoop: Release) {
    let sandbox =
        Sandbox::new().file("data/2024-1/f", JSON_RECORD).file("data/2025-1/f", JSON_RECORD);
    let job =
        hadoop.run_script(&sandbox, "wordcount-hadoop --json-field txet 'data/2024*' 'data/2025*'");
    assert_eq!(job.status, Some(1));
    job.assert_stderr_contains(&["no record has"]);
    sandbox.run("cat data/202[45]-1/f").assert_stdout(JSON_RECORD.repeat(2));
}

fn output_path_is_not_a_glob(hadoop: Release) {
    // As a glob, the output path would match `1axy`.
    let sandbox = Sandbox::new()
        .file("in/f", "b a b")
        .file("1axy/part-00000", "")
        .file("1axy/part-00001", "");
    let command = r"wordcount-hadoop --top 1 --reducers 2 in '[1]{a,b}?*\y'";
    let first_run = hadoop.run_script(&sandbox, &format!("{command}; cat */part-*; ls"));
    assert_eq!(first_run.assert_success().stdout, "b\t2\n1axy\n[1]{a,b}?*\\y\nin\n");
    let second_run = hadoop.run_script(&sandbox, &format!("rm -r 1axy; {command}"));
    assert_eq!(second_run.status, Some(1));
    second_run.assert_stderr_contains(&["the output directory exists"]);
}

fn top_k_fails_if_the_site_forces_several_reducers(hadoop: Release) {
    let sandbox = Sandbox::new();
    let script =
        format!("{RESTRICTED_SITE}; mkdir in; seq 30 > in/f; wordcount-hadoop --top 2 in ranked");
    let job = hadoop.run_script(&sandbox, &script);
    assert_eq!(job.status, Some(1));
    job.assert_stderr_contains(&[
        "ranked: the result is invalid",
        "forces 3 reducers",
        "wc-reduce",
    ]);
    let script = format!("{RESTRICTED_SITE}; wordcount-hadoop in out; wc-reduce --top 2 out");
    assert_eq!(hadoop.run_script(&sandbox, &script).assert_success().stdout, records("1 1; 10 1"));
}

fn deprecated_property_name_overrides_a_default(hadoop: Release) {
    let script = "mkdir in; seq 100000 120000 > in/f
                  wordcount-hadoop -D mapred.max.split.size=50000 in out";
    let job = hadoop.run_script(&Sandbox::new(), script);
    job.assert_success().assert_stderr_contains(&["number of splits:2\n"]);
}

fn missing_input_is_not_reported_as_an_architecture_mismatch(hadoop: Release) {
    let job = hadoop.run_script(&Sandbox::new(), "wordcount-hadoop missing out");
    assert_eq!(job.status, Some(1));
    job.assert_stderr_contains(&["Input path does not exist", "hadoop could not start the job"]);
    assert!(!job.stderr.contains_str("architecture"), "{}", job.stderr);
}

fn mapper_may_read_dev_stdin(hadoop: Release) {
    let command = format!(
        "run_streaming out {COMBINE_FORMAT} -mapper 'wc-map /dev/stdin' -reducer wc-reduce"
    );
    hadoop.assert_counts(&Sandbox::new().file("in/f", "b a\nb\n"), &command, "a 1; b 2");
}

fn working_directory_does_not_shadow_distributed_files(hadoop: Release) {
    let sandbox =
        Sandbox::new().file("in/f", "a b").file("stop-words.txt", "a").file("other.txt", "b");
    let command = "ln -s /bin/cat wc-map; ln -s missing wc-reduce
                   wordcount-hadoop --stop-words other.txt in out";
    hadoop.assert_counts(&sandbox, command, "a 1");
}

fn architecture_mismatch_is_reported(hadoop: Release) {
    // Byte 18 is the ELF header's `e_machine`. No emulator runs a little-endian s390 binary.
    let command = r"cp -rL ../bin other; for program in other/wc-*; do
            printf '\x16' | dd of=$program bs=1 seek=18 conv=notrunc status=none
        done; wordcount-hadoop --binaries other in out";
    hadoop.assert_failure(&Sandbox::new().file("in/f", "a"), command, "architecture is not s390x");
}

fn streaming_jar_is_found_from_a_wrapper_script(hadoop: Release) {
    let command = r#"mkdir -p usr/bin usr/lib/hadoop-mapreduce; cp $jars/hadoop-streaming-* usr/lib/hadoop-mapreduce
        printf '#!/bin/sh\nexec "%s/bin/hadoop" "$@"\n' "$HADOOP_HOME" > usr/bin/hadoop; chmod +x usr/bin/hadoop
        PATH=$PWD/usr/bin:$PATH env -u HADOOP_HOME wordcount-hadoop in out"#;
    hadoop.assert_counts(&Sandbox::new().file("in/f", "a"), command, "a 1");
}

test_on_each_release!(
    result_matches_a_local_run_for_any_option,
    program_and_output_paths_may_have_special_characters,
    small_files_share_a_task,
    first_job_keeps_the_top_words_of_each_reducer,
    both_jobs_of_a_full_top_k_batch_their_records,
    json_field_is_extracted,
    misspelled_field_fails_the_job,
    each_task_needs_the_field_unless_the_text_option_is_given,
    job_with_no_words_has_an_empty_result,
    omitting_the_output_argument_deletes_no_input,
    output_path_is_not_a_glob,
    top_k_fails_if_the_site_forces_several_reducers,
    deprecated_property_name_overrides_a_default,
    missing_input_is_not_reported_as_an_architecture_mismatch,
    mapper_may_read_dev_stdin,
    working_directory_does_not_shadow_distributed_files,
    architecture_mismatch_is_reported,
    streaming_jar_is_found_from_a_wrapper_script,
);
