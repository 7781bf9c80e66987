package lex

// TOML reads TOML.
var TOML = lexer("#",
	line("#"),
	quote{open: `"""`, escape: '\\', multiline: true, greedy: true}.rule(), doubleQuoted.rule(),
	quote{open: `'''`, multiline: true, greedy: true}.rule(), quote{open: `'`}.rule(),
)
