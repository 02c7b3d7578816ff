//! The examples in docs/recipes.md, with the real tools.

use crate::docs::check_page;

/// One page, which is the minimum that Poppler reads.
const PDF: &str = "%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 200 50] /Contents 4 0 R
  /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 10 20 Td (Red fox, red!) Tj ET
endstream endobj
trailer <</Root 1 0 R>>";

const TOOLS_SETUP: &str = "export PATH=$ROOT/.cache/recipes/bin:$PATH LC_ALL=C.UTF-8";

/// Two files as Common Crawl compresses them, record by record. No page ends its last line.
const WET: &str = r#"record() {
    printf 'WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: http://a.example/\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n' \
        "$1" "$(printf %s "$2" | wc -c)" "$2" | gzip
}
if mkdir crawl 2>/dev/null; then
    { record warcinfo 'software: none'; record conversion $'red\n\nfox'; record conversion 'café red'; } |
        tee crawl/0.wet.gz > crawl/1.wet.gz
fi"#;

#[test]
#[ignore = "needs zip, Poppler, pandoc, GNU parallel and Python packages; run scripts/test"]
fn every_recipe_gives_its_output() {
    check_page(
        "docs/recipes.md",
        &format!("{TOOLS_SETUP} PARALLEL_HOME=$TMPDIR; echo '{PDF}' > paper.pdf; {WET}"),
    );
}
