"""The gateway editor's forms for actions, and Try it for every kind of tool."""
