"""Every default, once, with its meaning.

Config files change the `ConfigDict` that `defaults()` gives. A command turns that into a `Config`,
which is all that the rest of the package sees.
"""

import dataclasses
import typing
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from ml_collections import ConfigDict

# Any other number must be finite, and 0 or more.
Share = Annotated[float, "a fraction from 0 to below 1", lambda value: 0 <= value < 1]
Positive = Annotated[float, "above 0", lambda value: value > 0]
Count = Annotated[int, "above 0", lambda value: value > 0]


class LossWeights(NamedTuple):
    intent_transcript: float
    intent_asr: float
    kl: float
    slot_asr: float


RECIPES = {
    "baseline": LossWeights(1.0, 0.0, 0.0, 0.0),
    "robust": LossWeights(1.0, 1.0, 0.0, 1.0),
    "paper": LossWeights(1.0, 0.0, 40.0, 1.0),
}

# What configs/default.py changes. The defaults themselves have the sizes of the paper's network.
PROJECT = {
    "model.word_size": 128,
    "model.units": 128,
    "model.layers": 1,
    "model.input_dropout": 0.2,
    "model.dropout": 0.3,
    "train.epochs": None,
    "train.learning_rate": None,
}


@dataclasses.dataclass(frozen=True)
class DataConfig:
    name: str | None = None  # A built-in set: music, atis, snips, slurp or massive.
    domain: str = "all"  # Of slurp or massive: music, smarthome, notifications or shopping.
    root: str | None = None  # The folder of public sets. Unset: $JAXSLU_DATA.
    download: bool = False  # Fetch a public set that is not under the root.
    train: str | None = None  # A file, folder, glob or tfds:NAME.
    dev: str | None = None  # Unset: rows are held out of the training data.
    test: str | None = None  # Unset: the final scores are on the dev rows.
    dev_share: Share = 0.1  # How much to hold out.
    features: str | None = None  # For tfds:NAME, such as "text=utt,intent=label".
    language: str = "en"


@dataclasses.dataclass(frozen=True)
class AsrConfig:
    # What training takes from each n-best list. draw: a fresh one each epoch.
    choice: Literal["draw", "first", "best", "worst"] = "draw"
    test_choice: Literal["first", "best", "worst"] = "first"  # The same, for dev and test rows.
    # auto: simulate if no row has hypotheses. mixed: for each row without any.
    # simulated: for every training and dev row, whatever it has.
    source: Literal["auto", "mixed", "simulated"] = "auto"
    wer: Share = 0.25  # Of simulated errors.
    variants: Count = 8  # The most hypotheses kept, or simulated, for a row.


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    # Or a pretrained BERT, DistilBERT, RoBERTa, XLM-R or MPNet: a hub name, a folder, or a short
    # name such as minilm. It brings its own words and sizes, so the BiLSTM's keys do not apply.
    encoder: str = "bilstm"
    pretrained_dropout: Share = 0.1  # What all five families were pretrained with.
    heads: Literal["auto", "joint", "intent", "slots"] = "auto"  # auto: those that have labels.
    # blend: the network beside a linear model on n-grams. paper: the paper's head alone.
    intents: Literal["blend", "paper"] = "blend"
    false_rejections: Share = 0.05  # Of requests in scope, those that are called out of scope.
    vectors: str | None = None  # A fastText .vec file, frozen. Unset: learn embeddings.
    vector_words: int = 100_000  # Its most frequent words are kept, beside the data's own.
    word_size: Count = 300  # Of learned embeddings.
    word_dropout: float = 3.0  # A learned word seen n times is hidden with odds this : n.
    char_size: Count = 32
    char_filters: Count = 32
    units: Count = 300  # In each direction of each BiLSTM layer.
    layers: Count = 2
    input_dropout: Share = 0.3
    dropout: Share = 0.4  # After each layer.


@dataclasses.dataclass(frozen=True)
class LossConfig:
    recipe: Literal["baseline", "robust", "paper"] = "robust"  # Gives the next four, where unset.
    intent_transcript: float | None = None  # ε1: cross-entropy on the transcript.
    intent_asr: float | None = None  # ε2: cross-entropy on the hypothesis.
    kl: float | None = None  # ε3: KL(p(intent | hypothesis) ‖ p(intent | transcript)).
    slot_asr: float | None = None  # The marginalised CRF loss on the hypothesis.
    # eem: only slots that survive whole. tem: each surviving word.
    # plain: as eem, but an unknown label is read as O.
    pseudo_labels: Literal["eem", "tem", "plain"] = "eem"
    intent_scale: float = 3.0  # The whole intent loss against the slot loss.

    @property
    def weights(self) -> LossWeights:
        own = {name: getattr(self, name) for name in LossWeights._fields}
        return RECIPES[self.recipe]._replace(**{k: v for k, v in own.items() if v is not None})

    @property
    def uses_hypotheses(self) -> bool:
        return any((self.weights.intent_asr, self.weights.kl, self.weights.slot_asr))


