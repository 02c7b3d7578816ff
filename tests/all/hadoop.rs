//! Real Apache Hadoop: the local runner, and HDFS with YARN.

use bstr::{BString, ByteSlice};

use crate::sandbox::{Run, Sandbox, records};

/// Defines one test per release for each of the listed functions.
macro_rules! test_on_each_release {
    ($($function:ident,)*) => {
        test_on_each_release!(on_3_5_0, V3_5_0: $($function)*);
        test_on_each_release!(on_2_10_2, V2_10_2: $($function)*);
    };
    ($module:ident, $release:ident: $($function:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = "needs Hadoop; run scripts/test"]
            fn $function() {
                super::$function(super::Release::$release);
            }
        )*}
    };
}

mod groups;
mod input;
mod submitter;
mod yarn;

/// Puts `hadoop` on PATH and defines shell functions. Each job reads the directory `in`.
///
/// - `run_java_job OUTPUT OPTION...` runs Java's WordCount.
/// - `run_streaming OUTPUT OPTION...` runs a Streaming job.
/// - `run_default_job OUTPUT OPTION...` does so with wc-map and wc-reduce and no options for them.
/// - `assert_same_parts EXPECTED ACTUAL` compares the part files of two jobs.
pub const SHELL_SETUP: &str = r#"
    set -e
    export HADOOP_HOME=$ROOT/.cache/${release:-hadoop}
    [[ -x $HADOOP_HOME/bin/hadoop ]] || { echo 'run scripts/fetch-hadoop first' >&2; exit 1; }
    export PATH=$HADOOP_HOME/bin:$PATH JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -Dhadoop.tmp.dir=$TMPDIR -Djava.io.tmpdir=$TMPDIR"
    export HADOOP_CONF_DIR=$ROOT/tests/hadoop-home/local
    jars=$HADOOP_HOME/share/hadoop/tools/lib
    run_java_job() { hadoop jar $jars/hadoop-mapreduce-examples-*.jar wordcount "${@:2}" in "$1" 2>"$1.log"; }
    run_streaming() { hadoop jar $jars/hadoop-streaming-*.jar "${@:2}" -input in -output "$1" >&2; }
    run_default_job() { run_streaming "$@" -mapper wc-map -reducer wc-reduce; }
    assert_same_parts() { for part in "$1"/part-*; do test -s "$part"; cmp "$part" "$2/part-${part##*-}"; done; }
"#;

const COMBINE_FORMAT: &str = "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat";

/// Makes both input formats split a file every 50,000 bytes.
const SMALL_SPLITS: &str = "-D fs.local.block.size=50000 -D mapred.max.split.size=50000";

/// A release that `scripts/fetch-hadoop` installs.
#[derive(Clone, Copy)]
enum Release {
    V3_5_0,
    V2_10_2,
}

impl Release {
    fn run_script(self, sandbox: &Sandbox, script: &str) -> Run {
        let directory = match self {
            Release::V3_5_0 => "hadoop",
            Release::V2_10_2 => "hadoop-2.10.2",
        };
        sandbox.run(&format!("release={directory}\n{SHELL_SETUP}\n{script}"))
    }

    /// `command` must run a job whose output directory is `out`.
    #[track_caller]
    fn assert_failure(self, sandbox: &Sandbox, command: &str, cause: &str) {
        let job = self.run_script(sandbox, &format!("rm -rf out; {command}"));
        assert!(job.status != Some(0) && !sandbox.path("out/_SUCCESS").exists(), "{command}");
        job.assert_stderr_contains(&[cause]);
    }

    /// `command` must run a job whose output directory is `out`.
    #[track_caller]
    fn assert_counts(self, sandbox: &Sandbox, command: &str, expected: impl AsRef<[u8]>) {
        let job = self.run_script(sandbox, &format!("rm -rf out; {command}; cat out/part-*"));
        assert_eq!(job.assert_success().stdout, records(expected).as_bstr(), "{command}");
    }

