"""Fetches a SmolLM2 model by name, and converts it to the file format of llama.cpp, at 8 bits.

Usage: to_gguf.py MODEL FILE
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Json = dict[str, Any]
Tensor = NDArray[np.float32]

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([control if i in special else normal for i in range(len(vocabulary))])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def read_tensors(file: str) -> Iterator[tuple[str, Tensor]]:
    """Reads a safetensors file by hand, since NumPy has no bfloat16."""
    content = np.memmap(file, mode="r")
    header_end = 8 + int(content[:8].view("<u8")[0])
    header = json.loads(bytes(content[8:header_end]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 can be converted")
        start, end = (header_end + offset for offset in entry["data_offsets"])
        upper_halves = np.array(content[start:end]).view("<u2").astype("<u4")
        yield name, (upper_halves << 16).view("<f4").reshape(entry["shape"])


def interleave(tensor: Tensor, heads: int) -> Tensor:
    """Transformers rotates the two halves of a head, and llama.cpp rotates neighbouring pairs."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def add_weights(writer: gguf.GGUFWriter, config: Json, file: str) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, tensor in read_tensors(file):
        if "q_proj" in source:
            tensor = interleave(tensor, config["num_attention_heads"])
        elif "k_proj" in source:
            tensor = interleave(tensor, config["num_key_value_heads"])
        name = names.get_name(source, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            quantized = gguf.quants.quantize(tensor, QUANTIZATION)
            writer.add_tensor(name, quantized, raw_dtype=QUANTIZATION)


def convert(model: str, file: Path) -> None:
    def fetch_json(name: str) -> Json:
        return json.loads(Path(hf_hub_download(model, name)).read_bytes())

    config = fetch_json("config.json")
    unfinished = file.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_name(model)
    add_architecture(writer, config)
    add_tokenizer(writer, config, fetch_json("tokenizer.json"))
    add_weights(writer, config, hf_hub_download(model, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(file)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(sys.argv[1], Path(sys.argv[2]))