@dataclasses.dataclass(frozen=True)
class TrainConfig:
    epochs: Count | None = 12  # Unset: as many as the data and the encoder call for.
    # Without dev rows, cross-validate in so many folds; 1 is none. Unset: if the rows are few.
    folds: Count | None = None
    batch_size: Count = 32  # Utterances a step over all devices, hypotheses included.
    # Adam's peak rate; it then falls linearly to zero. Unset: one that suits the encoder.
    learning_rate: float | None = 4e-3
    pretrained_rate: float | None = None  # The same, for a pretrained encoder. Unset: its family's.
    warmup: Share = 0.1  # The share of all steps in which the rate rises.
    weight_decay: float = 0.2  # As in AdamW: each step shrinks weights by this times the rate.
    clip_norm: Positive = 5.0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # Of matmuls. auto: the faster.
    init_from: str | None = None  # A model folder to continue from.
    checkpoint_steps: Count = 1000  # Save this often within an epoch, as well as after each.
    profile: bool = False  # Trace a few steps into WORKDIR/profile.


@dataclasses.dataclass(frozen=True)
class SweepConfig:
    """Only `jaxslu sweep` reads these lists."""

    cells: tuple[str, ...] = ()  # Each is "KEY=VALUE KEY=VALUE ...".
    grid: tuple[str, ...] = ()  # Each is "KEY=A,B,...", crossed with the cells and the others.
    tests: tuple[str, ...] = ()  # Each is "data.test=PATH" or "asr.test_choice=...": score on it.


@dataclasses.dataclass(frozen=True)
class PunctuationConfig:
    method: Literal["neural", "trigram"] = "neural"  # The study's trigram gives periods only.
    window: Count = 64  # Words, or a transformer's pieces, that the network sees at once.
    heard_share: Share = 0.2  # Of training windows, those with recognition errors.
    epoch_words: Count | None = None  # The most words in an epoch. Unset: all.
    dev_words: Count = 30_000  # The most that are held out, or scored after each epoch.


@dataclasses.dataclass(frozen=True)
class ExtractionConfig:
    # spoken: one case, numerals spelled out, as a recogniser's output is read.
    # written: cased text as it is.
    form: Literal["spoken", "written"] = "spoken"
    window: int = 384  # The most positions that the encoder reads at once.
    units: Count = 128  # In each direction of the BiLSTM layer above the encoder.
    pair_size: Count = 128  # Of the layers that score a pair of mentions.
    dropout: Share = 0.1  # In those layers, and on their input.
    threshold: Share = 0.5  # A relation is given when it is more probable than this.


@dataclasses.dataclass(frozen=True)
class Config:
    task: str = "slu"
    seed: int = 0  # Initial weights, dropout, the order of rows and the draw of hypotheses.
    compare_baseline: bool = False  # Also train the `baseline` recipe and give a verdict.
    text_rules: int = 2  # The spoken form's version. A resumed or continued run keeps its own.
    verdict_margin: Share = 0.01  # What a more robust model may lose on transcripts.
    data: DataConfig = DataConfig()
    asr: AsrConfig = AsrConfig()
    model: ModelConfig = ModelConfig()
    loss: LossConfig = LossConfig()
    train: TrainConfig = TrainConfig()
    sweep: SweepConfig = SweepConfig()
    punctuation: PunctuationConfig = PunctuationConfig()
    extraction: ExtractionConfig = ExtractionConfig()

    def changed(self, values: Mapping[str, Any]) -> "Config":
        """A copy with other values for some keys, as in `{"train.epochs": 3}`."""
        config = self
        for key, value in values.items():
            name, dot, field = key.partition(".")
            value = dataclasses.replace(getattr(config, name), **{field: value}) if dot else value
            config = dataclasses.replace(config, **{name: value})
        return config

    def flat(self) -> dict[str, Any]:
        return dict(flatten(dataclasses.asdict(self)))

    def baseline(self) -> "Config":
        """The same run, but trained on transcripts alone."""
        loss = dataclasses.replace(self.loss, recipe="baseline", **RECIPES["baseline"]._asdict())
        return dataclasses.replace(self, loss=loss)


class Key(NamedTuple):
    """What a key's annotation says of its values."""

    kind: type
    optional: bool = False
    choices: tuple[str, ...] = ()
    rule: tuple[Any, ...] = ()  # As in `Share`: in words, then as a test.

    @classmethod
    def of(cls, hint: Any) -> "Key":
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is Literal:
            return cls(str, choices=arguments)
        if origin is Annotated:
            return cls(arguments[0], rule=arguments[1:])
        if type(None) in arguments:
            return cls.of(arguments[0])._replace(optional=True)
        return cls(origin or hint)


def flatten(nested: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every dotted key with its value."""
    for name, value in nested.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{key}", inner) for key, inner in flatten(value))
        else:
            yield name, value


def _keys(section: Any) -> dict[str, Any]:
    return {
        name: _keys(hint) if dataclasses.is_dataclass(hint) else Key.of(hint)
        for name, hint in typing.get_type_hints(section, include_extras=True).items()
    }


KEYS: dict[str, Key] = dict(flatten(_keys(Config)))


def defaults() -> "ConfigDict":
    """The default config, locked so that a misspelt key is an error."""
    from ml_collections import config_dict  # Only config files need it.

    nested = dataclasses.asdict(Config())
    for key in (key for key, value in flatten(nested) if value is None):
        section, field = key.split(".")
        nested[section][field] = config_dict.placeholder(KEYS[key].kind)
    return config_dict.ConfigDict(nested).lock()
