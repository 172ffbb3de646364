"""The Gene Ontology: terms, annotations and similarity."""
