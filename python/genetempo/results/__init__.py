"""What every analysis gives: notes, provenance, and the stored form."""
