"""SmolVLM's picture encoder and language model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from limner.nets.adapters import merge_adapter
from limner.nets.export.causal import build_graph
from limner.nets.export.encoders import FUSED, export_encoder
from limner.nets.smolvlm import TileEncoder, language_model, load_smolvlm
from limner.runtime.encoders import VISION
from limner.runtime.onnx_decoder import EMBEDDINGS


def export(base: Path, adapter: Path | None, out: Path) -> None:
    with TemporaryDirectory(dir=out, ignore_cleanup_errors=True) as scratch:
        model = load_smolvlm(base, torch.float16, FUSED)
        side = model.config.vision_config.image_size
        export_encoder(TileEncoder(model).float(), torch.zeros(1, 3, side, side), out / VISION)
        writer = language_model(model)
        if adapter:
            merge_adapter(writer, adapter)
        writer.save_pretrained(scratch)
        np.save(out / EMBEDDINGS, model.get_input_embeddings().weight.detach().half().numpy())
        del model, writer
        build_graph(Path(scratch), base, out)
