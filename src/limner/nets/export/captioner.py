"""SmolVLM's picture encoder and language model."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, Idefics3ForConditionalGeneration

from limner.nets.export.causal import build_graph
from limner.nets.export.encoders import FUSED, export_encoder
from limner.nets.smolvlm import TileEncoder, language_model
from limner.runtime.encoders import VISION
from limner.runtime.onnx_decoder import EMBEDDINGS


def export(base: Path, adapter: None, out: Path) -> None:
    if (kind := AutoConfig.from_pretrained(base).model_type) != "idefics3":
        raise ValueError(f"it is a {kind} model, and describing takes a SmolVLM (idefics3) one")
    with TemporaryDirectory(dir=out) as scratch:
        model: Any = Idefics3ForConditionalGeneration.from_pretrained(
            base, attn_implementation={"vision_config": FUSED}
        )
        side = model.config.vision_config.image_size
        export_encoder(TileEncoder(model).float(), torch.zeros(1, 3, side, side), out / VISION)
        language_model(model).save_pretrained(scratch)
        np.save(out / EMBEDDINGS, model.get_input_embeddings().weight.detach().half().numpy())
        del model
        build_graph(Path(scratch), base, out)
