"""Workers: an operator's webhook that may stop or rewrite a request."""
