# Puts what the tests and benchmarks need on PATH. Source it from bash.
#
# A program that is on PATH already is used as it is. The others are installed into a cache folder.
# What cannot be installed is left out, and the tests that need it say so.

export REIN_TEST_CACHE=${REIN_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rein-tests}
mkdir -p "$REIN_TEST_CACHE"/{bin,unasked}
# rust-analyzer lies beside cargo, so it cannot be left off PATH. This hides it.
[[ -x $REIN_TEST_CACHE/unasked/rust-analyzer ]] || install -m 755 <(echo '#!/bin/sh') "$REIN_TEST_CACHE/unasked/rust-analyzer"

# A shim of pyenv's adds a quarter of a second to each of the thousands of starts of Python.
if [[ $(command -v python3) == */shims/* ]]; then
  PATH=$(python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'):$PATH
fi

# `tests/run --quick` installs nothing, and leaves the type checkers off PATH: Rein would run one
# on every Python project, at seconds for each start.
if [[ ${REIN_TEST_QUICK-} ]]; then
  mkdir -p "$REIN_TEST_CACHE/quick"
  ln -sf ../bin/{ruff,pytest,strace} "$REIN_TEST_CACHE/quick/"
  export PATH=$PATH:$REIN_TEST_CACHE/quick
  return
fi
export PATH=$PATH:$REIN_TEST_CACHE/bin
on_request=(mypy pyright basedpyright gopls jdtls typescript-language-server)
for program in "${on_request[@]}"; do
  PATH=$PATH:$REIN_TEST_CACHE/on-request/$program
done

have() { command -v "$1" >/dev/null; }

# Only the program itself joins PATH, and not the whole environment that came with it.
expose() { ln -sf "$1" "$REIN_TEST_CACHE/bin/"; }

# from_conda PROGRAM PACKAGE
from_conda() {
  have "$1" && return
  local prefix=$REIN_TEST_CACHE/$1
  echo "Installing $2 from conda-forge" >&2
  rm -rf "$prefix"
  have micromamba &&
    MAMBA_ROOT_PREFIX=$REIN_TEST_CACHE/mamba micromamba create -q -y -p "$prefix" -c conda-forge "$2" >&2 &&
    expose "$prefix/bin/$1" || echo "Could not install $2; that takes micromamba" >&2
}

# from_pypi PROGRAM REQUIREMENT [ENVIRONMENT]
from_pypi() {
  have "$1" && return
  local prefix=$REIN_TEST_CACHE/${3:-python}
  echo "Installing $2 from PyPI" >&2
  { [[ -x $prefix/bin/pip ]] || python3 -m venv "$prefix"; } &&
    "$prefix/bin/pip" install -q --disable-pip-version-check "$2" >&2 &&
    expose "$prefix/bin/$1" || echo "Could not install $2" >&2
}

# from_npm PROGRAM PACKAGE
from_npm() {
  have "$1" && return
  local prefix=$REIN_TEST_CACHE/node
  echo "Installing $2 from npm" >&2
  npm install --silent --no-audit --no-fund --prefix "$prefix" "$2" >&2 &&
    expose "$prefix/node_modules/.bin/$1" || echo "Could not install $2" >&2
}

# from_debian PROGRAM_OR_PATH PACKAGE... This one installs for the whole system, so only root gets it.
from_debian() {
  have "$1" || [[ $1 == /* && -e $1 ]] && return
  shift
  echo "Installing $* from Debian" >&2
  ((EUID == 0)) && have apt-get && apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2 ||
    echo "Could not install $*; install it with your system's package manager" >&2
}

from_pypi ruff ruff
from_pypi mypy mypy
from_pypi pytest pytest
# It brings a plugin of pytest, which would treble the time of every start.
from_pypi mcp 'mcp[cli]>=2' mcp
from_npm pyright pyright
from_npm pyright-langserver pyright
from_npm tsc typescript
from_npm eslint eslint@9
from_npm prettier prettier
from_npm jest jest
from_npm mocha mocha
from_npm vitest vitest@4
from_npm pnpm pnpm@10
from_pypi uv uv
from_pypi uvx uv
from_pypi wheel wheel
# Each of these has an environment to itself, which the tests find by its name.
kept_aside() {
  local prefix=$REIN_TEST_CACHE/$1
  shift
  [[ -e $prefix/complete ]] && return
  echo "Installing $* from PyPI" >&2
  uv venv -q --clear "$prefix" >&2 && uv pip install -q --python "$prefix" "$@" >&2 &&
    touch "$prefix/complete" || echo "Could not install $*" >&2
}
kept_aside sdks anthropic==2.25.0 openai==3.77.0 mistralai==3.14.0 openrouter==1.3.277 jsonschema
# The proxy runs without its enterprise package, which is not open source.
kept_aside litellm 'litellm[proxy]>=1.114.2,<1.116' --excludes <(echo litellm-enterprise)
from_pypi cmake cmake
have ctest || expose "$REIN_TEST_CACHE/python/bin/ctest"
from_pypi poetry poetry poetry
# vue-tsc needs a TypeScript that is written in JavaScript.
[[ -d $REIN_TEST_CACHE/vue/node_modules/vue-tsc ]] ||
  npm install --silent --no-audit --no-fund --prefix "$REIN_TEST_CACHE/vue" vue vue-tsc typescript@5 >&2 ||
  echo "Could not install vue-tsc" >&2
have vue-tsc || expose "$REIN_TEST_CACHE/vue/node_modules/.bin/vue-tsc"
from_pypi pre-commit pre-commit
from_debian ip iproute2
# These stay off PATH: two coding agents that only ever meet a mock model, with their adapters for the
# Agent Client Protocol; a client and the schema of that protocol; and SARIF's schema.
[[ -d $REIN_TEST_CACHE/agents/node_modules/acpx ]] ||
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$REIN_TEST_CACHE/agents" \
    @openai/codex@0.177.3 @anthropic-ai/claude-code@2.1.358 @microsoft/jest-sarif acpx@0.19.1 \
    @agentclientprotocol/{codex-acp@2.13.0,claude-agent-acp@0.101.0,sdk@2.12.1} >&2 ||
  echo "Could not install Codex, Claude Code and acpx" >&2
# The adapters and acpx need a newer Node.js than many machines have.
[[ -x $REIN_TEST_CACHE/node24/bin/node ]] ||
  MAMBA_ROOT_PREFIX=$REIN_TEST_CACHE/mamba micromamba create -q -y -p "$REIN_TEST_CACHE/node24" -c conda-forge nodejs=24 >&2 ||
  echo "Could not install Node.js 24; that takes micromamba" >&2
from_pypi check-jsonschema check-jsonschema
from_conda go go-nocgo
have gofmt || expose "$REIN_TEST_CACHE/go/bin/gofmt"
from_debian javac default-jdk-headless
from_debian mvn maven
# An offline repository with Maven's plugins and JUnit.
from_debian /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin \
  libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java junit4
from_conda gradle gradle
from_conda clangd clang-tools
from_conda gopls gopls
if ! have jdtls; then
  from_conda jdtls jdtls
  # Its launcher works only in an environment that is activated.
  prefix=$REIN_TEST_CACHE/jdtls
  [[ -d $prefix/libexec/jdtls ]] && rm "$prefix/bin/jdtls" &&
    printf '#!/bin/sh\nJAVA_HOME="%s/lib/jvm" exec "%s/libexec/jdtls/bin/jdtls" "$@"\n' "$prefix" "$prefix" >"$prefix/bin/jdtls" &&
    chmod +x "$prefix/bin/jdtls"
fi
from_pypi basedpyright-langserver basedpyright basedpyright
# Like vue-tsc, it needs a TypeScript that is written in JavaScript.
have typescript-language-server || {
  npm install --silent --no-audit --no-fund --prefix "$REIN_TEST_CACHE/vue" typescript-language-server@4 >&2 &&
    expose "$REIN_TEST_CACHE/vue/node_modules/.bin/typescript-language-server"
} || echo "Could not install typescript-language-server" >&2
# rustup has a program of this name even where the component is not installed.
rust-analyzer --version &>/dev/null || from_debian /usr/bin/rust-analyzer rust-web-analyzer
from_conda nvim 'nvim>=0.11'
from_conda code-server code-server
from_debian chromium chromium
from_conda ollama 'ollama=0.24.*=cpu*'
from_conda openssl openssl
from_conda hx helix
from_conda tmux tmux
from_conda strace strace
from_debian zsh zsh
from_debian fish fish
from_debian mandoc mandoc
from_conda taplo taplo
from_conda actionlint actionlint
from_conda shellcheck shellcheck
from_conda stylua stylua
from_conda selene selene

# A test gets a type checker or a language server only if it asks for one: see `search_path` in
# tests/e2e/support.
for program in "${on_request[@]}"; do
  folder=$REIN_TEST_CACHE/on-request/$program
  mkdir -p "$folder"
  find "$REIN_TEST_CACHE/bin" -name "$program*" -exec mv {} "$folder/" \;
done
