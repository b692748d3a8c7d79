#!/bin/sh
# Downloads a small instruct model from Hugging Face, with a Modelfile for `ollama create`.
# The real tests use the default, 270 MB. Name another of the family to measure it:
#   build/tools/models.sh SmolLM2-1.7B-Instruct
set -eu

model=${1:-SmolLM2-135M-Instruct}
dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/models/$model

[ -f "$dir/Modelfile" ] && exit 0

echo "Downloading HuggingFaceTB/$model (Apache-2.0) to $dir"
mkdir -p "$dir"
for file in config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json model.safetensors; do
	[ -f "$dir/$file" ] && continue
	curl -fsSL --retry 5 --retry-all-errors -o "$dir/download" "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/$model/resolve/main/$file"
	mv "$dir/download" "$dir/$file"
done
cat >"$dir/Modelfile" <<'END'
FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
END
