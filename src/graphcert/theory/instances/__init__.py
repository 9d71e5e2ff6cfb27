"""The kinds of instance that statements speak of, and how each is listed, drawn and shrunk."""
