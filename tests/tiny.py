"""Made-up base models and corpora, small enough to train in seconds."""

import io
import json
import random

import sentencepiece
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from limner.training.recipe import load_recipe
from limner.training.runner import train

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


def byte_tokenizer(texts, special=()):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=["</s>", *special], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _pretrain(model, make_batch, steps):
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(steps):
        model(**make_batch()).loss.backward()
        optimiser.step()
        optimiser.zero_grad()


def llama(folder, more_texts=()):
    rng = random.Random(0)
    texts = list(more_texts)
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


def bert(folder, text):
    tokenizer = byte_tokenizer([text])
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    transformers.BertModel(
        transformers.BertConfig(vocab_size=tokenizer.get_vocab_size(), **sizes)
    ).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="</s>").save_pretrained(folder)
    return folder


def pairs():
    nouns, verbs = list(GERMAN)[:4], list(GERMAN)[4:]
    return [(f"A {noun} {verb}.", f"Ein {GERMAN[noun]} {GERMAN[verb]}.") for noun in nouns for verb in verbs]


def t5(folder):
    """It knows the words but has never translated: all that it can do, an adapter taught it."""
    found = {word for pair in pairs() for side in pair for word in side.rstrip(".").split()}
    found |= {"translate", "English", "to", "German"}
    letters = "▁.,:()abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    special, slots = ["<pad>", "</s>", "<unk>"], [f"<extra_id_{number}>" for number in range(12)]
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
        task_specific_params={"translation_en_to_de": {"prefix": "translate English to German: "}},
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    ).save_pretrained(folder)
    return folder


SPANISH = {"dog": "perro", "cat": "gato", "man": "hombre", "bird": "ave", "runs": "corre", "sleeps": "duerme"}
_SEQ2SEQ = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0.0, "attention_dropout": 0.0}
_SEQ2SEQ |= {
    f"{side}_{name}": n
    for side in ("encoder", "decoder")
    for name, n in [("attention_heads", 2), ("ffn_dim", 64), ("layerdrop", 0.0)]
}


def spanish_pairs():
    return [
        (source, f"Un {SPANISH[source.split()[1]]} {SPANISH[source.split()[2][:-1]]}.")
        for source, _ in pairs()
    ]


def _teach(model, tokenizer, sources, labels, folder):
    """Both are lists of token ids."""
    sources, labels = (
        torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, value)
        for rows, value in ((sources, tokenizer.pad_token_id), (labels, -100))
    )
    mask = sources != tokenizer.pad_token_id
    _pretrain(model, lambda: {"input_ids": sources, "attention_mask": mask, "labels": labels}, 500)
    model.save_pretrained(folder), tokenizer.save_pretrained(folder)
    return folder


def marian(folder):
    """English to Spanish."""
    folder.mkdir()
    written = io.BytesIO()
    texts = [side for pair in spanish_pairs() for side in pair] * 9
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=written,
        vocab_size=60,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (folder / "both.spm").write_bytes(written.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    vocabulary = ["</s>", "<unk>", *map(pieces.id_to_piece, range(3, len(pieces))), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: number for number, piece in enumerate(vocabulary)}))
    files = [str(folder / name) for name in ("both.spm", "both.spm", "vocab.json")]
    tokenizer = transformers.MarianTokenizer(*files, source_lang="en", target_lang="es")
    torch.manual_seed(0)
    last = len(vocabulary) - 1
    config = transformers.MarianConfig(
        vocab_size=last + 1, pad_token_id=last, decoder_start_token_id=last, scale_embedding=True, **_SEQ2SEQ
    )
    model = transformers.MarianMTModel(config)
    model.get_input_embeddings().weight.register_hook(
        lambda gradient: gradient.index_fill(0, torch.tensor(last), 0)
    )
    sources, targets = zip(*spanish_pairs(), strict=True)
    return _teach(
        model, tokenizer, tokenizer(sources).input_ids, tokenizer(text_target=targets).input_ids, folder
    )


def nllb(folder):
    """English to German and Spanish."""
    corpora = {"deu_Latn": pairs(), "spa_Latn": spanish_pairs()}
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(special_tokens=["<s>", "<pad>", "</s>", "<unk>"], show_progress=False)
    learner.train_from_iterator(
        [side for each in corpora.values() for pair in each for side in pair], trainer
    )
    learned = json.loads(learner.to_str())["model"]
    tokenizer = transformers.NllbTokenizer(vocab=learned["vocab"], merges=list(map(tuple, learned["merges"])))
    torch.manual_seed(0)
    model = transformers.M2M100ForConditionalGeneration(
        transformers.M2M100Config(vocab_size=len(tokenizer), **_SEQ2SEQ)
    )
    sources, labels = [], []
    for tokenizer.tgt_lang, corpus in corpora.items():
        sources += tokenizer([source for source, _ in corpus]).input_ids
        labels += tokenizer(text_target=[target for _, target in corpus]).input_ids
    return _teach(model, tokenizer, sources, labels, folder)


CAPTIONS = {
    "red": "A red wall stands alone.",
    "green": "A green field lies still.",
    "blue": "A blue sky has no cloud.",
}


def smolvlm(folder):
    """It has never seen a picture."""
    special = ["<|im_start|>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
    tokenizer = byte_tokenizer([f" {text}" for text in CAPTIONS.values()], special)
    text = {
        "model_type": "llama",
        "vocab_size": tokenizer.get_vocab_size(),
        "hidden_size": 64,
        "pad_token_id": 0,
    }
    text |= {
        "intermediate_size": 128,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
    }
    text |= {"initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 0}
    vision = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.Idefics3Config(
        text_config=text, vision_config=vision | {"image_size": 32, "patch_size": 8}, pad_token_id=0
    )
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>").save_pretrained(folder)
    return folder


def describer(home):
    """A run that has learned the three captions of `write_pictures`."""
    home.mkdir(exist_ok=True)
    write_pictures(home / "colours")
    (home / "names.txt").write_text("".join(f"{colour}.jpg\n" for colour in CAPTIONS))
    (home / "captions.txt").write_text("\n".join(CAPTIONS.values()))
    (home / "describer.toml").write_text(f"""
        base = '{smolvlm(home / "smolvlm")}'
        figures = {{ kind = "figure-features", count = 2 }}
        [tiles]
        kind = "tile-features"
        pictures = "colours"
        names = "names.txt"
        captions = ["captions.txt"]
        [adapter]
        kind = "caption-adapter"
        train = ["tiles"]
        val = "tiles"
        loop.epochs = 150
        optimiser.rate = 0.02
    """)
    train(load_recipe(str(home / "describer.toml")), home, home / "run")
    return home / "run"


def write_pictures(folder):
    folder.mkdir()
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (48, 40), colour).save(folder / f"{colour}.png")
