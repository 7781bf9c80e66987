// Judges stripped JavaScript with acorn, whose folder is the first argument.
// The protocol is that of python.py.
const fs = require("fs");
const acorn = require(process.argv[2]);

const directive = /^\/\s*<(reference|amd-)|^\**\s*(@jsx\w*\s+\S+\s*)+$|^\s*(webpack[A-Z]|@vite-ignore|@ngInject|[#@]__(PURE|NO_SIDE_EFFECTS)__)/;

function read(path) {
  const text = fs.readFileSync(path, "utf8").replace(/^\ufeff/, "");
  for (const sourceType of ["module", "script"]) {
    const tokens = [], comments = [];
    try {
      acorn.parse(text, { ecmaVersion: "latest", sourceType, allowReturnOutsideFunction: true, onToken: tokens, onComment: comments });
    } catch {
      continue;
    }
    return { text, comments, tokens: tokens.map((t) => text.slice(t.start, t.end)) };
  }
  return null;
}

function judge(source, stripped) {
  const before = read(source);
  if (!before) return "invalid";
  if (!stripped) return "withheld";
  const after = read(stripped);
  if (!after) return "no longer parses";
  if (after.tokens.length !== before.tokens.length) return "the number of tokens changed";
  for (const [i, token] of after.tokens.entries()) {
    const blankStatement = /^["']\s+["']$/.test(token) && /^[;{}]?$/.test(after.tokens[i - 1] ?? "");
    if (token !== before.tokens[i] && !blankStatement) return `token ${i} changed`;
  }
  const left = after.comments.find((c) => !after.text.startsWith("#!", c.start) && !directive.test(c.value));
  return left ? `a comment is left at offset ${left.start}` : "ok";
}

for (const line of fs.readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  console.log(judge(...line.split("\t")));
}
