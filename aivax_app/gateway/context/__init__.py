"""What a model is given beside the conversation: instructions, knowledge and attachments."""
