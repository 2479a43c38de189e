"""Skills: instructions that a model reads when it needs them."""
