"""The paper's encoder: word vectors and a character CNN under BiLSTM layers."""
