"""Personal data: finding, exporting and erasing it, and deleting it after the retention period."""
