"""The text of the components in `assets/console-ui/tools/`. The browser fills in `{name}`."""

from aivax_app.ui.console.language import t


def of_list() -> dict[str, str]:
    return {
        "unnamed": t("New action"),
        "removeAction": t("Remove action"),
        "faulty": t("Needs fixing"),
        "lacksSecret": t("No secret yet"),
        "riskyBadge": t("The model picks the customer"),
        "sessionBadge": t("Tied to the session"),
        "approvalBadge": t("Asks first"),
        "openApi": t("Import from OpenAPI"),
        "openApiAbout": t("Pick operations from your API's description."),
        "curl": t("Paste a curl command"),
        "curlAbout": t("Start from an example in your API's docs."),
        "manual": t("Add an action"),
        "manualAbout": t("Enter the address and the arguments yourself."),
        "cancel": t("Cancel"),
        "command": t("curl command"),
        "commandHint": t("It is read, and never run. A key in it becomes the action's secret."),
        "readCurl": t("Make the action"),
        "document": t("OpenAPI document"),
        "documentHint": t("Its address, or the document itself: OpenAPI 3, in JSON or YAML."),
        "base": t("API address"),
        "baseHint": t("Optional. It replaces the address that the document gives."),
        "notes": t("What to check"),
        "customerComesFrom": t("The customer, written {name}, comes from"),
        "readOpenApi": t("List its operations"),
        "tooLong": t("This is too long to paste. Give a document's address instead."),
        "operations": t("Operations"),
        "operationsHint": t("Choose only those that any visitor may use."),
        "filter": t("Filter by name"),
        "alreadyAdded": t("Already added"),
        "skipped": t("Operations that cannot be actions"),
        "comesFrom": t("{name} comes from"),
        "beyondModel": t("The model cannot choose it. A visitor who lacks it is not offered these actions."),
        "secretHint": t("Stored encrypted and never shown again."),
        "addChosen": t("Add the chosen"),
    }


def of_sources() -> dict[str, str]:
    return {
        "filledBy": t("Comes from"),
        "model": t("The model"),
        "visitor": t("The signed-in visitor"),
        "metadata": t("The session's metadata"),
        "key": t("Metadata key"),
        "apply": t("Apply"),
        "useVisitor": t("Use the signed-in visitor"),
        "useModel": t("Let the model fill it"),
        "unfilled": t("{name} is in the address, but nothing fills it yet."),
        "risky": t(
            "{name} seems to say who the customer is, and the model fills it. "
            "A visitor could talk the model into using someone else's."
        ),
        "fromVisitor": t("{name} is the signed-in visitor. The action is not offered to anonymous visitors."),
        "fromMetadata": t("{name} comes from the session. The action is not offered in one that lacks it."),
    }


def of_trials() -> dict[str, str]:
    return {
        "tryIt": t("Try it"),
        "send": t("Send the request"),
        "isReal": t("It really runs, and nobody is asked to approve it."),
        "argumentsJson": t("Arguments, in JSON"),
        "oneALine": t("One a line."),
        "inJson": t("In JSON."),
        "listTools": t("List the tools"),
        "noTools": t("No tools are listed."),
        "tool": t("Tool"),
        "approval": t("What the visitor would be asked"),
        "request": t("Request"),
        "reply": t("Reply"),
        "read": t("What the model would read"),
    }
