"""A word count in a database, with the options of wordcount. With no file it only starts up."""

import argparse


def build_source(options: argparse.Namespace) -> str:
    """Returns a subquery with the columns `text` and, for groups, `key`."""
    key = f", {options.group_by} AS key" if options.group_by else ""
    if options.parquet_column and options.parquet_column.startswith("/"):
        _, array, _, field = options.parquet_column.split("/")
        return f"(SELECT arrayJoin({array}.{field}) AS text{key} FROM file('{options.path}', Parquet))"
    formats = {
        "JSONEachRow": options.json_field,
        "CSVWithNames": options.csv_column,
        "Parquet": options.parquet_column,
    }
    for name, column in formats.items():
        if column:
            schema = ", ".join(f"{field} String" for field in (column, options.group_by) if field)
            return f"(SELECT {column} AS text{key} FROM file('{options.path}', {name}, '{schema}'))"
    return f"(SELECT line AS text FROM file('{options.path}', LineAsString))"


def build_words(options: argparse.Namespace) -> str:
    """Returns an expression for the array of words in `text`."""
    if options.pattern == "[A-Za-z]+":
        return "alphaTokens(text)"
    if options.pattern:
        escaped = options.pattern.replace("\\", "\\\\")
        return f"extractAll(text, '{escaped}')"
    # Its nearest equivalent of -wl, which knows only ASCII and so does less.
    return "tokens(lower(text))" if options.wl else "splitByWhitespace(text)"


def build_clickhouse_query(options: argparse.Namespace) -> str:
    source = build_source(options)
    words = build_words(options)
    key = "key, " if options.group_by else ""
    distinct = "arrayDistinct" if options.once_per else ""
    if options.n > 1:
        # These end with the line or record: a query has no cheap way to continue into the next.
        source = f"(SELECT {key}{words} AS words FROM {source} WHERE length(words) >= {options.n})"
        words = f"arrayMap(run -> arrayStringConcat(run, ' '), arrayShingles(words, {options.n}))"
    query = f"SELECT {key}arrayJoin({distinct}({words})) AS word, count() AS n FROM {source}"
    if options.records:
        results = f"file('{options.path}/*', TabSeparatedRaw, 'word String, part UInt64')"
        query = f"SELECT word, sum(part) AS n FROM {results}"
    query += f" GROUP BY {key}word"
    if options.min_count:
        query += f" HAVING n >= {options.min_count}"
    query += f" ORDER BY {key}n DESC, word" if options.by_count or options.top else f" ORDER BY {key}word"
    if options.top:
        query += f" LIMIT {options.top}" + (" BY key" if options.group_by else "")
    return query + " INTO OUTFILE '/dev/null' APPEND FORMAT TabSeparatedRaw"


# Splitting at spaces alone is DuckDB's fastest form, though it leaves TABs in words.
# It skips lines that are not UTF-8, and takes no options.
DUCKDB = """
    COPY (
        SELECT word, count(*) FROM (
            SELECT unnest(string_split(line, ' ')) AS word
            FROM read_csv('{path}', columns = {{'line': 'VARCHAR'}}, delim = '\x01', quote = '', escape = '',
                header = false, auto_detect = false, ignore_errors = true, strict_mode = false, max_line_size = 16000000))
        WHERE word <> '' GROUP BY word ORDER BY word
    ) TO '/dev/null' (DELIMITER '\t', HEADER false, QUOTE '', USE_TMP_FILE false)"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=("clickhouse", "duckdb"))
    parser.add_argument("path", nargs="?")
    for name in ("--json-field", "--csv-column", "--parquet-column", "--group-by", "--within", "-d"):
        parser.add_argument(name)
    parser.add_argument("-e", dest="pattern")
    parser.add_argument("--once-per", choices=("record",))
    parser.add_argument("-n", type=int, default=1)
    for option in ("--top", "--min-count"):
        parser.add_argument(option, type=int)
    for switch in ("-wl", "--by-count", "--records"):
        parser.add_argument(switch, action="store_true")
    options = parser.parse_intermixed_args()
    if options.engine == "clickhouse":
        import chdb

        chdb.query(build_clickhouse_query(options) if options.path else "SELECT 1")
    else:
        import duckdb

        duckdb.execute(DUCKDB.format(path=options.path) if options.path else "SELECT 1")


if __name__ == "__main__":
    main()
