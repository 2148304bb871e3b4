// Harper as an engine of benchmarks/speed: see engines.py for the protocol.
import { createInterface } from "node:readline";
import { LocalLinter } from "harper.js";
import { binary } from "harper.js/binary";

const linter = new LocalLinter({ binary });

async function correct(text) {
  const letters = [...text];
  const lints = await linter.lint(text, { language: "plaintext" });
  let limit = Infinity;
  for (const lint of lints.toSorted((a, b) => b.span().start - a.span().start)) {
    const { start, end } = lint.span();
    const [best] = lint.suggestions();
    if (best && end <= limit) {
      const from = best.kind() === 2 ? end : start; // 2 is "insert after".
      letters.splice(from, end - from, best.get_replacement_text());
      limit = start;
    }
  }
  return letters.join("");
}

for await (const line of createInterface({ input: process.stdin })) {
  const outputs = [];
  for (const text of JSON.parse(line).texts) outputs.push(await correct(text));
  console.log(JSON.stringify({ outputs }));
}
