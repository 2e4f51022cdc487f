"""Every default, once, with its meaning. Config files start from `defaults()`."""

import copy

from ml_collections import ConfigDict
from ml_collections.config_dict import placeholder

# Named sets of loss weights. A `loss` key that is set overrides its recipe's value.
RECIPES = {
    "baseline": {"intent_transcript": 1.0, "intent_asr": 0.0, "kl": 0.0, "slot_asr": 0.0},
    "robust": {"intent_transcript": 1.0, "intent_asr": 1.0, "kl": 0.0, "slot_asr": 1.0},
    "paper": {"intent_transcript": 1.0, "intent_asr": 0.0, "kl": 40.0, "slot_asr": 1.0},
}


def defaults() -> ConfigDict:
    """The default config, locked so that a misspelt key is an error."""
    config = ConfigDict()
    config.task = "slu"
    config.seed = 0  # Initial weights, dropout, the order of rows and the draw of hypotheses.
    config.compare_baseline = False  # Also train the `baseline` recipe and give a verdict.
    config.text_rules = 2  # The spoken form's version. A resumed or continued run keeps its own.
    config.verdict_margin = 0.01  # What a more robust model may lose on transcripts.

    config.data = data = ConfigDict()
    data.name = placeholder(str)  # A built-in set: music, atis, snips, slurp or massive.
    data.domain = "all"  # Of slurp or massive: music, smarthome, notifications or shopping.
    data.root = placeholder(str)  # The folder of public sets. Unset: $JAXSLU_DATA.
    data.download = False  # Fetch a public set that is not under the root.
    data.train = placeholder(str)  # A file, folder, glob or tfds:NAME.
    data.dev = placeholder(str)  # Unset: rows are held out of the training data.
    data.test = placeholder(str)  # Unset: the final scores are on the dev rows.
    data.dev_share = 0.1  # How much to hold out.
    data.features = placeholder(str)  # For tfds:NAME, such as "text=utt,intent=label".
    data.language = "en"

    config.asr = asr = ConfigDict()
    asr.choice = "draw"  # From each n-best list: first, best, worst, or a fresh draw each epoch.
    asr.test_choice = "first"  # For dev and test rows: first, or the oracle's best or worst.
    asr.source = "auto"  # auto: simulate if no row has hypotheses; mixed: for each such row;
    # simulated: for every training and dev row, whatever it has.
    asr.wer = 0.25  # Of simulated errors.
    asr.variants = 8  # The most hypotheses kept, or simulated, for a row.

    config.model = model = ConfigDict()
    model.encoder = "bilstm"  # Or a pretrained BERT: minilm, bert-base, mbert, a hub name or a
    # folder. It brings its own words and sizes, so only the next two keys count for it.
    model.pretrained_dropout = 0.1  # What BERT was pretrained with.
    model.heads = "auto"  # auto: those the data has labels for. Or joint, intent, slots.
    model.vectors = placeholder(str)  # A fastText .vec file, frozen. Unset: learn embeddings.
    model.vector_words = 100_000  # Its most frequent words are kept, beside the data's own.
    model.word_size = 300  # Of learned embeddings.
    model.word_dropout = 3.0  # A learned word seen n times is hidden with odds this : n.
    model.char_size = 32
    model.char_filters = 32
    model.units = 300  # In each direction of each BiLSTM layer.
    model.layers = 2
    model.input_dropout = 0.3
    model.dropout = 0.4  # After each layer.

    config.loss = loss = ConfigDict()
    loss.recipe = "robust"
    loss.intent_transcript = placeholder(float)  # ε1: cross-entropy on the transcript.
    loss.intent_asr = placeholder(float)  # ε2: cross-entropy on the hypothesis.
    loss.kl = placeholder(float)  # ε3: KL(p(intent | hypothesis) ‖ p(intent | transcript)).
    loss.slot_asr = placeholder(float)  # The marginalised CRF loss on the hypothesis.
    loss.pseudo_labels = "eem"  # eem: only slots that survive whole. tem: each surviving word.
    # plain: as eem, but an unknown label is read as O.
    loss.intent_scale = 3.0  # The whole intent loss against the slot loss.

    config.train = train = ConfigDict()
    train.epochs = 12
    train.batch_size = 32  # Utterances a step over all devices, hypotheses included.
    train.learning_rate = 4e-3  # Adam's peak rate; it then falls linearly to zero.
    train.pretrained_rate = 1e-4  # The same, for the weights of a pretrained encoder.
    train.warmup = 0.1  # The share of all steps in which the rate rises.
    train.weight_decay = 0.2  # As in AdamW: each step shrinks weights by this times the rate.
    train.clip_norm = 5.0
    train.precision = "auto"  # Of matmuls: float32, bfloat16, or auto for the faster one here.
    train.init_from = placeholder(str)  # A model folder to continue from.
    train.checkpoint_steps = 1000  # Save this often within an epoch, as well as after each.
    train.profile = False  # Trace a few steps into WORKDIR/profile.

    config.sweep = sweep = ConfigDict()  # Only `jaxslu sweep` reads these lists.
    sweep.cells = ()  # Each is "KEY=VALUE KEY=VALUE ...".
    sweep.grid = ()  # Each is "KEY=A,B,...", and is crossed with the cells and the others.
    sweep.tests = ()  # Each is "data.test=PATH" or "asr.test_choice=...": score on that as well.

    config.punctuation = punctuation = ConfigDict()
    punctuation.method = "neural"  # Or trigram: the study's detector, which gives periods only.
    punctuation.window = 64  # Words, or a BERT's pieces, that the network sees at once.
    punctuation.heard_share = 0.2  # Of training windows, those with recognition errors.
    punctuation.epoch_words = placeholder(int)  # The most words in an epoch. Unset: all.
    punctuation.dev_words = 30_000  # The most that are held out, or scored after each epoch.

    config.extraction = extraction = ConfigDict()
    extraction.form = "spoken"  # spoken: one case, numerals spelled out, as a recogniser's output
    # is read. written: cased text as it is.
    extraction.window = 384  # The most positions that the encoder reads at once.
    extraction.units = 128  # In each direction of the BiLSTM layer above the encoder.
    extraction.pair_size = 128  # Of the layers that score a pair of mentions.
    extraction.dropout = 0.1  # In those layers, and on their input.
    extraction.threshold = 0.5  # A relation is given when it is more probable than this.
    return config.lock()


def loss_weights(config: ConfigDict) -> dict[str, float]:
    """The recipe's weights, with any that the config sets in their place."""
    return {
        name: weight if config.loss[name] is None else config.loss[name]
        for name, weight in RECIPES[config.loss.recipe].items()
    }


def baseline_of(config: ConfigDict) -> ConfigDict:
    """The same run, but trained on transcripts alone."""
    baseline = copy.deepcopy(config)
    baseline.loss.recipe = "baseline"
    baseline.loss.update(RECIPES["baseline"])
    return baseline


def is_pretrained(config: ConfigDict) -> bool:
    return config.model.encoder.lower() != "bilstm"


def uses_hypotheses(config: ConfigDict) -> bool:
    weights = loss_weights(config)
    return any(weights[name] for name in ("intent_asr", "kl", "slot_asr"))
