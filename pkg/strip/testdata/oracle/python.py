"""Judges stripped Python with ast and tokenize.

Reads lines of "SOURCE<tab>STRIPPED" and answers each with "ok", "invalid" (Python
rejects the source) or what is wrong. STRIPPED is empty for a withheld file.
"""
import ast
import io
import re
import sys
import tokenize
import warnings

warnings.simplefilter("ignore")
DIRECTIVE = re.compile(r"#!|#\s*(-\*-\s*|vim?:\s*(set\s+)?)?(file)?(en)?coding[:=]\s*[-\w.]+\s*(-\*-|:)?\s*$")


def take_prose(tree):
    """Removes the bare strings from tree and returns their text."""
    prose = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Expr):
            continue
        parts = node.value.values if isinstance(node.value, ast.JoinedStr) else [node.value]
        if all(isinstance(p, ast.Constant) and isinstance(p.value, (str, bytes)) for p in parts):
            prose += [p.value for p in parts]
            node.value = ast.Constant("")
    return prose


def compiles(code):
    """The compiler checks more than the parser, such as the place of a __future__ import."""
    try:
        compile(code, "<judged>", "exec", dont_inherit=True)
    except (SyntaxError, RecursionError):
        return False
    return True


def judge(source, stripped):
    try:
        with open(source, "rb") as f:
            original = f.read()
        before = ast.parse(original)
    except (SyntaxError, ValueError, RecursionError):
        return "invalid"
    if not stripped:
        return "withheld"
    with open(stripped, "rb") as f:
        code = f.read()
    try:
        after = ast.parse(code)
    except SyntaxError as e:
        return f"no longer parses: {e}"
    if not compiles(code) and compiles(original):
        return "no longer compiles"
    take_prose(before)
    if any(text.split() not in ([], ["\\"], [b"\\"]) for text in take_prose(after)):
        return "a docstring is left"
    if ast.dump(before) != ast.dump(after):
        return "the syntax tree changed"
    if b"# /// script" not in code:
        for token in tokenize.tokenize(io.BytesIO(code).readline):
            if token.type == tokenize.COMMENT and not (token.start[0] <= 2 and DIRECTIVE.match(token.string)):
                return f"a comment is left on line {token.start[0]}"
    return "ok"


sys.setrecursionlimit(10000)
for line in sys.stdin:
    print(judge(*line.rstrip("\n").split("\t")))
