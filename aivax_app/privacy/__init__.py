"""What is kept about people: finding it, exporting it, erasing it, and letting it age out."""
