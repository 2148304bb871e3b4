"""Ways to tell whether a sentence needs an edit, beside the pipeline's own."""
