"""The console's addresses."""

HOME = "/console"
LOGIN = f"{HOME}/login"
SETUP = f"{HOME}/setup"
CONVERSATIONS = f"{HOME}/conversations"
CLIENTS = f"{HOME}/clients"
GATEWAYS = f"{HOME}/gateways"
KNOWLEDGE = f"{HOME}/knowledge"
SKILLS = f"{HOME}/skills"
FILES = f"{HOME}/files"
EMBEDDINGS = f"{HOME}/embeddings"
PEOPLE = f"{HOME}/people"
PRIVACY = f"{HOME}/privacy"
KEYS = f"{HOME}/keys"
NOTIFICATIONS = f"{HOME}/notifications"

# Stands for the id in the address of a record that is not saved yet.
NEW = "new"

SIGN_IN = f"{HOME}/auth/login"
SIGN_OUT = f"{HOME}/auth/logout"
CREATE_ADMIN = f"{HOME}/auth/setup"
