"""Other vendors' wire formats: their requests, their replies and their routes."""
