"""Puts commas, periods and question marks back into a transcript."""
