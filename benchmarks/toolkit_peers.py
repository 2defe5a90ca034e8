"""Joey NMT or eole on Transformer-Tiny. It runs in their environments, on files that toolkits.py wrote.

python toolkit_peers.py joeynmt|eole FOLDER train|decode BATCH_TOKENS [TYPE]
"""

import json
import logging
import re
import sys
import time
from pathlib import Path

import torch
from safetensors.torch import load_file

STEPS, WARM = 14, 2
# From Limner's names for a layer's weights to each peer's.
JOEY = {
    "encoder": {"own": "src_src_att", "around_own.norm": "layer_norm"},
    "decoder": {
        "own": "trg_trg_att",
        "around_own.norm": "x_layer_norm",
        "cross": "src_trg_att",
        "around_cross.norm": "dec_layer_norm",
    },
    "both": {
        "feed.0": "feed_forward.pwff_layer.0",
        "feed.2": "feed_forward.pwff_layer.3",
        "around_feed.norm": "feed_forward.layer_norm",
    },
    "parts": {"query": "q_layer", "key": "k_layer", "value": "v_layer", "out": "output_layer"},
    "layers": "layers",
    "embeddings": ["src_embed.lut.weight", "trg_embed.lut.weight", "decoder.output_layer.weight"],
}
EOLE = {
    "encoder": {},
    "decoder": {"cross": "context_attn", "around_cross.norm": "precontext_layernorm"},
    "both": {
        "own": "self_attn",
        "around_own.norm": "input_layernorm",
        "feed.0": "mlp.gate_up_proj",
        "feed.2": "mlp.down_proj",
        "around_feed.norm": "post_attention_layernorm",
    },
    "parts": {"query": "linear_query", "key": "linear_keys", "value": "linear_values", "out": "final_linear"},
    "layers": "transformer_layers",
    "embeddings": ["src_emb.embeddings.weight", "tgt_emb.embeddings.weight", "generator.weight"],
}


