"""Pretrained encoders of BERT's kind, read from the hub's format without PyTorch."""
