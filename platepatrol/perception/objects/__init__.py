"""Telling objects apart by their edges, with naive Bayes over features that can be read aloud."""
