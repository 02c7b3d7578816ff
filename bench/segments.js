// Writes the words of stdin, one a line, as Intl.Segmenter finds them. The argument is a language.
const segmenter = new Intl.Segmenter(process.argv[2], { granularity: "word" });
for (const line of require("fs").readFileSync(0, "utf8").split("\n")) {
  const words = [...segmenter.segment(line)].filter((part) => part.isWordLike);
  process.stdout.write(words.map((word) => word.segment + "\n").join(""));
}
