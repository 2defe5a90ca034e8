"""Made-up base models and corpora, small enough to train in seconds."""

import json
import random

import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

NOUNS = "heron lamp river stone window garden apple bridge cloud kettle".split()
VERBS = "waits shines sleeps turns listens stays rises leans".split()
GERMAN = {"dog": "Hund", "cat": "Kater", "man": "Mann", "bird": "Vogel", "runs": "rennt", "sleeps": "ruht"}


def poem(rng):
    nouns, verbs = rng.sample(NOUNS, 4), rng.sample(VERBS, 4)
    lines = [f"The {noun} {verb}." for noun, verb in zip(nouns, verbs, strict=True)][: rng.randint(2, 4)]
    return {"objects": nouns[:1], "scene": "park", "mood": "calm", "poem": "\n".join(lines)}


def write_poems(path, count=60):
    rng = random.Random(1)
    path.write_text("".join(json.dumps(poem(rng)) + "\n" for _ in range(count)))


def byte_tokenizer(texts):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=["</s>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _pretrain(model, make_batch, steps):
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(steps):
        model(**make_batch()).loss.backward()
        optimiser.step()
        optimiser.zero_grad()


def llama(folder):
    rng = random.Random(0)
    texts = []
    for _ in range(400):
        lines = poem(rng)["poem"].split("\n")
        verse = "\n".join(f"{len(lines) - number} {line}" for number, line in enumerate(lines, 1))
        texts.append(f"Poem about {lines[0].split()[1]}; in park; calm:\n{verse}</s>")
    tokenizer = byte_tokenizer(texts)
    tokenizer.enable_padding(pad_id=0)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        bos_token_id=0,
        eos_token_id=0,
        tie_word_embeddings=True,
    )
    model = transformers.LlamaForCausalLM(config)

    def batch():
        tokens = torch.tensor([each.ids for each in tokenizer.encode_batch(rng.sample(texts, 16))])
        return {"input_ids": tokens, "labels": tokens}

    _pretrain(model, batch, 150)
    tokenizer.no_padding()
    model.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>").save_pretrained(folder)
    return folder


def siglip(folder):
    tokenizer = byte_tokenizer(NOUNS)
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 16, "projection_size": 32}
    text |= {"bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    config = transformers.SiglipConfig(text_config=tower | text, vision_config=tower | {"image_size": 32})
    transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def pairs():
    nouns, verbs = list(GERMAN)[:4], list(GERMAN)[4:]
    return [(f"A {noun} {verb}.", f"Ein {GERMAN[noun]} {GERMAN[verb]}.") for noun in nouns for verb in verbs]


def t5(folder):
    """It knows the words but has never translated: all that it can do, an adapter taught it."""
    found = {word for pair in pairs() for side in pair for word in side.rstrip(".").split()}
    found |= {"translate", "English", "to", "German"}
    letters = "▁.,:()abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    special, slots = ["<pad>", "</s>", "<unk>"], [f"<extra_id_{number}>" for number in range(6)]
    pieces = [*special, *(f"▁{word}" for word in sorted(found)), *letters, *slots]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    tokenizer.add_special_tokens(special + slots)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=len(pieces),
        d_model=64,
        d_kv=16,
        d_ff=64,
        num_layers=1,
        num_heads=4,
        decoder_start_token_id=0,
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    ).save_pretrained(folder)
    return folder


def write_pictures(folder):
    folder.mkdir()
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (48, 40), colour).save(folder / f"{colour}.png")
