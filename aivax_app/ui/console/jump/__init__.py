"""The quick jump: a box that finds pages, sections and records. `assets/console-ui/shell/` matches them."""
