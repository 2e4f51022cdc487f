"""Reads a pretrained model's tokenizer, and sets it up to take one word at a time."""

from typing import Any

from jaxslu.encoders.transformer import hub
from jaxslu.encoders.transformer.speller import plain
from jaxslu.errors import import_extra


def read_tokenizer(files: hub.Files, family: str, rows: int) -> tuple[str, bool]:
    """What `WordTokenizer` takes, and whether it tells capitals from small letters."""
    library = import_extra("tokenizers", "pretrained")
    try:
        if hub.TOKENIZER in files:
            text = files[hub.TOKENIZER].read_text("utf-8-sig")
            tokenizer = plain(library.Tokenizer.from_str(text))
        else:
            tokenizer = _assemble(library, files, family)
        once, twice = (tokenizer.encode(x, add_special_tokens=False).ids for x in ("a", "a a"))
    except Exception as error:  # The library raises nothing more specific.
        raise ValueError(f"its tokenizer cannot be read: {error}") from None
    if len(tokenizer.encode("").ids) != 2:
        raise ValueError("its tokenizer does not open and close a text with one piece each")
    if (pieces := tokenizer.get_vocab_size()) > rows:
        raise ValueError(f"its tokenizer has {pieces:,} pieces, and its weights {rows:,}")

    normalizer = tokenizer.normalizer
    if twice != 2 * once:  # The space before a word is part of its first piece, as in RoBERTa.
        steps = [library.normalizers.Prepend(" ")]
        tokenizer.normalizer = library.normalizers.Sequence(
            steps if normalizer is None else [normalizer, *steps]
        )
    return tokenizer.to_str(), normalizer is None or "A" in normalizer.normalize_str("A")


def _assemble(library: Any, files: hub.Files, family: str) -> Any:
    """From a bare vocabulary, with transformers' defaults for what its settings leave out."""
    saved = hub.read_json(files, hub.SETTINGS)
    cls, sep = ("[CLS]", "[SEP]") if family in ("bert", "distilbert") else ("<s>", "</s>")
    settings = {"cls_token": cls, "sep_token": sep, "unk_token": "[UNK]"}
    settings |= hub.read_json(files, hub.SPECIAL) | saved
    cls, sep, unknown = (
        token["content"] if isinstance(token, dict) else token
        for token in (settings[f"{kind}_token"] for kind in ("cls", "sep", "unk"))
    )
    if hub.WORD_PIECES in files:
        lines = files[hub.WORD_PIECES].read_text("utf-8-sig").removesuffix("\n").split("\n")
        pieces = {piece: number for number, piece in enumerate(lines)}
        tokenizer = library.Tokenizer(library.models.WordPiece(pieces, unk_token=unknown))
        tokenizer.pre_tokenizer = library.pre_tokenizers.BertPreTokenizer()
        tokenizer.normalizer = library.normalizers.BertNormalizer(
            handle_chinese_chars=saved.get("tokenize_chinese_chars", True),
            strip_accents=saved.get("strip_accents"),
            lowercase=saved.get("do_lower_case", True),
        )
    else:
        paths = str(files[hub.BYTE_PIECES]), str(files[hub.MERGES])
        tokenizer = library.Tokenizer(library.models.BPE.from_file(*paths))
        tokenizer.pre_tokenizer = library.pre_tokenizers.ByteLevel()
    added = {number: {"content": text} for text, number in hub.read_json(files, hub.ADDED).items()}
    added |= {int(number): token for number, token in saved.get("added_tokens_decoder", {}).items()}
    tokenizer.add_tokens([library.AddedToken(**added[number]) for number in sorted(added)])
    ends = [(token, tokenizer.token_to_id(token)) for token in (sep, cls)]
    tokenizer.post_processor = library.processors.BertProcessing(*ends)
    return tokenizer
