//! `--pattern` on the command line. The submodules test the library interface.

mod analysis;
mod differential;

use crate::cases::count;
use crate::sandbox::{Sandbox, run};

#[test]
fn lowercase_pattern_is_case_insensitive_with_lowercase_option() {
    let text = "The cat saw the Cat";
    count("-l -e '[a-z]+'", text).assert_counts("cat 2; saw 1; the 2");
    count("-l -e '[[:lower:]]+'", text).assert_counts("cat 2; saw 1; the 2");
    count("-l -e cat", text).assert_counts("cat 2");
    count("-l -e 'été'", "ÉTÉ Été").assert_counts("été 2");
    count("-e '[a-z]+'", text).assert_counts("at 1; cat 1; he 1; saw 1; the 1");
}

#[test]
fn uppercase_in_a_pattern_keeps_it_case_sensitive() {
    let text = "The cat saw the Cat";
    for pattern in [r"[A-Z]\w+", r"\p{Lu}\w+", r"[[:upper:]]\w+"] {
        count(&format!("-l -e '{pattern}'"), text).assert_counts("cat 1; the 1");
    }
    count("-l -e '(?-i)cat'", text).assert_counts("cat 1");
    count("-l -e The -e cat", text).assert_counts("cat 2; the 1");
}

#[test]
fn pattern_that_requires_a_delimiter_is_a_usage_error() {
    for program in ["wordcount", "wc-map"] {
        run(&format!("{program} -e 'disk full' -e timeout"))
            .assert_usage_error(&["'disk full'", "-d ''"]);
    }
    count("-d '' -e 'disk full' -e timeout", "disk full, timeout")
        .assert_counts("disk full 1; timeout 1");
    run(r"wordcount -d , -e '\d+,\d+'").assert_usage_error(&[r"'\d+,\d+'", "-d ''"]);
    count(r"-d '' -e '\d+,\d+'", "1,5 7").assert_counts("1,5 1");
}

#[test]
fn pattern_that_no_delimiters_can_fix_is_a_usage_error() {
    run(r"wordcount -d '' -e 'a\tb'").assert_usage_error(&[r"'a\tb'", "always separate"]);
    run(r"wordcount -e '$\d+'").assert_usage_error(&[r"'$\d+'", r"\$"]);
    count(r"-e '\$\d+'", "$5 6").assert_counts("$5 1");
    run("wordcount -e 'a('").assert_usage_error(&["unclosed group"]);
}

#[test]
fn group_named_word_is_counted() {
    count(r"-e 'id=(?<word>\d+)'", "id=7 id=7").assert_counts("7 2");
    count(r"-e 'id=(\d+)'", "id=7 id=7").assert_counts("id=7 2");
    count(r"-e 'id=(?<word>\d*)|x'", "id= x id=7").assert_counts("7 1");
    count(r"-e '(id)=(?<word>\d+)' -e '#\w+'", "id=7,#a").assert_counts("#a 1; 7 1");
    count(r"-l -e 'https?://(?<word>[^/\s]+)'", "HTTP://A.org/x (https://a.org/)")
        .assert_counts("a.org 2");
}

#[test]
fn ngrams_of_matches_end_at_the_line() {
    count(r"-n 2 -e '#\w+'", "#a x #b,#c\ny\n#d #e").assert_counts("#a #b 1; #b #c 1; #d #e 1");
}

/// The search resumes inside one token hundreds of times, and the second pattern never matches.
#[test]
fn token_with_many_batches_of_matches() {
    let sandbox = Sandbox::new().file("f", "#a,".repeat(500_000));
    for options in [r"-e '#\w' -e '@\w'", r"-e '#\w\b'"] {
        sandbox.run(&format!("wordcount {options} f")).assert_counts("#a 500000");
    }
}

/// Sets `$@` to fifty large patterns, whose longest match in a number is its first eight digits.
const SET_FIFTY_PATTERNS: &str = r"set -f; set -- $(printf -- '-e \\w{7}\\d?(x%s)? ' {1..50});";

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn many_patterns_stay_within_the_memory_limit() {
    for (thread_count, memory_mib) in [(6, 64), (64, 1024)] {
        let result = run(&format!(
            "{SET_FIFTY_PATTERNS} seq 100000000 102999999 > f
             /usr/bin/time -f %M wordcount -j {thread_count} --memory {memory_mib}M \"$@\" f |
             cut -f2 | uniq -c | xargs"
        ));
        assert_eq!(result.assert_success().stdout, "300000 10\n");
        let peak_rss_kib: usize = result.stderr.to_string().trim().parse().unwrap();
        assert!(
            peak_rss_kib <= (memory_mib + 32) << 10,
            "peak RSS with {thread_count} threads is {peak_rss_kib} KiB"
        );
    }
}

#[test]
fn patterns_over_the_memory_limit_are_rejected() {
    let message_parts = ["--pattern needs at least", "increase --memory"];
    run(&format!("{SET_FIFTY_PATTERNS} wordcount --memory 8M \"$@\""))
        .assert_failure(&message_parts);
    run(r"wordcount --memory 64M -e '\w{5000}'").assert_failure(&message_parts);
    run(r"echo a1 | wordcount --memory 1K -e '\d' -e '\pL'").assert_counts("1 1; a 1");
}
