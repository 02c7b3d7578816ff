"""Compares the words of `wc-map -w` with those of Node's Intl.Segmenter, on real Chinese and Japanese."""

import re
import shlex
import sys
from collections import Counter
from pathlib import Path

from corpora import CACHE, extract_packages, format_concatenation, run_shell

NODE = 26
TARGET = 0.005
# Debian packages, and the names of the files in them that hold text.
TEXTS = {
    "zh": (("fortunes-zh", "manpages-zh"), {"games": "*[!t]", "man": "*.gz"}),
    "ja": (("manpages-ja",), {"man": "*.gz"}),
}
HAN_OR_KANA = re.compile("[\u3005-\u3007\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f\U00020000-\U0003ffff]")


def get_text(language: str) -> str:
    """The name, within the cache, of the distinct lines of a language's text."""
    name = f"segments-{language}.txt"
    if not (CACHE / name).exists():
        packages, directories = TEXTS[language]
        usr = extract_packages(*packages)
        files = "; ".join(
            format_concatenation(f"{usr}/share/{directory}", pattern) for directory, pattern in directories.items()
        )
        run_shell(
            f"{{ {files}; }} | {{ iconv -c -f UTF-8 -t UTF-8 || true; }} | sort -u > {name}.tmp; mv {name}.tmp {name}"
        )
    return name


def count_words(command: str) -> Counter[str]:
    """Only words with Han or kana: markup and code would thin the differences out."""
    return Counter(word for word in run_shell(command).split("\n") if HAN_OR_KANA.search(word))


def main() -> None:
    """Needs node and wc-map on the PATH."""
    found = run_shell("node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0")
    if int(found) < NODE:
        sys.exit(f"segments: the peer is Node.js {NODE} or later; put it on PATH")
    script = shlex.quote(str(Path(__file__).resolve().with_suffix(".js")))
    print(f"Words with Han or kana, against ICU {run_shell('node -p process.versions.icu').strip()} in Node:\n")
    print("| language | words | differ | share | target |\n|---|--:|--:|--:|--:|")
    for language in TEXTS:
        text = get_text(language)
        theirs = count_words(f"node {script} {language} < {text}")
        ours = count_words(f"wc-map -qw {text} | cut -f1")
        differ = max((theirs - ours).total(), (ours - theirs).total())
        share = differ / theirs.total()
        verdict = "met" if share <= TARGET else "MISSED"
        print(f"| {language} | {theirs.total():,} | {differ:,} | {share:.3%} | {TARGET:.1%}, {verdict} |")


if __name__ == "__main__":
    main()
