"""What is timed against what. In a command, {txt} is the corpus and {gz} and the like its other forms."""

from dataclasses import dataclass

MAIN = ("small", "prose", "zipf", "ids")
OTHER_TEXT = ("tail", "html", "logs", "uuids", "russian", "chinese")


@dataclass(frozen=True)
class Peer:
    name: str
    command: str
    # Timed too and subtracted: Python's start is no part of a database's work.
    start_up: str = ""


@dataclass(frozen=True)
class Row:
    name: str
    ours: str
    peers: tuple[Peer, ...]
    corpora: tuple[str, ...] = ("prose",)
    # Writes the reference counts, with {ours} for our command. Empty where the rule differs.
    check: str = "{ours}"
    runs: int = 5


def create_database_peer(name: str, arguments: str = "{txt}") -> Peer:
    start_up = f"python ../../bench/sql.py {name.lower()}"
    return Peer(name, f"{start_up} {arguments}", start_up)


CLICKHOUSE = (create_database_peer("ClickHouse"),)
COUNT = "wordcount -q {txt}"
COUNT_64M = "wordcount -q --memory 64M {txt}"
PIPE = "wc-map -q --combine {txt} | wc-reduce"
PLAIN = (Peer("our plain run", COUNT),)
TR = Peer("tr -s", r"tr -s ' \t\r\f' '\n' < {txt}")
AWK = Peer("awk, unordered", r"""awk -F '\t' '{{ n[$1] += $2 }} END {{ for (w in n) print w "\t" n[w] }}' {ones}""")
RIPGREP = Peer("rg -o, piped to ours", r"rg -ao '#\w+' {txt} | wordcount -q")
TRIGRAMS = create_database_peer("ClickHouse", "{txt} -n 3 --top 100")
SEPARATE_LENGTHS = Peer("our two runs", f"{COUNT} -wl; {COUNT} -wl -n 2")

HADOOP = "rm -rf out; ../hadoop/bin/hadoop jar ../hadoop/share/hadoop/tools/lib/hadoop-"
SPLITS = "-D fs.local.block.size=134217728"
JAVA = Peer("Java WordCount", f"{HADOOP}mapreduce-examples-*.jar wordcount {SPLITS} {{txt}} out 2>hadoop.log")
STREAMING = (
    f"{HADOOP}streaming-*.jar {SPLITS} -input {{txt}} -output out -mapper wc-map -reducer wc-reduce 2>hadoop.log"
)
ONLY_READS = Peer("a job that only reads", STREAMING.replace("wc-map", "'wc -l'").replace("wc-reduce", "cat"))
SUBMITTER = "rm -rf out; HADOOP_HOME=../hadoop wordcount-hadoop {txt} out 2>hadoop.log"
PARTS = "{ours}; cat out/part-*"


def compare_with_clickhouse(name: str, options: str, *corpora: str) -> Row:
    return Row(
        name,
        f"{COUNT} {options}",
        (create_database_peer("ClickHouse", f"{{txt}} {options}"),),
        corpora,
        check="",
        runs=3,
    )


def compare_records(name: str, options: str, files: str, check: str = "{ours}") -> Row:
    # The database takes the pattern for itself.
    peer = create_database_peer("ClickHouse", f"{options} '{files}'")
    return Row(name, f"wordcount -q {options} {files}", (peer,), ("mixed",), check)


def compare_pruning(name: str, files: str, *corpora: str) -> Row:
    # --stats needs every distinct word, so nothing is filtered.
    ours = f"wordcount -q --top 100 {files}"
    return Row(name, ours, (Peer("ours, storing every word", f"{ours} --stats 2>/dev/null"),), corpora, check="")


def compare_with_word_tally(name: str, form: str, *corpora: str) -> Row:
    peer = Peer("word-tally", f"word-tally --case lower {{{form}}}")
    return Row(
        name, f"wordcount -q -wl --by-count {{{form}}}", (peer,), corpora, check="", runs=3 if form == "utf8" else 20
    )


def compare_with_plain_run(name: str, options: str, *corpora: str, same_counts: bool = False) -> Row:
    return Row(
        name, f"wordcount -q {options}", PLAIN, corpora or ("small", "prose"), "{ours}" if same_counts else "", 3
    )


def compare_with_a_tenth(name: str, ours: str) -> Row:
    peer = Peer("ours, on a tenth", ours.replace("{txt}", "{tenth}"))
    return Row(name, ours, (peer,), ("prose-2.5g", "ids-20m"), check="", runs=3)


def compare_codec(form: str, tool: str) -> Row:
    peer = Peer(f"{tool} -dc, piped to ours", f"{tool} -dc {{{form}}} | wordcount -q")
    return Row(form, f"wordcount -q {{{form}}}", (peer,), runs=3)


