"""Checks a page against WCAG 2.2 AA with axe-core, which `npm ci` installs."""

from tests.support.servers.server import ROOT

_RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def violations(surface):
    """A line for each element that breaks a rule. `surface` is a page or a frame, without its own frames."""
    if not surface.evaluate("'axe' in window"):
        # Uses `evaluate`, since a page's Content Security Policy may refuse a script tag.
        surface.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8") + ";null")
    broken = surface.evaluate(
        """async (runOnly) => {
            const all = document.getAnimations();
            const ending = all.filter((one) => one.effect.getTiming().iterations < Infinity);
            await Promise.allSettled(ending.map((one) => one.finished));
            return (await axe.run({runOnly, iframes: false, resultTypes: ["violations"]})).violations;
        }""",
        _RULES,
    )
    return [
        f"{rule['id']} at {node['target']}: {node['failureSummary']}"
        for rule in broken
        for node in rule["nodes"]
    ]
