"""Fields, and what protects an edit until it is saved."""
