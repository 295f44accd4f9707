"""Convert a MiniLM sentence transformer to a GGUF that llama.cpp serves embeddings from.

Usage: bert_to_gguf.py MODEL_DIR OUTPUT
"""

import base64
import json
import sys
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file

source, output = map(Path, sys.argv[1:])
config = json.loads((source / "config.json").read_bytes())
layers = config["num_hidden_layers"]

out = gguf.GGUFWriter(output, "bert")
out.add_block_count(layers)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(config["num_attention_heads"])
out.add_layer_norm_eps(config["layer_norm_eps"])
out.add_causal_attention(False)
out.add_pooling_type(gguf.PoolingType.MEAN)
out.add_token_type_count(config["type_vocab_size"])

tokenizer = json.loads((source / "tokenizer.json").read_bytes())
vocab = tokenizer["model"]["vocab"]
special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
if tokenizer["model"]["type"] == "WordPiece":
    # WordPiece marks the pieces inside a word; llama.cpp marks those that start one.
    tokens = [
        piece if piece in special else piece[2:] if piece[:2] == "##" else "▁" + piece
        for piece in sorted(vocab, key=vocab.get)
    ]
    first, last, unknown, padding = "[CLS]", "[SEP]", "[UNK]", "[PAD]"
    out.add_tokenizer_model("bert")
else:
    tokens = [piece for piece, _ in vocab]
    first, last, unknown, padding = "<s>", "</s>", "<unk>", "<pad>"
    out.add_tokenizer_model("t5")
    out.add_token_scores([score for _, score in vocab])
    out.add_add_space_prefix(True)
    out.add_remove_extra_whitespaces(True)
    charsmap = tokenizer["normalizer"]["precompiled_charsmap"]
    out.add_precompiled_charsmap(base64.b64decode(charsmap))
out.add_tokenizer_pre("default")
out.add_token_list(tokens)
kinds = gguf.TokenType
out.add_token_types([kinds.CONTROL if it in special else kinds.NORMAL for it in tokens])
out.add_bos_token_id(special[first])
out.add_eos_token_id(special[last])
out.add_sep_token_id(special[last])
out.add_unk_token_id(special[unknown])
out.add_pad_token_id(special[padding])
out.add_add_bos_token(True)
out.add_add_eos_token(True)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers)
q8 = gguf.GGMLQuantizationType.Q8_0
for name, tensor in load_file(source / "model.safetensors").items():
    if name.startswith("pooler.") or name.endswith("position_ids"):
        continue
    target = names.get_name(name, try_suffixes=(".weight", ".bias"))
    if "word_embeddings" in name:
        out.add_tensor(target, tensor[: len(tokens)].astype(np.float16))
    elif tensor.ndim == 1 or name.startswith("embeddings."):
        out.add_tensor(target, tensor)
    else:
        out.add_tensor(target, gguf.quants.quantize(tensor, q8), raw_dtype=q8)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
