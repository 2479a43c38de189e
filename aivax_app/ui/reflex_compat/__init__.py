"""The only code that touches Reflex's private parts. Check it at each upgrade of Reflex."""