def take_weights(model: torch.nn.Module, folder: Path, names: dict, source: list, target: list) -> None:
    """Limner's trained weights, so that the peer decodes the same model. Biases that it lacks are zero."""
    ours, theirs = load_file(folder / "network.safetensors"), model.state_dict()
    for parameter in model.parameters():
        parameter.data.zero_()
    tokens = (folder / "vocabulary.en").read_text(encoding="utf-8").splitlines()
    ids = {token: row for row, token in enumerate(tokens)}
    for name, vocabulary in zip(names["embeddings"], (source, target, target), strict=True):
        theirs[name].copy_(ours["source_words.weight"][[ids.get(token, 0) for token in vocabulary]])
    for name, weight in ours.items():
        if found := re.fullmatch(
            r"layers\.(\d)\.(own|cross|feed\.\d|\w+\.norm)\.(?:(\w+)\.)?(weight|bias)", name
        ):
            side, number = ("encoder", "decoder")[int(found[1]) // 4], int(found[1]) % 4
            path = [
                side,
                names["layers"],
                number,
                (names["both"] | names[side])[found[2]],
                names["parts"].get(found[3]),
            ]
            theirs[".".join(str(part) for part in [*path, found[4]] if part is not None)].copy_(weight)
        elif found := re.fullmatch(r"(..code)d\.(weight|bias)", name):
            theirs[f"{found[1]}r.layer_norm.{found[2]}"].copy_(weight)


class Speeds(logging.Filter):
    """The target tokens a second that a peer reports for each pair of steps, with when it did."""

    def __init__(self, logger: str, pattern: str) -> None:
        super().__init__()
        self.pattern, self.reports = pattern, []
        logging.getLogger(logger).addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        if found := re.search(self.pattern, record.getMessage()):
            self.reports.append((record.created, float(found[1])))
        return True

    def mean(self) -> float:
        times, speeds = zip(*self.reports, strict=True)
        return sum(s * (b - a) for s, a, b in zip(speeds[1:], times, times[1:], strict=False)) / (
            times[-1] - times[0]
        )


def joeynmt(folder: Path, job: str, batch: int, _: str) -> dict:
    from joeynmt.config import parse_global_args
    from joeynmt.prediction import predict, prepare
    from joeynmt.training import train

    stack = {"type": "transformer", "num_layers": 4, "num_heads": 4, "hidden_size": 128, "ff_size": 256}
    stack |= {
        "dropout": 0.3,
        "layer_norm": "pre",
        "embeddings": {"embedding_dim": 128, "scale": True, "dropout": 0},
    }
    sides = {
        side: {"lang": lang, "level": "word", "voc_file": str(folder / f"vocabulary.{lang}")}
        for side, lang in (("src", "en"), ("trg", "de"))
    }
    (out := folder / "joeynmt").mkdir(exist_ok=True)
    config = {
        "name": "tiny",
        "joeynmt_version": "2.3.0",
        "model_dir": str(out),
        "use_cuda": False,
        "data": {"dataset_type": "plain", **sides}
        | {
            split: str(folder / name)
            for split, name in (("train", "train"), ("dev", "test"), ("test", "test"))
        },
        "model": {"tied_softmax": True, "encoder": stack, "decoder": stack},
        "training": {"batch_size": batch, "batch_type": "token", "updates": STEPS, "logging_freq": WARM}
        | {"optimizer": "adam", "scheduling": "warmupinversesquareroot", "label_smoothing": 0.1}
        | {"normalization": "tokens", "validation_freq": 10**6, "overwrite": True},
        "testing": {"beam_size": 5, "beam_alpha": 1.0, "batch_size": batch, "batch_type": "token"}
        | {"max_output_length": 100, "eval_metrics": []},
    }
    if job == "train":
        speeds = Speeds("joeynmt.training", r"Tokens per Sec:\s+(\d+)")
        train(0, None, config, skip_test=True)
        return {"speed": speeds.mean()}
    args = parse_global_args(config, rank=0, mode="train")
    model, _, _, test = prepare(args, rank=0, mode="train")
    take_weights(model, folder, JOEY, model.src_vocab._itos, model.trg_vocab._itos)
    started = time.perf_counter()
    outputs = predict(model, test, args.device, 0, args=args.test, autocast=args.autocast)[3]
    return {"speed": len(outputs) / (time.perf_counter() - started), "outputs": outputs}


def eole(folder: Path, job: str, batch: int, number_type: str) -> dict:
    from eole.bin.run.train import train
    from eole.config.run import PredictConfig, TrainConfig
    from eole.inference_engine import InferenceEnginePY

    model = {
        "architecture": "transformer",
        "layers": 4,
        "heads": 4,
        "hidden_size": 128,
        "transformer_ff": 256,
    }
    model |= {
        "add_qkvbias": True,
        "add_final_linear_bias": True,
        "add_ffnbias": True,
        "share_decoder_embeddings": True,
    }
    model |= {"embeddings": {"word_vec_size": 128, "position_encoding_type": "SinusoidalInterleaved"}}
    if job == "train":
        training = {
            "model_path": str(folder / "eole"),
            "train_steps": STEPS,
            "valid_steps": 10**6,
            "num_workers": 0,
        }
        training |= {
            "batch_type": "tokens",
            "batch_size": batch,
            "bucket_size": 32768,
            "batch_size_multiple": 1,
        }
        training |= {
            "optim": "adam",
            "learning_rate": 1e-3,
            "label_smoothing": 0.1,
            "normalization": "tokens",
        }
        training |= {"dropout": [0.3], "attention_dropout": [0.0], "compute_dtype": number_type}
        data = {"corpus": {"path_src": str(folder / "train.en"), "path_tgt": str(folder / "train.de")}}
        vocabularies = {"src_vocab": str(folder / "counts.en"), "tgt_vocab": str(folder / "counts.de")}
        speeds = Speeds("eole", r"/\s*(\d+) tok/s")
        config = TrainConfig(data=data, model=model, training=training, report_every=WARM, **vocabularies)
        train(config)
        return {"speed": speeds.mean()}
    options = {
        "beam_size": 5,
        "batch_type": "tokens",
        "batch_size": batch,
        "max_length": 100,
        "compute_dtype": "fp32",
    }
    engine = InferenceEnginePY(PredictConfig(model_path=str(folder / "eole"), src="", **options))
    network = engine.predictor.model
    take_weights(network, folder, EOLE, *(engine.vocabs[side].ids_to_tokens for side in ("src", "tgt")))
    if number_type == "int8":
        torch.quantization.quantize_dynamic(network, dtype=torch.qint8, inplace=True)
    sources = [f"{line} </s>" for line in (folder / "test.en").read_text(encoding="utf-8").splitlines()]
    started = time.perf_counter()
    outputs = [best[0].split() for best in engine.infer_list(sources)[2]]
    return {"speed": len(outputs) / (time.perf_counter() - started), "outputs": outputs}


if __name__ == "__main__":
    peer, place, job, batch, *number_type = sys.argv[1:]
    measured = {"joeynmt": joeynmt, "eole": eole}[peer](Path(place), job, int(batch), "".join(number_type))
    (Path(place) / "measured.json").write_text(json.dumps(measured), encoding="utf-8")
