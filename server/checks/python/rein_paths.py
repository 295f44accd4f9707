"""A pytest plugin that lets the tests import the project's sources and its packages."""

import os
import site
import sys

HOME = os.getcwd()

# A pytest from outside the project's environment still needs the packages in it.
if os.environ.get("VIRTUAL_ENV", sys.prefix) != sys.prefix:
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    site.addsitedir(
        os.path.join(os.environ["VIRTUAL_ENV"], "lib", version, "site-packages")
    )

# As `python -m pytest` would, but only now that pytest itself is loaded. The project's own
# sources then come before any installed copy of them.
for folder in (os.path.join(HOME, "src"), HOME):
    if folder == HOME or not os.path.exists(os.path.join(folder, "__init__.py")):
        sys.path.insert(0, folder)
