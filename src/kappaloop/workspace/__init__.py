"""What users write: configs, prompts and gold, and their fingerprints."""
