//! HDFS and YARN, whose tasks can be killed, timed out and retried.

use super::{Release, get_counter};
use crate::sandbox::{Run, Sandbox};

/// Runs `cluster_script` with a cluster whose nodes have none of the programs on PATH, and then
/// `local_script` without the cluster.
fn run_on_cluster(cluster_script: &str, local_script: &str) -> Run {
    let start_cluster = r#"
        node_path=$(IFS=:; for directory in $PATH; do [[ -e $directory/wc-map ]] || printf %s: "$directory"; done)
        PATH=${node_path%:} with-cluster bash -eo pipefail cluster-script"#;
    let sandbox = Sandbox::new().file("cluster-script", cluster_script);
    Release::V3_5_0.run_script(&sandbox, &format!("{start_cluster}\n{local_script}"))
}

#[test]
#[ignore = "needs Hadoop; run scripts/test"]
fn killed_attempt_is_retried_with_exact_counts() {
    let cluster_script = r#"
        mkdir in; { seq 3000000; seq 1000; } > in/f; hadoop fs -put in /in
        ../bin/wordcount-hadoop --reducers 2 -D mapreduce.input.fileinputformat.split.maxsize=12000000 --memory 2M /in /out & submitter_pid=$!
        # Kill a mapper that has written partial sums. This PID namespace has only the test's processes.
        until mapper_pid=$(grep -l ^wc-map /proc/[0-9]*/comm 2>/dev/null | head -1 | cut -d/ -f3) &&
            awk '/^wchar/ { exit $2 < 1000000 }' /proc/$mapper_pid/io 2>/dev/null && kill -KILL $mapper_pid; do
            kill -0 $submitter_pid; sleep 0.02
        done
        wait $submitter_pid
        hadoop fs -get /out out
    "#;
    let job = run_on_cluster(
        cluster_script,
        "run_java_job java -D mapreduce.job.reduces=2; assert_same_parts java out; ls out",
    );
    assert_eq!(job.assert_success().stdout, "_SUCCESS\npart-00000\npart-00001\n");
    job.assert_stderr_contains(&["subprocess failed with code 137"]);
    assert_eq!(get_counter(&job.stderr, "Failed map tasks"), 1);
    assert!(get_counter(&job.stderr, "Map output records") < 30_000);
    assert_eq!(get_counter(&job.stderr, "Words read by mappers"), 3_001_000);
    assert_eq!(get_counter(&job.stderr, "Words seen by reducers"), 3_001_000);
}

#[test]
#[ignore = "needs Hadoop; run scripts/test"]
fn task_blocked_on_input_times_out_and_is_retried() {
    // After the splits are computed, the file becomes a FIFO that blocks its one reader halfway.
    let cluster_script = r#"
        seq 400000 | gzip > in.gz; cp in.gz complete.gz; : > log
        {
            until grep -q 'number of splits' log; do sleep 0.05; done
            rm in.gz; mkfifo in.gz
            { head -c 400000 complete.gz; mv complete.gz in.gz; echo read >&3; sleep 600; } 3>&1 > in.gz
        } &
        ../bin/wordcount-hadoop -D mapreduce.task.timeout=25000 -D mapreduce.task.timeout.check-interval-ms=500 \
            -D mapreduce.map.speculative=false "file://$PWD/in.gz" /out 2>&1 | tee log >&2
    "#;
    let job = run_on_cluster(cluster_script, "");
    assert_eq!(job.assert_success().stdout, "read\n", "{}", job.stderr);
    job.assert_stderr_contains(&["taskTimedOut: true"]);
    assert_eq!(get_counter(&job.stderr, "Words seen by reducers"), 400_000);
}
