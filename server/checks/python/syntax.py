"""Compiles the files named on the command line, runs none of them, and prints their errors.

After `--names`, a name that is read, and bound nowhere in its file, is an error too.
"""

import ast
import builtins
import json
import sys

# With any of these, a file's names cannot be told from its text.
DYNAMIC = {"*", "globals", "exec", "NameError", "builtins"}

# How a project tells other tools that it knows of the name.
EXCUSES = (b"noqa", b"type: ignore")


def undefined_names(tree: ast.AST) -> "list[ast.Name]":
    read, bound = [], {*dir(builtins), "_", "WindowsError", "exit", "quit", "help"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.append(node)
        elif not isinstance(node, ast.keyword):
            fields = ("id", "name", "asname", "arg", "rest")
            names = (getattr(node, field, None) for field in fields)
            bound.update(it.split(".")[0] for it in names if isinstance(it, str))
    if "*" in bound or any(node.id in DYNAMIC for node in read):
        return []
    return [it for it in read if it.id not in bound and not it.id.startswith("__")]


errors = []
wants_names = sys.argv[1] == "--names"
for name in sys.argv[1 + wants_names :]:
    try:
        with open(name, "rb") as file:
            source = file.read()
        compile(source, name, "exec", dont_inherit=True)
        for node in undefined_names(ast.parse(source)) if wants_names else []:
            line = source.splitlines()[node.lineno - 1]
            if not any(mark in line for mark in EXCUSES):
                errors.append([name, node.lineno, f"Undefined name `{node.id}`"])
    except SyntaxError as error:
        errors.append([name, error.lineno or 1, error.msg])
    except (ValueError, OSError) as error:
        errors.append([name, 1, str(error)])
print(json.dumps(errors))
sys.exit(1 if errors else 0)
