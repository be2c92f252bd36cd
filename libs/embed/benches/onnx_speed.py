"""Run the model and texts of the `speed` benchmark under ONNX Runtime, and compare.

    pip install onnxruntime onnx torch sentence-transformers
    python onnx_speed.py REPORT [--model OWNER/NAME]

REPORT is the file that `speed` names. The model, which must pool by the mean,
comes from the hub and is exported beside the report, once. Fails if Malote's vectors
differ from those of ONNX Runtime or sentence-transformers.
"""

import argparse
import json
import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from transformers import AutoModel

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_SIZES = (8, 32)
TOLERANCE = 1e-4


class TokenVectors(torch.nn.Module):
    """The model with the plain inputs and output that an export needs."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(model, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        tokens: torch.Tensor = self.bert(input_ids=ids, attention_mask=mask)[0]
        return tokens


def export(model: str, path: Path) -> None:
    ids = torch.tensor([[0, 5, 2], [0, 2, 1]])
    mask = torch.tensor([[1, 1, 1], [1, 1, 0]])
    axes = {0: "texts", 1: "tokens"}
    torch.onnx.export(
        TokenVectors(model).eval(),
        (ids, mask),
        path,
        input_names=["ids", "mask"],
        dynamic_axes={"ids": axes, "mask": axes},
        opset_version=17,
        dynamo=False,
    )


class OnnxEmbedder:
    def __init__(self, model: str, exported: Path, max_tokens: int) -> None:
        self.tokenizer = Tokenizer.from_pretrained(model)
        self.tokenizer.enable_truncation(max_tokens)
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # As many threads as Malote uses; the default leaves out hyperthreads.
        options.intra_op_num_threads = os.cpu_count()
        self.session = onnxruntime.InferenceSession(exported, options)

    def embed(self, texts: list[str], batch_size: int) -> Vectors:
        """Batch texts of like length, so that little time goes on padding."""
        lengths = [sum(self.tokenizer.encode(text).attention_mask) for text in texts]
        order = np.argsort(lengths)
        batches = [
            self.embed_batch([texts[at] for at in order[start : start + batch_size]])
            for start in range(0, len(texts), batch_size)
        ]
        return np.concatenate(batches)[np.argsort(order)]

    def embed_batch(self, texts: list[str]) -> Vectors:
        encodings = self.tokenizer.encode_batch([text.strip() for text in texts])
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        tokens = self.session.run(None, {"ids": ids, "mask": mask})[0]
        sums = (tokens * mask[:, :, None].astype(np.float32)).sum(axis=1)
        vectors: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors


def median_seconds(runs: int, work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=runs))


def agrees(name: str, ours: Vectors, theirs: Vectors) -> bool:
    difference = float(np.abs(ours - theirs).max())
    print(f"largest difference from {name}: {difference:.1e} in {len(ours)} vectors")
    return difference < TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    path, model = arguments.report, arguments.model
    report = json.loads(path.read_text(encoding="utf-8"))
    texts = report["texts"]

    exported = path.with_name(f"{Path(model).name}.onnx")
    if not exported.exists():
        export(model, exported)
    reference = SentenceTransformer(model, device="cpu")
    onnx = OnnxEmbedder(model, exported, reference.max_seq_length or 512)

    print(f"ONNX Runtime {onnxruntime.__version__}")
    seconds = median_seconds(51, partial(onnx.embed_batch, [report["question"]]))
    print(f"embed one question  {seconds * 1000:8.1f} ms")
    timed = texts[: report["timed"]]
    for size in BATCH_SIZES:
        rate = len(timed) / median_seconds(3, partial(onnx.embed, timed, size))
        print(f"embed {size:2} at a time  {rate:8.1f} a second")
    print(f"Malote              {report['per_second']:8.1f} a second")

    ours = np.array(report["vectors"], dtype=np.float32)
    expected = np.asarray(reference.encode(texts, normalize_embeddings=True))
    verdicts = [
        agrees("ONNX Runtime", ours, onnx.embed(texts, BATCH_SIZES[0])),
        agrees("sentence-transformers", ours, expected),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
