"""Compiles the files named on the command line, runs none of them, and prints their errors."""

import json
import sys

errors = []
for name in sys.argv[1:]:
    try:
        with open(name, "rb") as file:
            compile(file.read(), name, "exec", dont_inherit=True)
    except SyntaxError as error:
        errors.append([name, error.lineno or 1, error.msg])
    except (ValueError, OSError) as error:
        errors.append([name, 1, str(error)])
print(json.dumps(errors))
sys.exit(1 if errors else 0)
