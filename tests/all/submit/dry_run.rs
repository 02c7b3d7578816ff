//! The commands that `wordcount-hadoop --dry-run` prints.

use bstr::ByteSlice;

use crate::sandbox::Sandbox;

/// Returns the printed commands, without the run id.
pub fn run_dry(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let output = sandbox.run(&format!(
        "unset ${{!HADOOP*}}; wordcount-hadoop -q --dry-run --streaming-jar hadoop-streaming-3.4.2.jar \
         {arguments} | sed -E 's/-run-[[:alnum:]]+//g'"
    ));
    output.assert_success().stdout.lines().map(|line| line.to_str_lossy().into()).collect()
}

#[track_caller]
pub fn assert_contains_all(command: &str, substrings: &[&str]) {
    for substring in substrings {
        assert!(command.contains(substring), "no {substring:?} in {command}");
    }
}

#[test]
fn dry_run_needs_no_hadoop() {
    let commands = run_dry(&Sandbox::new(), "--reducers 4 -D 'a=b c' in -ld, -- -more out");
    assert_eq!(commands.len(), 1);
    assert_contains_all(
        &commands[0],
        &[
            "hadoop jar hadoop-streaming-3.4.2.jar ",
            " -D 'a=b c' ",
            "mapreduce.job.reduces=4",
            " -input in -input ./-more -output out ",
            "'./wc-map --url-encoded --delimiters=%2C --lowercase --quiet'",
            "-reducer './wc-reduce --quiet'",
        ],
    );
}

#[test]
fn segmentation_options_are_forwarded_to_the_mapper() {
    let commands = run_dry(&Sandbox::new(), "-w --keep-hyphens --language uz in out");
    assert_contains_all(&commands[0], &["./wc-map --words --keep-hyphens --language=uz"]);
}

#[test]
fn each_flag_is_forwarded_to_the_programs_that_accept_it() {
    let sandbox = Sandbox::new().file("a.txt", "a").file("b", "b");
    let arguments = "--stop-words a.txt --stop-words b --encoding gbk -a -j2 --memory 1G \
                     --min-count 2 --no-combine --combine -d '' in out";
    assert_contains_all(
        &run_dry(&sandbox, arguments)[0],
        &[
            "/a.txt#stop-words-2.txt,file://",
            "--delimiters= --stop-words=stop-words-2.txt --stop-words=stop-words-3 ",
            "--encoding=gbk --text --combine --memory=1G --threads=2 --quiet' ",
            "'./wc-reduce --min-count=2 --memory=1G --threads=2 --quiet'",
        ],
    );
}

#[test]
fn global_result_with_several_reducers_takes_two_jobs() {
    for (flag, partial_top) in [
        ("--top=3", " --top=3"),
        ("--chart", " --top=20"),
        ("--top=7 --chart", " --top=7"),
        ("--by-count", ""),
        ("--csv", ""),
    ] {
        let arguments = format!(
            "{flag} --min-count 2 -D mapred.reduce.tasks=5 -D textinputformat.record.delimiter=x in a/out"
        );
        let [first_job, second_job, cleanup] = &run_dry(&Sandbox::new(), &arguments)[..] else {
            panic!("{flag}: expected three commands")
        };
        let first_reducer = format!("-reducer './wc-reduce --min-count=2{partial_top} --quiet'");
        assert_contains_all(
            first_job,
            &["reduces=5", "delimiter=x", "-output a/wordcount-sums ", &first_reducer],
        );
        let second_paths = "-input a/wordcount-sums -output a/out -mapper './wc-reduce --quiet'";
        assert_contains_all(second_job, &["reduces=1", second_paths]);
        assert_contains_all(second_job, &flag.split(' ').collect::<Vec<_>>());
        assert!(!second_job.contains("delimiter") && !first_job.contains("keyonlytext"));
        let writes_tsv = !flag.contains("--chart") && flag != "--csv";
        assert_eq!(second_job.contains("keyonlytext"), !writes_tsv);
        assert_eq!(cleanup, "hadoop fs -rm -r -f -skipTrash a/wordcount-sums");
        assert_eq!(run_dry(&Sandbox::new(), &format!("{flag} in out")).len(), 1);
    }
}

#[test]
fn grouped_jobs_are_keyed_by_group_and_word() {
    let arguments = "--json-field t --group-by g --top 2 --reducers 3 in out";
    let commands = run_dry(&Sandbox::new(), arguments);
    let common_arguments =
        ["stream.num.map.output.key.fields=2", "-reducer './wc-reduce --top=2 --grouped --quiet'"];
    assert_contains_all(&commands[0], &common_arguments);
    assert_contains_all(&commands[0], &["--group-by=g", "CombineTextInputFormat"]);
    assert_contains_all(&commands[1], &common_arguments);
    assert_contains_all(&commands[1], &["-mapper './wc-reduce --grouped --quiet'"]);
}

#[test]
fn streaming_jar_is_found_in_each_distribution_layout() {
    for (bin_directory, jar) in [
        ("opt/bin", "opt/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar"),
        ("usr/bin", "usr/lib/hadoop-mapreduce/hadoop-streaming.jar"),
        ("usr/bin", "usr/lib/hadoop/hadoop-streaming-3.3.6-amzn-1.jar"),
        ("usr/lib/hadoop/bin", "usr/lib/hadoop-mapreduce/hadoop-streaming-3.3.6.jar"),
    ] {
        let sources_jar = jar.replace(".jar", "9-sources.jar");
        let sandbox = Sandbox::new().file(jar, "jar\n").file(&sources_jar, "sources\n");
        let script = format!(
            r#"unset ${{!HADOOP*}}; install -D /dev/null {bin_directory}/hadoop
               eval "set -- $(PATH=$PWD/{bin_directory}:$PATH wordcount-hadoop -q --dry-run in out)"
               cat "$3""#
        );
        sandbox.run(&script).assert_stdout("jar\n");
    }
}
