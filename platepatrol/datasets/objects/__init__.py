"""The naive Bayes classifier that says which object a snapshot shows."""
