"""All that an encoder is apart from its weights."""

from typing import Any

from jaxslu.encoders.bilstm.spec import BiLSTMSpec
from jaxslu.encoders.transformer.spec import BertSpec

EncoderSpec = BiLSTMSpec | BertSpec


def from_json(fields: dict[str, Any]) -> EncoderSpec:
    return (BertSpec if fields["kind"] == "bert" else BiLSTMSpec).from_json(fields)
