#!/usr/bin/env bash
# Serve a MiniLM sentence transformer with llama.cpp on 127.0.0.1, for real embeddings to test with.
#
#   embed.sh NAME PORT        such as all-MiniLM-L6-v2 or paraphrase-multilingual-MiniLM-L12-v2
#   embed.sh NAME --prepare   install and convert only
#
# It shares serve.sh's cache folder and its llama.cpp. The script becomes the server, which is ready
# when GET /health answers 200.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rein-local-model
name=${1:?usage: embed.sh NAME PORT | --prepare}
port=${2:?usage: embed.sh NAME PORT | --prepare}
gguf=$cache/$name.gguf

"$here/serve.sh" --prepare >/dev/null

exec 9>"$cache/$name.lock"
if command -v flock >/dev/null; then flock 9; fi
if [[ ! -s $gguf ]]; then
  work=$cache/work-$name
  mkdir -p "$work"
  echo "embed.sh: downloading and converting $name" >&2
  for file in config.json tokenizer.json model.safetensors; do
    curl -fsSL --retry 3 -o "$work/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/sentence-transformers/$name/resolve/main/$file"
  done
  python3 -m pip install -q --disable-pip-version-check --no-compile --upgrade \
    --target "$work/python" 'gguf>=0.17,<0.20' safetensors >&2
  PYTHONPATH=$work/python python3 -B "$here/bert_to_gguf.py" "$work" "$gguf.part" >&2
  mv "$gguf.part" "$gguf"
  rm -rf "$work"
fi
exec 9>&-

[[ $port == --prepare ]] && exit
# One thread, because llama.cpp's threads spin while they wait for each other on a busy machine.
exec "$cache/llama/bin/llama-server" -m "$gguf" --alias "$name" --embeddings \
  --host 127.0.0.1 --port "$port" -c 512 -np 1 -t 1 --cache-ram 0
