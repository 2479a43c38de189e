"""Buttons, cards and forms: the tools by which a model asks for them, and the check of a form's answers."""
