"""What recognition errors and missing punctuation cost a model."""
