"""Entities and relations in documents: the model, and the scores of any system."""
