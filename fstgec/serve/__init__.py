"""A warm pipeline behind LanguageTool's HTTP API."""