    /// Runs `command`, and checks that the part files in `out` together hold the records of
    /// `wordcount LOCAL_ARGUMENTS`. A single part file must also have the same order. Returns
    /// the log.
    #[track_caller]
    fn assert_local_result(
        self,
        sandbox: &Sandbox,
        command: &str,
        local_arguments: &str,
    ) -> BString {
        let script = format!(
            r#"rm -rf out; {command}; wordcount -q {local_arguments} > ../expected; test -s ../expected
               parts=(out/part-*)
               if ((${{#parts[@]}} == 1)); then cmp "$parts" ../expected
               else sort "${{parts[@]}}" | cmp - <(sort ../expected); fi"#
        );
        let job = self.run_script(sandbox, &script);
        job.assert_success();
        job.stderr
    }
}

/// Returns the values of a counter in the log, one per job.
fn parse_counter_values(log: &BString, counter_name: &str) -> Vec<u64> {
    let prefix = format!("{counter_name}=");
    let values = log.lines().filter_map(|line| line.trim().strip_prefix(prefix.as_bytes()));
    values.map(|value| value.to_str().unwrap().parse().unwrap()).collect()
}

/// Returns the last value of a counter in the log.
#[track_caller]
fn get_counter(log: &BString, counter_name: &str) -> u64 {
    let value = parse_counter_values(log, counter_name).pop();
    value.unwrap_or_else(|| panic!("no {counter_name} in {log}"))
}

const CORPUS_WORD_COUNT: u64 = 120_011;

/// Writes [`CORPUS_WORD_COUNT`] words to `in`, in each file format on which Java's WordCount and
/// wc-map agree.
fn create_corpus() -> Sandbox {
    let text: String = (0..60_000usize)
        .map(|index| format!("w{} The{}", index * index % 4999, [" ", "\n", "\t"][index % 3]))
        .collect();
    let sandbox = Sandbox::new()
        .file("in/plain", text)
        .file("in/windows", "\u{feff}The café\r\nold\rmac")
        .file("in/control", "a\0b a\x01 a a\x0bb\x0c北京\u{a0}")
        .file("in/empty", "")
        .file("in/_hidden", "skipped");
    sandbox.run("echo gzip | gzip > in/a.gz; echo bzip2 | bzip2 > in/b.bz2").assert_stdout("");
    sandbox
}

fn default_job_matches_java_byte_for_byte(hadoop: Release) {
    let script = "run_java_job java; run_default_job out; assert_same_parts java out
                  wordcount -q in | cmp - out/part-00000; ls out";
    let job = hadoop.run_script(&create_corpus(), script);
    assert_eq!(job.assert_success().stdout, "_SUCCESS\npart-00000\n");
    assert!(
        get_counter(&job.stderr, "Map output records") < 10,
        "the mapper did not batch its output"
    );
    assert_eq!(get_counter(&job.stderr, "Words read by mappers"), CORPUS_WORD_COUNT);
    assert_eq!(get_counter(&job.stderr, "Words seen by reducers"), CORPUS_WORD_COUNT);
    assert_eq!(
        get_counter(&job.stderr, "Distinct words"),
        get_counter(&job.stderr, "Reduce output records")
    );
}

/// A merge threshold so low that the combiner also runs in the reduce task.
const REDUCE_SIDE_COMBINING: &str = "-D mapreduce.reduce.shuffle.merge.percent=0.000002 \
    -D mapreduce.reduce.shuffle.memory.limit.percent=0.0000019";

fn result_is_independent_of_splits_reducers_and_combiners(hadoop: Release) {
    let sandbox = create_corpus();
    for reducer_count in [1, 3] {
        let properties =
            format!("-D fs.local.block.size=150000 -D mapreduce.job.reduces={reducer_count}");
        let java_script = format!("rm -rf java; run_java_job java {properties}");
        hadoop.run_script(&sandbox, &java_script).assert_success();
        for options in [
            "-mapper wc-map",
            "-combiner wc-reduce -mapper wc-map",
            &format!("{REDUCE_SIDE_COMBINING} -combiner wc-reduce -mapper wc-map"),
            "-combiner wc-reduce -mapper 'wc-map --no-combine'",
        ] {
            let script = format!(
                "rm -rf out; run_streaming out {properties} {options} -reducer wc-reduce
                 assert_same_parts java out"
            );
            let job = hadoop.run_script(&sandbox, &script);
            job.assert_success().assert_stderr_contains(&["number of splits:9"]);
            assert_eq!(get_counter(&job.stderr, "Words seen by reducers"), CORPUS_WORD_COUNT);
            let map_records = get_counter(&job.stderr, "Map output records");
            let combine_records = get_counter(&job.stderr, "Combine output records");
            if options.contains("--no-combine") {
                assert!(map_records == CORPUS_WORD_COUNT && combine_records > 2500);
            } else {
                assert!(map_records < 25, "{options}");
                assert!(
                    combine_records < 25 || options.contains(REDUCE_SIDE_COMBINING),
                    "{options}"
                );
                assert_eq!(combine_records > 0, options.contains("-combiner"));
            }
        }
    }
}

fn other_reducers_receive_uncombined_records(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", "a a");
    for options in [
        "-reducer NONE",
        "-reducer cat",
        "-reducer org.apache.hadoop.mapred.lib.IdentityReducer",
        "-combiner cat -reducer wc-reduce",
    ] {
        let script = format!("rm -rf out; run_streaming out -mapper wc-map {options}");
        let job = hadoop.run_script(&sandbox, &script);
        assert_eq!(get_counter(&job.assert_success().stderr, "Map output records"), 2, "{options}");
    }
}

fn custom_partitioner_or_comparator_disables_batching(hadoop: Release) {
    let sandbox = Sandbox::new().file("in/f", "a b a c");
    for options in [
        "-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
        "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    ] {
        let command = format!("run_default_job out -D mapreduce.job.reduces=2 {options}");
        let log = hadoop.assert_local_result(&sandbox, &command, "in");
        assert_eq!(get_counter(&log, "Map output records"), 3, "{options}");
    }
}

fn combiner_that_drops_counts_fails(hadoop: Release) {
    let command = "run_default_job out -combiner 'wc-reduce --top 1'";
    hadoop.assert_failure(&Sandbox::new().file("in/f", "a b"), command, "in a combiner");
}

test_on_each_release!(
    default_job_matches_java_byte_for_byte,
    result_is_independent_of_splits_reducers_and_combiners,
    other_reducers_receive_uncombined_records,
    custom_partitioner_or_comparator_disables_batching,
    combiner_that_drops_counts_fails,
);