ROWS = (
    Row("count", COUNT, CLICKHOUSE, MAIN + OTHER_TEXT),
    Row("duckdb", COUNT, (create_database_peer("DuckDB"),), MAIN, runs=2),
    Row("pipe", PIPE, CLICKHOUSE, MAIN),
    Row("sort-pipe", "../../scripts/sort-pipe -q {txt}", CLICKHOUSE, MAIN, runs=3),
    compare_with_clickhouse("top", "--top 100", "tail"),
    compare_with_clickhouse("by-count", "--by-count", "tail"),
    compare_with_clickhouse("min-count", "--min-count 5", "tail"),
    compare_with_clickhouse("trigrams", "-n 3 --top 100", "prose", "html", "tail"),
    compare_with_clickhouse("trigrams-min-count", "-n 3 --min-count 5", "tail"),
    compare_pruning("top-compressed", "{gz}", "prose"),
    compare_pruning("top-unfiltered", "{txt}", "small", "ids"),
    # Few lines have 13 words.
    compare_with_plain_run("only", "-n 13 --within file --only {listed} {txt}", "prose", "tail"),
    compare_with_clickhouse("5-grams", "-n 5", "prose"),
    # Ours cross line ends and ClickHouse's do not, so it counts fewer. In the next row neither's do.
    compare_with_clickhouse("word-bigrams", "-wl -n 2", "prose"),
    compare_with_clickhouse("word-bigrams-lines", "-wl -n 2 --within line", "prose", "multilingual", "russian"),
    compare_with_clickhouse("word-trigrams", "-wl -n 3 --within line --top 100", "prose", "html"),
    compare_with_clickhouse("unicode-words", "-wl", "prose", "html", "logs", "multilingual", "russian"),
    compare_with_clickhouse("letters", "-e '[A-Za-z]+'", "html"),
    compare_with_clickhouse("addresses", r"-d '' -e '\d+\.\d+\.\d+\.\d+'", "logs"),
    Row("hashtags", COUNT + r" -e '#\w+'", (RIPGREP,), check=""),
    Row("trigrams-pipe", "cat {txt} | wordcount -q -n 3 --top 100", (TRIGRAMS,), ("tail",), check="", runs=3),
    Row("lexicon", COUNT + " -wl --only {lexicon}", (Peer("our -wl run", f"{COUNT} -wl"),), check=""),
    Row("ngram-range", f"{COUNT} -wl -n 1-2", (SEPARATE_LENGTHS,), check="", runs=3),
    Row(
        "merge", "wc-reduce {results}", (create_database_peer("ClickHouse", "--records {results}"),), ("prose", "zipf")
    ),
    compare_records("json", "--json-field text", "{jsonl}"),
    compare_records("json-shards", "--json-field text", "{shards}/*.zst"),
    compare_records("json-gz-shards", "--json-field text", "{gzshards}/*.gz"),
    compare_records("once-per", "--json-field text --once-per record", "{jsonl}", check=""),
    compare_records("words-once-per", "-wl --json-field text --once-per record", "{jsonl}", check=""),
    compare_records("csv", "--csv-column text", "{csv}"),
    compare_records("csv-groups", "--csv-column text --group-by source", "{csv}", check=""),
    compare_records("csv-group-per-record", "-wl --csv-column text --group-by id", "{csv}", check=""),
    compare_records("csv-groups-top", "-wl --csv-column text --group-by source --top 10", "{csv}", check=""),
    compare_records("parquet-nested", "--parquet-column '/messages/*/content'", "{chat_parquet}"),
    compare_records("parquet-snappy", "--parquet-column text", "{snappy_parquet}"),
    compare_records("parquet-zstd", "--parquet-column text", "{zstd_parquet}"),
    compare_with_word_tally("words", "utf8", *MAIN),
    compare_with_word_tally("words-unrepeated", "start", "russian", "chinese"),
    compare_codec("gz", "gzip"),
    compare_codec("bz2", "lbzip2"),
    compare_codec("zst", "zstd"),
    compare_codec("xz", "xz -T0"),
    Row("hadoop", STREAMING, (JAVA,), MAIN, PARTS, runs=2),
    Row("hadoop-words", STREAMING.replace("wc-map", "'wc-map -wl'"), (JAVA,), check="", runs=2),
    Row("hadoop-baseline", STREAMING, (ONLY_READS,), ("small", "prose", "logs"), PARTS, runs=2),
    Row("submitter", SUBMITTER, (JAVA,), check=PARTS, runs=2),
    Row("map", "wc-map -q < {txt}", (TR,), MAIN, "{ours} | wc-reduce"),
    Row("reduce", "wc-reduce < {sorted}", (Peer("uniq -c", "uniq -c < {sorted}"),), MAIN),
    Row("unsorted", "wc-reduce < {ones}", (AWK,), MAIN, runs=2),
    Row("read", COUNT, (Peer("cat", "cat {txt}"),), ("small",)),
    Row("cat", "cat {txt} | wordcount -q", PLAIN, ("small", "prose")),
    compare_with_plain_run("stdin", "< {txt}", same_counts=True),
    compare_with_plain_run("one-thread", "-j 1 {txt}", same_counts=True),
    compare_with_plain_run("delimiters", "-d ' .,;:!?()' {txt}"),
    compare_with_plain_run("multibyte-delimiters", "-d ' ，。、：（）' {txt}", "prose", "chinese"),
    compare_with_plain_run("pattern", r"""-e "[\w']+" {txt}"""),
    compare_with_plain_run("memory", "--memory 64M {txt}", *MAIN, same_counts=True),
    compare_with_plain_run("spill", "--memory 256M {txt}", "tail", same_counts=True),
    compare_with_a_tenth("scale", COUNT),
    compare_with_a_tenth("scale-64M", COUNT_64M),
    Row("utf16", "wordcount -q {utf16}", (Peer("iconv", "iconv -f UTF-16 -t UTF-8 {utf16}"),), ("small",)),
    Row("files", "wordcount -q {files}", (Peer("cat", "find {files} -type f -exec cat {{}} +"),), ("small",)),
    Row(
        "1k",
        "wordcount {1k}",
        (Peer("tr, sort, uniq", r"tr -s ' ' '\n' < {1k} | sort | uniq -c"),),
        ("small",),
        check="",
        runs=100,
    ),
)
