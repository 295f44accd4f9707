"""The slips that a mutant can have, and every place in a source where each can be made."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

RUST_KEYWORDS = re.compile(
    "async|await|break|const|continue|crate|else|enum|extern|false|impl|loop|match|move"
    "|return|self|Self|static|struct|super|trait|true|type|unsafe|where|while"
)
RUST_NON_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|#!?\[[^\n]*\]""",
    re.DOTALL,
)
RUST_PATTERNS = {
    "mut": r"\bmut ",
    "&": r"(?<![&\w)] )(?<!&)&(?![&=' ])(?:mut )?|(?<=\bin )&(?:mut )?",
    "?": r"(?<=[\w)])\?",
    ";": r"(?m);$",
}

KEYWORDS = re.compile(
    "async|await|break|case|catch|class|const|continue|default|defer|else|export|false|final"
    "|finally|func|function|import|interface|null|package|private|protected|public|range|return"
    "|static|struct|super|switch|this|throw|true|type|typeof|undefined|void|while"
)
NON_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
# Each pattern, and what is typed in its place.
MARKS = {
    ".go": {":=": "=", r"(?<=[ (])&(?=\w)": "", r"(?m),$": ""},
    ".java": {r"(?m);(?=\r?$)": "", r"\bnew ": ""},
    ".ts": {
        r"\bthis\.": "",
        r"\bnew ": "",
        r"(?m)^export (?=const|function|class|type|interface)": "",
        r"\bawait ": "",
    },
}


@dataclass(frozen=True)
class Slip:
    kind: str
    start: int
    end: int
    replacement: str = ""

    def made_in(self, text: str) -> str:
        return text[: self.start] + self.replacement + text[self.end :]


def misspelt(start: int, name: str, dice: random.Random) -> Slip:
    """With two letters swapped, or one dropped, doubled or mistyped."""
    at = dice.randrange(1, len(name) - 1)
    letter = dice.choice("abcdefghijklmnopqrstuvwxyz")
    letter = letter.upper() if name.isupper() else letter
    pair = name[at : at + 2]
    typed = dice.choice([pair[::-1], pair[1], pair[0] + pair, letter + pair[1]])
    return Slip("name", start + at, start + at + 2, typed)


def in_rust(text: str, dice: random.Random) -> Iterator[Slip]:
    code = RUST_NON_CODE.sub(lambda it: "\0" * len(it[0]), text)
    for kind, pattern in RUST_PATTERNS.items():
        yield from (Slip(kind, *it.span()) for it in re.finditer(pattern, code))
    for use in re.finditer(r"(?m)^ *use [^;*]*;\n", code):
        if "{" not in use[0]:
            yield Slip("import", *use.span())
        for leaf in re.finditer(r"(?<=[{ ])[\w:]+,\s+|, [\w:]+(?=})", use[0]):
            yield Slip("import", use.start() + leaf.start(), use.start() + leaf.end())
    for name in re.finditer(r"(?<![\w'$])[A-Za-z]\w{3,}", code):
        declares = r"\b(fn|let|mut|struct|enum|trait|type|const|static|mod) $"
        is_use = not re.search(declares, code[max(0, name.start() - 8) : name.start()])
        is_use &= not re.match(r":[^:]", code[name.end() : name.end() + 2])
        if is_use and not RUST_KEYWORDS.fullmatch(name[0]):
            yield misspelt(name.start(), name[0], dice)


def with_braces(text: str, extension: str, dice: random.Random) -> Iterator[Slip]:
    """For Go, Java and TypeScript. A slip that the compiler accepts is dropped later."""
    if extension == ".go":
        imports = re.finditer(r'(?m)^(\t|import )"[\w/.]+"\n', text)
        yield from (Slip("import", *it.span()) for it in imports)
    else:
        for line in re.finditer(r"(?m)^import [^;]*;\r?\n", text):
            names = list(re.finditer(r"(?<=[{ ])\w+,\s+|, \w+(?= ?})", line[0]))
            spans = [it.span() for it in names] or [(0, len(line[0]))]
            yield from (
                Slip("import", line.start() + a, line.start() + b) for a, b in spans
            )
    code = NON_CODE.sub(lambda it: "\0" * len(it[0]), text)
    for pattern, replacement in MARKS[extension].items():
        yield from (
            Slip("mark", *it.span(), replacement) for it in re.finditer(pattern, code)
        )
    for name in re.finditer(r"(?<![\w$@])[A-Za-z]\w{3,}", code):
        line = code[code.rfind("\n", 0, name.start()) + 1 : name.start()]
        # A word before it, or a colon after it, may make it a declaration.
        is_use = not re.search(
            r"([\w>\])]\s+|^\s*(import|package|func)\b.*)$", line
        ) or line.endswith(("return ", "new "))
        is_use &= not re.match(r"\s*[:,?]| \w", code[name.end() : name.end() + 3])
        if is_use and not KEYWORDS.fullmatch(name[0]):
            yield misspelt(name.start(), name[0], dice)


def in_python(text: str, dice: random.Random) -> Iterator[Slip]:
    lines = text.splitlines(keepends=True)

    def offset(line: int | None, byte_column: int | None) -> int:
        above = sum(map(len, lines[: (line or 1) - 1]))
        return above + len(lines[(line or 1) - 1].encode()[:byte_column].decode())

    def span(node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        end = offset(node.end_lineno, node.end_col_offset)
        return offset(node.lineno, node.col_offset), end

    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) == 1:
            yield Slip("import", offset(node.lineno, 0), offset(node.end_lineno, None))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            spans = [span(name) for name in node.names]
            yield from (Slip("import", a[0], b[0]) for a, b in pairwise(spans))
            yield Slip("import", spans[-2][1], spans[-1][1])
        elif isinstance(node, ast.Name | ast.Attribute):
            name = node.id if isinstance(node, ast.Name) else node.attr
            start = span(node)[1] - len(name)
            is_read = isinstance(node.ctx, ast.Load) and text.startswith(name, start)
            if is_read and len(name) > 3:
                yield misspelt(start, name, dice)
